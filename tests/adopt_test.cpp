#include <dlfcn.h>
#include <gtest/gtest.h>

#include <bit>

#include "backends/native/adapters.h"
#include "support.h"
#include "wgk/webgpu.h"
#include "wgk/wgk.h"

namespace wgk {
namespace {

/// An application: a device without features, at WebGPU's default limits, that counts its errors.
class Adopt : public testing::Test {
 protected:
  void SetUp() override {
    const std::vector<native::Adapter> adapters = native::find_adapters();
    ASSERT_FALSE(adapters.empty()) << "no WebGPU adapter";
    adapter = adapters[0];
    WGPUDeviceDescriptor descriptor{};
    descriptor.uncapturedErrorCallbackInfo = {
        .callback = [](const WGPUDevice*, WGPUErrorType, WGPUStringView, void* count,
                       void*) { ++*static_cast<int*>(count); },
        .userdata1 = &errors};
    device = native::request_device(adapter, {}, descriptor);
  }

  [[nodiscard]] WebGpuObjects objects() const {
    Dl_info library{};
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-reinterpret-cast): dladdr takes any address
    dladdr(reinterpret_cast<void*>(adapter.api.CreateInstance), &library);
    void* module = dlopen(library.dli_fname, RTLD_NOW);
    return {
        .instance = adapter.instance.get(),
        .adapter = adapter.handle.get(),
        .device = device.get(),
        .find_function = [module](const char* name) { return native::function_in(module, name); }};
  }

  static constexpr WGPUBufferUsage kAnyUse =
      WGPUBufferUsage_Storage | WGPUBufferUsage_CopySrc | WGPUBufferUsage_CopyDst;

  native::Owned<WGPUBuffer> buffer(std::uint64_t size, WGPUBufferUsage usage = kAnyUse) {
    const WGPUBufferDescriptor descriptor{.usage = usage, .size = size};
    return {adapter.api.DeviceCreateBuffer(device.get(), &descriptor), adapter.api.BufferRelease};
  }

  void write(WGPUBuffer to, const std::vector<float>& values) {
    WGPUQueue queue = adapter.api.DeviceGetQueue(device.get());
    adapter.api.QueueWriteBuffer(queue, to, 0, values.data(), values.size() * sizeof(float));
    adapter.api.QueueRelease(queue);
  }

  static void expect_refusal(const std::function<void()>& work, std::string_view words) {
    EXPECT_TRUE(is_refused(words, work));
  }

  int errors = 0;
  native::Adapter adapter;
  native::Owned<WGPUDevice> device{nullptr, nullptr};
};

TEST_F(Adopt, WritesOnlyItsPartOfTheBufferAndLeavesItAlive) {
  const auto in = buffer(16);
  const auto out = buffer(512);
  std::vector<float> expected(128, -1);
  write(out.get(), expected);
  {
    const Device gpu = adopt_device(objects());
    const Tensor x = adopt_buffer(gpu, in.get(), DType::float32, {2, 2});
    const Tensor y = adopt_buffer(gpu, out.get(), DType::float32, {2, 2}, 256);
    write(in.get(), {1, 2, 3, 4});
    call_into("Transpose", {x}, {y});
    EXPECT_EQ(gpu.memory().peak_bytes, 0U);
  }
  std::ranges::copy(std::vector<float>{1, 3, 2, 4}, expected.begin() + 64);
  EXPECT_EQ(adopt_buffer(adopt_device(objects()), out.get(), DType::float32, {128}).read<float>(),
            expected);
  EXPECT_EQ(errors, 0);
}

TEST_F(Adopt, KeepsToTheFeaturesAndLimitsOfTheDevice) {
  // With the adapter's, this would take subgroups, float16 and 1024 threads.
  const Tensor x = adopt_device(objects()).upload(std::vector(8192, Half(0.25)), {8192});
  EXPECT_EQ(static_cast<float>(reduce_sum(x).read<Half>()[0]), 2048);
  EXPECT_EQ(errors, 0);
}

TEST_F(Adopt, ErrorsGoToWhoeverCausedThem) {
  const Device gpu = adopt_device(objects());
  const Tensor x = gpu.upload(std::vector<float>{1, 2}, {2});
  const auto invalid = buffer(16, WGPUBufferUsage_MapRead | WGPUBufferUsage_Storage);
  EXPECT_EQ(errors, 1);
  EXPECT_EQ(reduce_sum(x).read<float>()[0], 3);

  const auto gone = buffer(16);
  const Tensor stale = adopt_buffer(gpu, gone.get(), DType::float32, {2});
  adapter.api.BufferDestroy(gone.get());
  EXPECT_TRUE(
      throws(ErrorKind::internal, "destroyed", [&] { (void)reduce_sum(stale).read<float>(); }));
  EXPECT_EQ(errors, 1);
}

TEST_F(Adopt, RefusesWhatCannotWork) {
  const Device gpu = adopt_device(objects());
  const auto any = buffer(512);
  const auto adopt = [&](WGPUBuffer from, Int size, std::uint64_t offset = 0) {
    return adopt_buffer(gpu, from, DType::float32, {size}, offset);
  };
  expect_refusal([&] { adopt(nullptr, 1); }, "null");
  expect_refusal([&] { adopt(any.get(), 65, 256); }, "has 512 bytes");
  expect_refusal([&] { adopt(any.get(), 1, ~std::uint64_t{255}); }, "has 512 bytes");
  expect_refusal([&] { adopt(any.get(), 1, 4); }, "multiple of 256");
  expect_refusal([&] { adopt(buffer(16, WGPUBufferUsage_Uniform).get(), 1); }, "Storage");
  const Tensor closed = adopt(buffer(16, WGPUBufferUsage_Storage).get(), 1);
  expect_refusal([&] { (void)closed.read<float>(); }, "CopySrc");
  expect_refusal([&] { call_into("Constant", {}, {closed}, {{"value_floats", std::vector{1.0}}}); },
                 "CopyDst");
  expect_refusal([&] { call_into("Transpose", {adopt(any.get(), 2)}, {closed}); },
                 "expected float32 [2]");
  expect_refusal([&] { call_into("Transpose", {adopt(any.get(), 2)}, {adopt(any.get(), 2, 256)}); },
                 "shares its buffer");
  expect_refusal([&] { call_into("Transpose", {closed}, {}); }, "output 0 is missing");
  for (const char* which : {"cpu", "gpu"}) {
    expect_refusal([&] { adopt_buffer(Device(which), any.get(), DType::float32, {1}); },
                   "adopt_device");
  }
  EXPECT_EQ(adopt(any.get(), 0).size(), 0);
  EXPECT_EQ(adopt(any.get(), 1).read<float>()[0], 0);
  EXPECT_EQ(errors, 0);

  WebGpuObjects lacking = objects();
  lacking.find_function = [](const char*) { return nullptr; };
  EXPECT_TRUE(throws(ErrorKind::no_device, "find_function", [&] { adopt_device(lacking); }));
  expect_refusal([&] { adopt_device({}); }, "null");
}

}  // namespace
}  // namespace wgk
