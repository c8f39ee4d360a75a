// The fuzzer itself, and random calls on a GPU whose limits are lowered until they bite.

#include <algorithm>
#include <ranges>
#include <set>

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

/// Whether the variant runs the call, with a tensor in several segments.
bool runs_in_segments(const Variant& variant, const Call& call, const Capabilities& device) {
  if (assess(variant, call, device).fit == Verdict::Fit::cannot) return false;
  const Plan plan = make_plan(call, device, {.variant = std::string(variant.name)});
  return std::ranges::any_of(plan.dispatches, [](const Dispatch& dispatch) {
    const auto bytes = [](const Binding& binding) { return binding.slot.bytes; };
    return bytes(std::ranges::max(dispatch.bindings, {}, bytes)) > kSmallBinding;
  });
}

// Such shaders are slow to compile, and the operators of a family share their variants.
TEST(SlowFuzz, EveryOperatorAndVariantWorksInSegmentsAndOnWrappedGrids) {
  const Limits small{.binding_bytes = kSmallBinding, .groups_per_dimension = 3};
  const std::shared_ptr<Engine> gpu = open_engine("gpu", {.limits = small});
  std::set<std::pair<std::string_view, std::string_view>> variants_run;
  for (const Op& op : all_ops()) {
    if (op.origin != Origin::kernels) continue;
    bool ran = false;
    const auto is_wanted = [&](const Variant& variant) {
      return !ran || !variants_run.contains({op.family, variant.name});
    };
    for (std::uint64_t seed = 0; seed < 1000 && std::ranges::any_of(op.variants, is_wanted);
         ++seed) {
      const Case source = random_case(op, seed);
      const Call call = call_of(source);
      // The most general variant comes last.
      for (const Variant& variant : op.variants | std::views::reverse) {
        if (!is_wanted(variant) || !runs_in_segments(variant, call, *gpu->gpu())) continue;
        const Choice choice{.variant = std::string(variant.name)};
        const Result result = run_case(*gpu, source, {.choices = {choice}}).front();
        EXPECT_EQ(result.status, Status::pass) << to_json(result) << *source.json;
        variants_run.emplace(op.family, variant.name);
        ran = true;
      }
    }
    EXPECT_TRUE(ran) << op.name << " has no random call that runs in segments";
  }
}

}  // namespace
}  // namespace wgk
