// The fuzzer itself, and random calls on a GPU whose limits are lowered until they bite.

#include <algorithm>

#include "api/open.h"
#include "core/planner.h"
#include "fake_backend.h"
#include "random_case.h"
#include "runtime/gpu_engine.h"
#include "support.h"

namespace wgk {
namespace {

TEST(Fuzz, ShrinksAFailureToACaseFileThatRepeatsIt) {
  FakeGpu computes_nothing;
  const auto engine = std::make_shared<GpuEngine>(std::make_unique<FakeBackend>(computes_nothing));
  const FuzzOutcome outcome = fuzz_one(*engine, std::vector{&op_named("Concat")}, 1, 0, {});
  ASSERT_TRUE(outcome.finding);
  const Case shrunk = parse_cases(outcome.finding->case_file, "finding").front();
  EXPECT_EQ(call_of(shrunk).outputs[0].size(), 1);
  EXPECT_EQ(run_case(*engine, shrunk, {}).front().status, Status::fail);
  EXPECT_EQ(run_case(*make_cpu_engine(), shrunk, {}).front().status, Status::pass);
}

constexpr Int kSmallBinding = 2 * kKiB;

/// Whether a tensor of the call takes several segments, and the call still fits the device.
bool runs_in_segments(const Call& call, const Capabilities& device) {
  try {
    return std::ranges::any_of(make_plan(call, device).dispatches, [](const Dispatch& dispatch) {
      const auto bytes = [](const Binding& binding) { return binding.slot.bytes; };
      return bytes(std::ranges::max(dispatch.bindings, {}, bytes)) > kSmallBinding;
    });
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::unsupported) throw;
    return false;
  }
}

TEST(SlowFuzz, EveryOperatorWorksInWindowsAndOnFoldedGrids) {
  const Limits small{.binding_bytes = kSmallBinding, .groups_per_dimension = 3};
  const std::shared_ptr<Engine> gpu = open_engine("gpu", {.limits = small});
  for (const Op& op : all_ops()) {
    if (op.origin != Origin::kernels) continue;
    // More where there are variants to reach.
    std::size_t calls_left = op.variants.size();
    for (std::uint64_t seed = 0; seed < 1000 && calls_left > 0; ++seed) {
      const Case source = random_case(op, seed);
      if (!runs_in_segments(call_of(source), *gpu->gpu())) continue;
      --calls_left;
      for (const Result& result : run_case(*gpu, source, {.all_variants = true})) {
        EXPECT_EQ(result.status, Status::pass) << to_json(result) << *source.json;
      }
    }
    EXPECT_EQ(calls_left, 0) << op.name << " has too few random calls that run in segments";
  }
}

}  // namespace
}  // namespace wgk
