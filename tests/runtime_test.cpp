// The pool, the caches and the batching, on a backend that counts and fails on demand.

#include "fake_backend.h"
#include "runtime/gpu_engine.h"
#include "support.h"

namespace wgk {
namespace {

class Runtime : public testing::Test {
 protected:
  Value floats_of(Int bytes) { return engine_->allocate({.shape = {bytes / 4}}); }

  FakeGpu gpu_;
  std::shared_ptr<GpuEngine> engine_ =
      std::make_shared<GpuEngine>(std::make_unique<FakeBackend>(gpu_));
};

TEST_F(Runtime, RepeatedCallsShareOnePipelineOneBufferAndOneSubmit) {
  const Value x = floats_of(kKiB);
  joined_to_itself(*engine_, x);
  const Int buffers = gpu_.buffers_made;
  for (int i = 0; i < 99; ++i) joined_to_itself(*engine_, x);
  engine_->submit();
  EXPECT_EQ(gpu_.dispatches, 100);
  EXPECT_EQ(gpu_.pipelines, 1);
  EXPECT_EQ(gpu_.bind_groups.size(), 1);
  EXPECT_EQ(gpu_.buffers_made, buffers);
  EXPECT_EQ(gpu_.submits, 1);
}

TEST_F(Runtime, AnIdleDeviceGetsShortBatchesFirst) {
  const Value x = floats_of(kKiB);
  engine_->wait();
  const Int before = gpu_.submits;
  for (int i = 0; i < 16 + 32 + 47; ++i) joined_to_itself(*engine_, x);
  EXPECT_EQ(gpu_.submits - before, 2);
}

TEST_F(Runtime, HeavyCallsGetSubmitsOfTheirOwnAlsoWhileTimed) {
  const Value x = engine_->allocate({.shape = {2048, 2048}});  // 17 GFLOP a product.
  const auto eight_products = [&] {
    for (int i = 0; i < 8; ++i) engine_->call(op_named("MatMul"), {}, std::vector{x, x});
  };
  eight_products();
  engine_->submit();
  EXPECT_EQ(gpu_.submits, 4);
  gpu_.capabilities.timestamps = true;
  engine_->time(eight_products);
  engine_->submit();
  EXPECT_EQ(gpu_.submits, 8);
}

TEST_F(Runtime, AHugeProductIsSplitUnlessTheDeviceIsKnownToBeFast) {
  const auto submits_on = [](const Capabilities& device) {
    FakeGpu gpu{.capabilities = device};
    const auto engine = std::make_shared<GpuEngine>(std::make_unique<FakeBackend>(gpu));
    const Value x = engine->allocate({.shape = {8192, 8192}});
    engine->call(op_named("MatMul"), {}, std::vector{x, x});
    engine->submit();
    EXPECT_EQ(gpu.pipelines, 1);
    return gpu.submits;
  };
  EXPECT_EQ(submits_on({.kind = AdapterKind::integrated}), 32);
  EXPECT_EQ(submits_on({.kind = AdapterKind::discrete}), 4);
  EXPECT_EQ(submits_on(large_card()), 1);
}

TEST_F(Runtime, CheckingIndicesMakesNoCallWait) {
  const std::vector operands{floats_of(kKiB),
                             engine_->allocate({.dtype = DType::int64, .shape = {9}})};
  for (int i = 0; i < 1000; ++i) engine_->call(op_named("GatherElements"), {}, operands);
  EXPECT_EQ(gpu_.waits, 0);
}

TEST_F(Runtime, GivesUpPooledMemoryBeforeItReportsThatThereIsNone) {
  gpu_.memory_bytes = 10 * kMiB;
  floats_of(6 * kMiB);
  const Value kept = floats_of(8 * kMiB);
  EXPECT_TRUE(
      throws(ErrorKind::out_of_memory, "Concat", [&] { joined_to_itself(*engine_, kept); }));
  EXPECT_EQ(engine_->memory().live_bytes, 8 * kMiB);
  EXPECT_EQ(joined_to_itself(*engine_, floats_of(kKiB))->type.bytes(), 2 * kKiB);
}

TEST_F(Runtime, ALostDeviceFailsEveryUseAndStillFreesEverything) {
  const Value x = floats_of(kKiB);
  const Value y = joined_to_itself(*engine_, x);
  gpu_.lost = true;
  EXPECT_TRUE(throws(ErrorKind::device_lost, "lost", [&] { engine_->download(*y); }));
  EXPECT_TRUE(throws(ErrorKind::device_lost, "lost", [&] { joined_to_itself(*engine_, x); }));
  EXPECT_TRUE(throws(ErrorKind::device_lost, "lost", [&] { upload_ramp(*engine_, 3); }));
  EXPECT_TRUE(throws(ErrorKind::device_lost, "lost", [&] { engine_->wait(); }));
  engine_->trim();
  EXPECT_EQ(engine_->memory().pooled_bytes, 0);
}

TEST_F(Runtime, RefusesATensorPastTheLargestBufferBeforeAllocating) {
  EXPECT_TRUE(throws(ErrorKind::unsupported, "256 MiB", [&] { floats_of(256 * kMiB + 4); }));
  const Value x = floats_of(200 * kMiB);
  EXPECT_TRUE(throws(ErrorKind::unsupported, "256 MiB", [&] { joined_to_itself(*engine_, x); }));
  EXPECT_EQ(gpu_.buffers_made, 1);
}

TEST_F(Runtime, RefusesAnOutputThatIsAlsoAnInputOrDoesNotFit) {
  const Value x = floats_of(kKiB);
  EXPECT_TRUE(is_refused("output 0 shares its buffer", [&] {
    engine_->call(op_named("Concat"), {{"axis", Int{0}}}, std::vector{x}, {.outputs = {x}});
  }));
  EXPECT_TRUE(is_refused("expected float32 [512]",
                         [&] { joined_to_itself(*engine_, x, {.outputs = {floats_of(kKiB)}}); }));
  EXPECT_EQ(gpu_.dispatches, 0);
}

TEST_F(Runtime, ThePoolStaysBoundedWhileSizesKeepGrowing) {
  for (Int bytes = kKiB; bytes < 100 * kMiB; bytes += round_up(bytes / 100, 4)) {
    joined_to_itself(*engine_, floats_of(bytes));
  }
  // What two tensors need, and as much again in the pool.
  EXPECT_LE(engine_->memory().peak_bytes, 2 * 340 * kMiB);
}

}  // namespace
}  // namespace wgk
