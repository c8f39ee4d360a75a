// Unique sorts its slices, stably. Equal ones then form a group, whose head occurs first in X.

#include <optional>
#include <utility>

#include "core/dtype.h"
#include "ops/compose.h"
#include "ops/sort/sort.h"
#include "shader/lib/remap.h"

namespace wgk::sort {
namespace {

constexpr Int kThreads = 256;

Dispatch& add_threads(Planner& planner, std::string shader, Int count) {
  return planner.dispatch(std::move(shader), kThreads, ceil_div(count, kThreads));
}

/// The values in rising order, and where each was.
std::vector<ShapedSlot> sort_all(Planner& planner, const Slot& values,
                                 std::vector<Slot> into = {}) {
  return compose(planner, "TopK", {{"k", values.size()}, {"largest", Int{0}}},
                 {values.shaped({values.size()})}, std::move(into));
}

/// A thread for each slice, with what slices.wgsl needs.
Dispatch& add_comparing(Planner& planner, std::string shader, const Slot& x) {
  const AroundAxis axis = unique_axis(planner.call());
  Dispatch& dispatch = add_threads(planner, std::move(shader), axis.size);
  set_keys(dispatch, x.dtype, false);
  return dispatch.reads("x", x.as(bits_dtype(size_of(x.dtype))))
      .uniform("length", axis.outer * axis.inner)
      .uniform("size", axis.size)
      .uniform("inner", axis.inner);
}

Slot sort_slices(Planner& planner, const Slot& x) {
  const AroundAxis axis = unique_axis(planner.call());
  require_short_loops(planner, axis.outer * axis.inner * (log2_of(ceil_pow2(axis.size)) + 1) / 2);
  Slot from = planner.scratch(DType::int64, axis.size);
  Slot to = planner.scratch(DType::int64, axis.size);
  for (Int run = 1; run == 1 || run < axis.size; run *= 2, std::swap(from, to)) {
    add_comparing(planner, "sort/merge_slices.wgsl", x)
        .reads("order", from)
        .writes("merged", to)
        .uniform("run", run);
  }
  return from;
}

struct Groups {
  /// The positions of the slices, sorted.
  Slot order;
  /// For each of those, 1 where it starts a group.
  ShapedSlot heads;
};

Groups find_groups(Planner& planner) {
  const AroundAxis axis = unique_axis(planner.call());
  if (axis.size == 0) return {.heads = Slot{.dtype = DType::int32}.shaped({0})};
  Slot x = planner.input(0);
  if (x.dtype == DType::boolean) x = x.as(DType::uint8);
  // Empty slices are never read, but a binding cannot be empty.
  if (x.bytes == 0) x = planner.scratch(x.dtype, 1);
  const Slot order =
      axis.outer * axis.inner == 1 ? sort_all(planner, x)[1].slot : sort_slices(planner, x);
  const Slot heads = planner.scratch(DType::int32, axis.size);
  add_comparing(planner, "sort/heads.wgsl", x).reads("order", order).writes("heads", heads);
  return {order, heads.shaped({axis.size})};
}

}  // namespace

void plan_unique_count(Planner& planner) {
  compose(planner, "NonZeroCount", {}, {find_groups(planner).heads}, {planner.output()});
}

void plan_unique(Planner& planner) {
  const Call& call = planner.call();
  const AroundAxis axis = unique_axis(call);
  const Int distinct = call.integer(kCount);
  if (axis.size == 0) return;
  const Groups groups = find_groups(planner);
  const Slot starts = distinct > 0 ? planner.scratch(DType::int64, distinct) : Slot{};
  compose(planner, "NonZero", {{std::string(kCount), distinct}}, {groups.heads},
          {starts.as(DType::int64)});
  if (distinct == 0) return;

  const auto output_or_scratch = [&](std::size_t output) {
    return output < call.outputs.size() ? planner.output(output)
                                        : planner.scratch(DType::int64, distinct);
  };
  const Slot firsts = output_or_scratch(1);
  const Slot counts = output_or_scratch(3);
  const Slot places = planner.scratch(DType::uint32, distinct);
  const auto describe_groups = [&](const std::optional<Slot>& chosen) {
    Dispatch& dispatch = add_threads(planner, "sort/groups.wgsl", distinct)
                             .reads("order", groups.order)
                             .reads("starts", starts)
                             .writes("firsts", firsts)
                             .writes("counts", counts)
                             .writes("places", places)
                             .set("CHOSEN", chosen.has_value());
    if (chosen) dispatch.reads("chosen", *chosen);
  };
  describe_groups(std::nullopt);
  if (!call.flag("sorted")) describe_groups(sort_all(planner, firsts)[1].slot);

  if (call.outputs.size() > 2) {
    const Slot ranks = compose(planner, "CumSum", {{"axis", Int{0}}}, {groups.heads})[0].slot;
    add_threads(planner, "sort/inverse.wgsl", axis.size)
        .reads("order", groups.order)
        .reads("ranks", ranks)
        .reads("places", places)
        .writes("inverse", planner.output(2));
  }
  compose(planner, "Gather", {{"axis", Int{1}}},
          {planner.input(0).shaped({axis.outer, axis.size, axis.inner}), firsts.shaped({distinct})},
          {planner.output()});
}

}  // namespace wgk::sort
