// What real drivers do wrong, played by stand-ins.

#include <cstdlib>
#include <filesystem>

#include "backends/native/native_backend.h"
#include "core/text.h"
#include "support.h"
#include "wgk/wgk.h"

namespace wgk {
namespace {

#ifdef WGK_MOCK_DRIVER
// NOLINTBEGIN(concurrency-mt-unsafe): no other thread reads these variables meanwhile
/// Sets an environment variable for as long as it lives.
class Variable {
 public:
  Variable(const char* name, const char* value) : name_(name) {
    if (const char* old = std::getenv(name)) old_ = old;
    setenv(name, value, 1);
  }
  Variable(const Variable&) = delete;
  Variable& operator=(const Variable&) = delete;
  Variable(Variable&&) = delete;
  Variable& operator=(Variable&&) = delete;
  ~Variable() { old_ ? setenv(name_, old_->c_str(), 1) : unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> old_;
};
// NOLINTEND(concurrency-mt-unsafe)

TEST(Driver, ALossInASubmitOrAWaitIsAnErrorAndANewDeviceWorks) {
  if (!std::filesystem::exists(WGK_LAVAPIPE_MANIFEST)) GTEST_SKIP() << "the mock needs lavapipe";
  const Variable driver("VK_DRIVER_FILES", WGK_MOCK_DRIVER);
  const std::vector<std::function<void(const Device&, const Tensor&)>> uses{
      [](const Device&, const Tensor& y) { (void)y.read<float>(); },
      [](const Device& gpu, const Tensor&) { gpu.wait(); }};
  for (const char* where : {"submit", "wait"}) {
    for (const auto& use : uses) {
      const Device gpu("gpu");
      const Tensor x = gpu.upload(std::vector<float>{1, 2}, {2});
      EXPECT_EQ(concat({x, x}, 0).read<float>()[3], 2);
      const Variable loss("MOCK_LOSS", where);
      const auto call = [&] { use(gpu, concat({x, x}, 0)); };
      EXPECT_TRUE(throws(ErrorKind::device_lost, "Open a new Device", call)) << where;
      EXPECT_TRUE(throws(ErrorKind::device_lost, "Open a new Device", call)) << where;
    }
  }
}

TEST(Driver, CompilesFourShadersAtOnceAndSurvivesOneThatItCannot) {
  if (!std::filesystem::exists(WGK_LAVAPIPE_MANIFEST)) GTEST_SKIP() << "the mock needs lavapipe";
  const Variable driver("VK_DRIVER_FILES", WGK_MOCK_DRIVER);
  const native::Adapter adapter = native::adapters_of(native::bundled_dawn()).at(0);
  native::Connection connection(adapter, adapter.capabilities);
  std::deque<native::Pipeline> pipelines;
  const auto start = [&]() -> native::Pipeline& {
    const std::string wgsl =
        text("@compute @workgroup_size({}) fn main() {}", pipelines.size() + 1, "{}");
    return pipelines.emplace_back(connection, "idle", wgsl, std::span<const BufferUse>{});
  };
  {
    const Variable at_once("MOCK_COMPILES_AT_ONCE", "4");
    while (pipelines.size() < 4) start();
    for (native::Pipeline& pipeline : pipelines) EXPECT_NE(pipeline.compiled(), nullptr);
  }
  {
    const Variable at_once("MOCK_COMPILES_AT_ONCE", "100");
    EXPECT_TRUE(throws(ErrorKind::shader, "shader idle", [&] { start().compiled(); }));
  }
  EXPECT_NE(start().compiled(), nullptr);
}
#endif

TEST(Driver, WgpuNativeOnMetalKeepsTo256ThreadsAndEndsItsWaits) {
  native::Library on_metal = native::bundled_wgpu_native();
  on_metal.AdapterGetInfo = [](WGPUAdapter adapter, WGPUAdapterInfo* info) {
    const WGPUStatus status = native::bundled_wgpu_native().AdapterGetInfo(adapter, info);
    info->backendType = WGPUBackendType_Metal;
    return status;
  };
  on_metal.DevicePoll = [](WGPUDevice, WGPUBool block, const WGPUSubmissionIndex*) -> WGPUBool {
    EXPECT_FALSE(block);
    return 0;  // The commands never finish.
  };
  native::Adapter adapter = native::adapters_of(on_metal).at(0);
  EXPECT_EQ(adapter.capabilities.limits.workgroup_size, 256);
  EXPECT_EQ(adapter.longest_wait, std::chrono::minutes(1));
  adapter.longest_wait = std::chrono::milliseconds(20);
  native::Connection connection(adapter, adapter.capabilities);
  EXPECT_TRUE(throws(ErrorKind::device_lost, "stopped answering",
                     [&] { connection.wait_until([] { return false; }, true); }));
}

}  // namespace
}  // namespace wgk
