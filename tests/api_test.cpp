// The public C++ API, as a user meets it.

#include <limits>
#include <optional>
#include <vector>

#include "support.h"
#include "wgk/wgk.h"

namespace wgk {
namespace {

using Floats = std::vector<float>;
using Indices = std::vector<std::int64_t>;

class Api : public testing::TestWithParam<const char*> {
 protected:
  Device device_{GetParam()};
  Tensor matrix_ = device_.upload(Floats{1, 2, 3, 4, 5, 6}, {2, 3});
};
INSTANTIATE_TEST_SUITE_P(On, Api, testing::Values("gpu", "cpu"),
                         [](const auto& each) { return std::string(each.param); });

TEST_P(Api, RunsWhereItWasAskedTo) {
  EXPECT_EQ(device_.is_gpu(), GetParam() == std::string("gpu"));
}

TEST_P(Api, ChainsCallsWithoutReadingBetweenThem) {
  const Tensor b = device_.upload(Floats{1, 0, 1, 0, 1, 0}, {2, 3});
  const Tensor bias = device_.upload(Floats{10, 20}, {2});
  const Tensor y = gemm(matrix_, b, bias, {.alpha = 2, .beta = 0.5, .trans_b = true});
  const Tensor picked =
      gather_elements(concat({y, matrix_}, 1), device_.upload(Indices{0, -1, 1, 2}, {2, 2}), 1);
  const Tensor product = reduce_prod(picked, {.axes = {1}, .keepdims = false});
  EXPECT_EQ(product.shape(), Shape{2});
  EXPECT_EQ(product.read<float>(), (Floats{13 * 3, 20 * 4}));
  EXPECT_EQ(y.read<float>(), (Floats{13, 14, 25, 20}));
  EXPECT_EQ(transpose_matmul(matrix_, b, {.alpha = -1, .trans_b = true}).read<float>(),
            (Floats{-4, -2, -10, -5}));
}

TEST_P(Api, AnUploadDoesNotOvertakeCallsThatUseItsPooledBuffer) {
  std::vector<Tensor> results;
  for (int i = 0; i < 300; ++i) {
    results.push_back(reduce_prod(device_.upload(Floats{2, static_cast<float>(i)}, {2})));
  }
  for (std::size_t i = 0; i < results.size(); ++i) {
    ASSERT_EQ(results[i].read<float>(), Floats{static_cast<float>(2 * i)});
  }
}

TEST_P(Api, KeepsOddNumbersOfSmallElements) {
  const std::vector<std::int8_t> bytes{-1, 2, -3};
  EXPECT_EQ(device_.upload(bytes, {3}).read<std::int8_t>(), bytes);
  const Tensor halves = device_.upload(std::vector{Half(0.5), Half(3), Half(-2)}, {3});
  EXPECT_EQ(static_cast<float>(reduce_prod(halves).read<Half>()[0]), -3);
}

TEST_P(Api, TakesEmptyTensors) {
  const Tensor none = device_.upload(Floats{}, {2, 0});
  EXPECT_EQ(gemm(none, none, {.trans_b = true}).read<float>(), Floats(4));
  EXPECT_EQ(gemm(none, none, {.trans_a = true}).read<float>(), Floats{});
}

TEST_P(Api, NamesTheOperatorTheValueAndWhatWasExpected) {
  EXPECT_TRUE(is_refused("Gemm: inner sizes differ: A is [2, 3] and B is [2, 3] (3 vs 2)",
                         [&] { gemm(matrix_, matrix_); }));
  EXPECT_TRUE(is_refused("Concat: axis 2 is out of range for shape [2, 3]; expected -2 to 1",
                         [&] { concat({matrix_}, 2); }));
  EXPECT_TRUE(is_refused("Concat: input 0", [&] { concat({}, 0); }));
  EXPECT_TRUE(is_refused("Gemm: input 1 (B) is missing", [&] { gemm(matrix_, Tensor()); }));
  EXPECT_TRUE(is_refused("Gem", [&] { call("Gem", {matrix_}); }));
  EXPECT_TRUE(is_refused("shape [2, 2] needs 4", [&] { (void)device_.upload(Floats(3), {2, 2}); }));
  EXPECT_TRUE(is_refused("negative", [&] { (void)device_.upload(Floats(4), {-2, -2}); }));
  EXPECT_TRUE(is_refused("float32, but int32", [&] { (void)matrix_.read<std::int32_t>(); }));
  EXPECT_TRUE(is_refused("takes 24", [&] { matrix_.read_bytes({}); }));
  EXPECT_TRUE(is_refused("holds nothing", [] { (void)Tensor().shape(); }));
}

TEST_P(Api, RefusesShapesWhoseSizeWouldOverflow) {
  constexpr Int kHuge = Int{1} << 32;
  constexpr Int kLargest = std::numeric_limits<Int>::max();
  for (const Shape& shape : {Shape{kHuge, kHuge}, Shape{kLargest, 2}, Shape{0, kLargest, 4}}) {
    EXPECT_TRUE(throws(ErrorKind::unsupported, "2147483647 elements",
                       [&] { (void)device_.upload(Floats{}, shape); }));
  }
  const Tensor wide = device_.upload(Floats{}, {0, kHuge});
  EXPECT_TRUE(throws(ErrorKind::unsupported, "32-bit indexing",
                     [&] { gemm(wide, wide, {.trans_a = true}); }));
}

TEST_P(Api, ATensorOutlivesItsDevice) {
  const Tensor survivor = Device(GetParam()).upload(Floats{2, 3}, {2});
  EXPECT_EQ(reduce_prod(survivor).read<float>(), Floats{6});
}

TEST_P(Api, RefusesTensorsFromAnotherDevice) {
  const Tensor foreign = Device(GetParam()).upload(Floats(6), {2, 3});
  EXPECT_TRUE(is_refused("input 1 is on another Device", [&] { concat({matrix_, foreign}, 0); }));
}

TEST_P(Api, ReportsAnIndexOutOfRangeAndStaysUsable) {
  for (const Int index : {Int{3}, Int{-4}, Int{1} << 32, std::numeric_limits<Int>::min()}) {
    const Tensor indices = device_.upload(Indices{0, index}, {2, 1});
    EXPECT_TRUE(is_refused("GatherElements: index " + std::to_string(index) + " is out of range",
                           [&] { (void)gather_elements(matrix_, indices, 1).read<float>(); }));
  }
  const Tensor good = device_.upload(Indices{0, -1}, {2, 1});
  EXPECT_EQ(gather_elements(matrix_, good, 1).read<float>(), (Floats{1, 6}));
}

TEST(GpuApi, WhatComesFromABadIndexCanNeverBeRead) {
  const Device gpu("gpu");
  const Tensor data = gpu.upload(Floats{2, 3}, {2});
  const Tensor earlier = gather_elements(data, gpu.upload(Indices{1}, {1}));
  gpu.wait();
  const Tensor bad = gather_elements(data, gpu.upload(Indices{2}, {1}));
  const Tensor derived = concat({earlier, bad}, 0);
  const Tensor unrelated = concat({earlier, data}, 0);

  EXPECT_TRUE(is_refused("GatherElements: index 2", [&] { (void)unrelated.read<float>(); }));
  EXPECT_EQ(unrelated.read<float>(), (Floats{3, 2, 3}));
  for (const Tensor& tainted : {bad, derived, reduce_prod(derived)}) {
    EXPECT_TRUE(is_refused("GatherElements: index 2", [&] { (void)tainted.read<float>(); }));
  }
}

TEST(GpuApi, ThePoolCanBeQueriedAndTrimmed) {
  const Device gpu("gpu");
  std::optional<Tensor> tensor = gpu.upload(Floats(1024), {1024});
  EXPECT_EQ(gpu.memory().live_bytes, 4096);
  tensor.reset();
  EXPECT_EQ(gpu.memory().live_bytes, 0);
  EXPECT_EQ(gpu.memory().pooled_bytes, 4096);
  gpu.trim();
  EXPECT_EQ(gpu.memory().pooled_bytes, 0);
  EXPECT_EQ(gpu.memory().peak_bytes, 4096);
}

TEST(GpuApi, TrimmingSparesWhatEnqueuedCallsStillRead) {
  const Device gpu("gpu");
  const Tensor product = reduce_prod(gpu.upload(Floats{2, 3}, {2}));
  gpu.trim();
  EXPECT_EQ(product.read<float>(), Floats{6});
}

TEST(GpuApi, RefusesADeviceThatDoesNotExist) {
  EXPECT_TRUE(is_refused("expected auto, gpu, cpu", [] { Device("cuda"); }));
  EXPECT_TRUE(throws(ErrorKind::no_device, "no adapter 99", [] { Device("99"); }));
}

}  // namespace
}  // namespace wgk
