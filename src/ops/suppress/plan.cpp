#include <algorithm>

#include "ops/compose.h"
#include "ops/suppress/suppress.h"

namespace wgk::suppress {
namespace {

constexpr Int kThreads = 128;
/// The loop iterations of one thread in one dispatch. lavapipe ends loops after 65,535, and a
/// driver resets a GPU that stays in one dispatch for seconds.
constexpr Int kMostIterations = 60'000;

/// For each list, the boxes that it keeps and how many they are.
struct Kept {
  Slot picks;
  ShapedSlot counts;
};

Kept add_selection(Planner& planner, const Suppression& s) {
  const Int for_each_chunk = ceil_div(s.most_kept, 4) + 3 * kThreads;
  require(planner.device().kind != AdapterKind::software || for_each_chunk <= kMostIterations,
          "a class may keep too many boxes for a software adapter");
  const std::vector<ShapedSlot> sorted =
      compose(planner, "TopK", {{"k", s.boxes}}, {planner.shaped_input(1)});
  const Slot kept = planner.scratch(DType::float32, 4 * s.lists() * (s.most_kept + 1));
  const Slot picks = planner.scratch(DType::uint32, s.lists() * s.most_kept);
  const Slot counts = planner.scratch(DType::int64, s.lists());
  const Int share = std::max<Int>(kMostIterations / for_each_chunk, 1) * kThreads;
  for (Int begin = 0; begin < s.boxes; begin += share) {
    Dispatch& dispatch = planner.dispatch("suppress/select.wgsl", kThreads, s.lists());
    dispatch.workgroup_bytes = kThreads * (16 + 16 + 4) + 2 * 16;
    dispatch.reads("boxes", planner.input(0), Access::vec4)
        .reads("scores", sorted[0].slot)
        .reads("order", sorted[1].slot)
        .updates("kept", kept)
        .writes("picks", picks)
        .writes("counts", counts)
        .uniform("zero", 0)
        .uniform("begin", begin)
        .uniform("end", std::min(begin + share, s.boxes))
        .uniform("boxes", s.boxes)
        .uniform("classes", s.classes)
        .uniform("most_kept", s.most_kept)
        .uniform("centred", s.centred)
        .uniform("filters", s.score_threshold.has_value())
        .uniform_real("score_threshold", s.score_threshold.value_or(0))
        .uniform_real("iou_threshold", s.iou_threshold);
  }
  return {picks, counts.shaped({s.lists()})};
}

}  // namespace

void plan_count(Planner& planner) {
  const Suppression s = describe(planner.call());
  if (s.lists() * s.most_kept == 0) {
    compose(planner, "ConstantOfShape", {{"input", Shape{}}, {"value", Int{0}}}, {},
            {planner.output()});
    return;
  }
  compose(planner, "ReduceSum", {}, {add_selection(planner, s).counts}, {planner.output()});
}

void plan_indices(Planner& planner) {
  const Suppression s = describe(planner.call());
  if (s.lists() * s.most_kept == 0) return;
  const Kept kept = add_selection(planner, s);
  const Slot ends = compose(planner, "CumSum", {{"axis", Int{0}}}, {kept.counts})[0].slot;
  Dispatch& dispatch =
      planner.dispatch("suppress/list.wgsl", kThreads, ceil_div(kept.picks.size(), kThreads));
  dispatch.checks_indices = true;
  const bool writes = planner.output().bytes > 0;
  dispatch.reads("picks", kept.picks)
      .reads("ends", ends)
      .set("LISTS", writes)
      .uniform("count", planner.call().integer(kCount))
      .uniform("classes", s.classes)
      .uniform("most_kept", s.most_kept);
  if (writes) dispatch.writes("y", planner.output());
}

}  // namespace wgk::suppress
