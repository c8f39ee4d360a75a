// The typed functions of the elementwise, view, fill, normalisation and quantised families.

#include <vector>

#include "support.h"
#include "wgk/wgk.h"

namespace wgk {
namespace {

class Operators : public testing::TestWithParam<const char*> {
 protected:
  using Values = std::vector<float>;

  Device device_{GetParam()};
  Tensor x_ = device_.upload(Values{1, 2, 3, 4, 5, 6}, {2, 3});
};
INSTANTIATE_TEST_SUITE_P(On, Operators, testing::Values("gpu", "cpu"),
                         [](const auto& each) { return std::string(each.param); });

TEST_P(Operators, AViewTakesNoMemoryAndOutlivesItsInput) {
  const std::uint64_t before = device_.memory().live_bytes;
  const Tensor view = squeeze(unsqueeze(reshape(flatten(identity(x_), 0), {3, -1}), {0}));
  EXPECT_EQ(device_.memory().live_bytes, before);
  x_ = {};
  const Tensor other = device_.upload(Values(6), {6});
  EXPECT_EQ(view.shape(), (Shape{3, 2}));
  EXPECT_EQ(view.read<float>(), (Values{1, 2, 3, 4, 5, 6}));
}

TEST_P(Operators, WhatTheHostKnowsDecidesShapes) {
  const Tensor counted =
      call("Range", {device_.upload(std::vector<std::int64_t>{0}, {}), element_count(x_),
                     device_.call("Constant", {}, {{"value_int", std::int64_t{1}}})[0]})[0];
  const Tensor shaped = call("Reshape", {counted, shape_of(x_)})[0];
  EXPECT_EQ(sub(x_, cast_like(shaped, x_)).read<float>(), Values(6, 1));
  EXPECT_TRUE(is_refused("use Device::call", [] { call("Constant", {}, {{"value_float", 1.0}}); }));
}

TEST_P(Operators, FillsThatDifferOnlyInATensorAttributeStayApart) {
  EXPECT_EQ(constant_of_shape(device_, {2}, 1.5F).read<float>(), Values(2, 1.5));
  EXPECT_EQ(constant_of_shape(device_, {2}, 2.5F).read<float>(), Values(2, 2.5));
  EXPECT_EQ(range(device_, 5, 0, -2).read<int>(), (std::vector{5, 3, 1}));
  const TensorAttribute short_of_bytes{.dtype = DType::int32, .shape = {2}, .bytes = {std::byte{}}};
  EXPECT_TRUE(is_refused("Constant: 1 bytes were given",
                         [&] { (void)device_.call("Constant", {}, {{"value", short_of_bytes}}); }));
}

TEST_P(Operators, MasksNormalisesAndMultiplies) {
  const Tensor mask = tril(constant_of_shape(device_, {2, 2}, true));
  const Tensor scores =
      where(mask, constant_of_shape(device_, {}, 3.0F), constant_of_shape(device_, {}, -1e30F));
  EXPECT_EQ(softmax(scores).read<float>(), (Values{1, 0, 0.5, 0.5}));

  const Tensor scale = constant_of_shape(device_, {3}, 2.0F);
  EXPECT_NEAR(layer_normalization(x_, scale, scale, {.epsilon = 1.0 / 3}).read<float>()[5], 4,
              1e-5);
  EXPECT_EQ(simplified_layer_normalization(x_, scale).read<float>(),
            rms_normalization(x_, scale).read<float>());
  EXPECT_NEAR(skip_layer_normalization(x_, x_, scale, {}, {}, 4.0 / 3).read<float>()[0], -2, 1e-5);

  // Codes 9, 10 and 7 stand for 1, 2 and -1.
  const Tensor codes =
      device_.upload(std::vector<std::uint8_t>{0xA9, 7, 0, 0, 0, 0, 0, 0}, {1, 1, 8});
  const Tensor half = constant_of_shape(device_, {1}, 0.5F);
  EXPECT_EQ(matmul_nbits(x_, codes, half, {.block_size = 16, .bias = half}).read<float>(),
            (Values{1.5, 4.5}));
}

}  // namespace
}  // namespace wgk
