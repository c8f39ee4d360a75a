// Faults and memory on the real WebGPU library.

#include <cmath>
#include <fstream>

#include "backends/native/native_backend.h"
#include "core/planner.h"
#include "runtime/gpu_engine.h"
#include "support.h"

#ifdef __linux__
#include <sys/resource.h>
#include <unistd.h>
#endif

namespace wgk {
namespace {

void expect_working(Engine& engine) {
  EXPECT_EQ(engine.download(*joined_to_itself(engine, upload_ramp(engine, 3))).real(5), 2);
}

class Native : public testing::Test {
 protected:
  void SetUp() override { open({}); }

  void open(PlanSource plans) {
    std::unique_ptr<Backend> opened = open_backend(0, {});
    ASSERT_NE(opened, nullptr) << "there is no WebGPU adapter";
    backend_ = dynamic_cast<native::NativeBackend*>(opened.get());
    engine_ = std::make_shared<GpuEngine>(std::move(opened), std::move(plans));
  }

  void lose_device() const {
    backend_->connection().api().DeviceDestroy(backend_->connection().device());
  }

  native::NativeBackend* backend_ = nullptr;
  std::shared_ptr<GpuEngine> engine_;
};

TEST_F(Native, AShaderThatDoesNotCompileIsAnErrorAndTheDeviceGoesOn) {
  for (const char* wgsl : {"fn main( {", "@compute @workgroup_size(1) fn other() {}"}) {
    EXPECT_TRUE(throws(ErrorKind::shader, "shader broken", [&] {
      backend_->dispatch(backend_->create_pipeline("broken", wgsl, {}), 0, 1, 1);
    }));
  }
  expect_working(*engine_);
}

TEST_F(Native, ALostDeviceIsAnErrorWhateverComesNextAndANewOneWorks) {
  const std::vector<std::function<void(const Value&)>> uses{
      [&](const Value& x) { engine_->download(*x); },
      [&](const Value& x) { engine_->download(*joined_to_itself(*engine_, x)); },
      [&](const Value&) { engine_->download(*upload_ramp(*engine_, 5000)); },
      [&](const Value& x) { engine_->time([&] { joined_to_itself(*engine_, x); }); },
      [&](const Value&) { engine_->wait(); }};
  for (const bool calls_waiting : {false, true}) {
    for (const auto& use : uses) {
      expect_working(*engine_);
      const Value x = upload_ramp(*engine_, 3);
      if (calls_waiting) joined_to_itself(*engine_, x);
      lose_device();
      EXPECT_TRUE(throws(ErrorKind::device_lost, "Open a new Device", [&] { use(x); }))
          << "use " << &use - uses.data();
      open({});
    }
  }
}

// Large uploads share one buffer, which may be too small, or not yet free again.
TEST_F(Native, LargeUploadsArriveWholeWithOrWithoutAWaitInBetween) {
  for (const bool waits : {true, false}) {
    std::vector<std::pair<Array, Value>> uploads;
    for (const Int bytes : {5 * kMiB, 5 * kMiB + 3, 9 * kMiB, 9 * kMiB, 4 * kMiB}) {
      Array array({DType::uint8, {bytes}});
      for (Int i = 0; i < bytes; i += 1021) array.set_integer(i, i + std::ssize(uploads));
      array.set_integer(bytes - 1, 7);
      uploads.emplace_back(array, engine_->Engine::upload(array));
      if (waits) engine_->wait();
    }
    for (const auto& [array, tensor] : uploads) {
      EXPECT_TRUE(std::ranges::equal(engine_->download(*tensor).bytes(), array.bytes()));
    }
  }
}

TEST_F(Native, ReadsOfAnyLengthArriveWholeWhenTheyAreCutIntoParts) {
  const Value ramp = upload_ramp(*engine_, kMiB);
  const Array whole = engine_->download(*ramp);
  for (Int i = 0; i < kMiB; ++i) ASSERT_EQ(whole.real(i), i);
  std::vector<std::vector<std::byte>> found;
  for (const Int bytes : {Int{3}, kMiB + 1, Int{0}, 2 * kMiB + 2, Int{20}})
    found.emplace_back(bytes);
  std::vector<Readback> reads;
  for (auto& out : found) reads.push_back({ramp->range.buffer, 4 * std::ssize(reads), out});
  backend_->read_all(reads);
  for (const Readback& read : reads) {
    const std::span expected = whole.bytes().subspan(std::size_t(read.offset), read.out.size());
    EXPECT_TRUE(std::ranges::equal(read.out, expected)) << "from " << read.offset;
  }
}

TEST_F(Native, ADispatchThatIsSplitGivesTheSameResult) {
  // With so narrow a grid, each share is also wrapped into rows that overshoot it.
  const auto engine = std::make_shared<GpuEngine>(
      open_backend(0, {.limits = parse_limits("groups_per_dimension=50")}));
  Op heavy = op_named("Concat");
  heavy.flops = [](const Call&) { return 1e13; };
  constexpr Int kSize = 1'000'003;
  const std::vector inputs(2, upload_ramp(*engine, kSize));
  const Array y =
      engine->download(*engine->call(heavy, {{"axis", Int{0}}}, inputs, {.guarded = true})[0]);
  for (Int i = 0; i < 2 * kSize; ++i) ASSERT_EQ(y.real(i), i % kSize) << i;
}

TEST_F(Native, GuardsCatchAKernelThatWritesPastItsOutput) {
  open([](Call call, const Capabilities& device) {
    call.inputs[1].shape[0] += 4;
    call.outputs[0].shape[0] += 4;
    return make_plan(call, device);
  });
  EXPECT_TRUE(throws(ErrorKind::internal, "wrote past the end of an output", [&] {
    joined_to_itself(*engine_, upload_ramp(*engine_, 8), {.guarded = true});
  }));
}

TEST_F(Native, GuardsCatchAKernelThatWritesPastItsScratchMemory) {
  open([](const Call& call, const Capabilities& device) {
    Plan plan = make_plan(call, device, {.variant = "tiled", .tunables = {{"SPLIT_K", 2}}});
    plan.scratch_bytes.at(0) -= 16;
    return plan;
  });
  const Value square = engine_->upload(Array({.shape = {64, 64}}));
  EXPECT_TRUE(throws(ErrorKind::internal, "wrote past the end of scratch", [&] {
    engine_->call(op_named("Gemm"), {}, std::vector{square, square}, {.guarded = true});
  }));
}

TEST_F(Native, AnElementThatNoKernelWritesIsNaNInAGuardedRun) {
  open([](const Call&, const Capabilities&) { return Plan{}; });
  const Value y = joined_to_itself(*engine_, upload_ramp(*engine_, 8), {.guarded = true});
  EXPECT_TRUE(std::isnan(engine_->download(*y).real(15)));
}

#ifdef __linux__
struct ProcessMemory {
  Int mapped = 0;
  Int resident = 0;
};

ProcessMemory process_memory() {
  ProcessMemory pages;
  std::ifstream("/proc/self/statm") >> pages.mapped >> pages.resident;
  return {.mapped = pages.mapped * getpagesize(), .resident = pages.resident * getpagesize()};
}

using SlowNative = Native;

TEST_F(SlowNative, RunningOutOfMemoryIsAnErrorAndTheDeviceGoesOn) {
  expect_working(*engine_);
  rlimit before{};
  getrlimit(RLIMIT_AS, &before);
  rlimit lowered = before;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing sets a variable
  const bool may_fill = std::getenv("WGK_TEST_FILL_GPU") != nullptr;
  if (engine_->gpu()->kind == AdapterKind::software) {
    lowered.rlim_cur = static_cast<rlim_t>(process_memory().mapped + 900 * kMiB);
  } else if (!may_fill) {
    GTEST_SKIP() << "it takes all of the GPU's memory; set WGK_TEST_FILL_GPU to allow that";
  }
  setrlimit(RLIMIT_AS, &lowered);
  constexpr std::size_t kTebibyte = 4096;
  std::vector<Value> hoard;
  const auto ran_out =
      throws(ErrorKind::out_of_memory, "no memory left for a buffer of 256 MiB", [&] {
        while (hoard.size() < kTebibyte) hoard.push_back(engine_->allocate({.shape = {64 * kMiB}}));
      });
  setrlimit(RLIMIT_AS, &before);
  if (hoard.size() == kTebibyte) GTEST_SKIP() << "this driver grants any amount of memory";
  EXPECT_TRUE(ran_out);
  hoard.clear();
  expect_working(*engine_);
}

TEST_F(SlowNative, ARunOf100000CallsWithChangingShapesKeepsMemoryFlat) {
  const auto run_calls = [&](Int first, Int end) {
    const Value indices = engine_->upload(Array({.dtype = DType::int32, .shape = {1, 1}}));
    for (Int i = first; i < end; ++i) {
      const Value x = engine_->allocate({.shape = {1 + i % 317, 1 + i % 313}});
      const Value y = engine_->call(op_named("GatherElements"), {}, std::vector{x, indices})[0];
      if (i % 20 == 0) engine_->upload(engine_->download(*y));
    }
    engine_->wait();
  };
  run_calls(0, 20'000);
  const Int resident = process_memory().resident;
  run_calls(20'000, 100'000);
  // A leak of 200 bytes a call would exceed this.
  EXPECT_LT(process_memory().resident - resident, 16 * kMiB);
  EXPECT_LT(engine_->memory().peak_bytes, 8 * kMiB);
  EXPECT_EQ(engine_->memory().live_bytes, 0);
}
#endif

}  // namespace
}  // namespace wgk
