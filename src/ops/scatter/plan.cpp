// Threads compete only with integer atomics, so repeated indices give the same bits on every run.

#include <cmath>
#include <numeric>
#include <utility>

#include "core/dtype.h"
#include "core/text.h"
#include "ops/compose.h"
#include "ops/gather/gather.h"
#include "ops/scatter/scatter.h"

namespace wgk::scatter {
namespace {

/// A target with up to this many updates adds them one by one, in their order.
constexpr Int kLeastBlock = 32;
/// Sorting an update moves about as many bytes as the claims of this many targets.
constexpr Int kTargetsPerSortedUpdate = 32;
/// The claims of this many cost less than the one more dispatch that sorting takes.
constexpr Int kFreeTargets = Int{1} << 20;
/// Going through a line of this many updates, or this many in all, costs less than further passes.
constexpr Int kLongestOwnedLine = 32;
constexpr Int kFreeComparisons = Int{1} << 22;
/// Their hash table fits the least workgroup memory that a device has.
constexpr Int kFewUpdates = 1024;

// The limits of tallies lie where the two variants met on an H200, or below.
/// Sorting costs the same for a slice of any length, and atomics cost that for each element.
constexpr Int kLongestTalliedSlice = 16;
/// Atomics on one word wait for each other.
constexpr Int kMostUpdatesForATally = 2048;
/// Clearing and reading this many tallies moves about as many bytes as sorting an update.
constexpr Int kMostTalliesForAnUpdate = 4;

Int threads_of(Planner& planner) { return planner.tunable("WORKGROUP_SIZE", 256); }

Dispatch& dispatch_over(Planner& planner, std::string shader, Int items) {
  const Int threads = threads_of(planner);
  return planner.dispatch(std::move(shader), threads, ceil_div(items, threads));
}

/// What named_slice.wgsl needs.
Dispatch& read_indices(const Planner& planner, Dispatch& dispatch) {
  const Call& call = planner.call();
  if (names_elements(call)) {
    gather::describe_origins(dispatch.reads("indices", planner.input(1)), call);
  } else {
    gather::read_tuples(dispatch, planner.input(1), gather::tuples_of(call));
  }
  return dispatch.set("ELEMENTS", names_elements(call))
      .uniform("updates", updates_of(call).count());
}

/// Finds each update's target. The caller binds where that goes.
Dispatch& locate(Planner& planner, Int updates) {
  return read_indices(planner, dispatch_over(planner, "scatter/locate.wgsl", updates));
}

void copy_data(Planner& planner) {
  const Shape flat{planner.input(0).size()};
  compose(planner, "Expand", {{"shape", flat}}, {planner.input(0).shaped(flat)},
          {planner.output()});
}

/// Slices that are only moved go in the widest units that they consist of.
struct Units {
  DType dtype;
  Int per_slice;
};

Units units_of(const Call& call) {
  const Int bytes = updates_of(call).slice * static_cast<Int>(size_of(call.inputs[0].dtype));
  const Int unit = std::gcd(bytes, Int{4});
  return {bits_dtype(static_cast<std::size_t>(unit)), bytes / unit};
}

Int target_count(const Call& call) { return call.inputs[0].size() / updates_of(call).slice; }

Slot zeroed_words(Planner& planner, Int count) {
  const Shape shape{count};
  return compose(planner, "ConstantOfShape", {{"input", shape}}, {})[0].slot.as(DType::uint32);
}

void plan_claims(Planner& planner) {
  const Call& call = planner.call();
  const Slot claims = zeroed_words(planner, target_count(call));
  locate(planner, updates_of(call).count())
      .writes("claims", claims, Access::atomic)
      .set("CLAIMS", true);

  const Units units = units_of(call);
  const Slot y = planner.output().as(units.dtype);
  const bool whole_vec4s = units.per_slice % 4 == 0;
  dispatch_over(planner, "scatter/claimed.wgsl", ceil_div(y.size(), 4))
      .reads("claims", claims, vec4_if(units.per_slice == 1))
      .reads("data", planner.input(0).as(units.dtype), Access::vec4)
      .reads("updates", planner.input(2).as(units.dtype), vec4_if(whole_vec4s))
      .writes("y", y, Access::vec4)
      .set("WHOLE_VEC4S", whole_vec4s)
      .set("SINGLES", units.per_slice == 1)
      .uniform("slice", units.per_slice);
}

void plan_few(Planner& planner) {
  const Units units = units_of(planner.call());
  const Slot updates = planner.input(2).as(units.dtype);
  copy_data(planner);
  Dispatch& dispatch = dispatch_over(planner, "scatter/few.wgsl", updates.size());
  dispatch.workgroup_bytes = 12 * kFewUpdates;
  read_indices(planner, dispatch)
      .reads("updates", updates)
      .writes("y", planner.output().as(units.dtype))
      .set("MOST_UPDATES", kFewUpdates)
      .uniform("slice", units.per_slice);
}

Verdict judge_few(const Call& call, const Capabilities& /*device*/) {
  if (reduction_of(call) != Reduction::none) return Verdict::cannot("it has no reductions");
  const Int updates = updates_of(call).count();
  if (updates == 0) return Verdict::cannot("there are no updates");
  if (updates > kFewUpdates) return Verdict::cannot("there are too many updates");
  return updates * call.inputs[2].size() <= kFreeComparisons
             ? Verdict::should()
             : Verdict::could("too many workgroups would each read all the indices");
}

/// What reductions.wgsl needs.
Dispatch& set_reduction(Dispatch& dispatch, const Call& call) {
  const DType dtype = call.inputs[0].dtype;
  const bool either = dtype == DType::boolean && reduction_of(call) == Reduction::add;
  return dispatch.set("REDUCTION", either ? "max" : call.string("reduction"))
      .set("FLOAT", is_float(dtype))
      .set("SIGNED", is_signed_integer(dtype))
      .set("WIDE", size_of(dtype) == 8);
}

void plan_owners(Planner& planner) {
  const Call& call = planner.call();
  const AroundAxis layout = updates_of(call).layout;
  const bool reduces = reduction_of(call) != Reduction::none;
  const DType dtype = reduces ? call.inputs[0].dtype : bits_dtype(size_of(call.inputs[0].dtype));
  Dispatch& dispatch = dispatch_over(planner, "scatter/owners.wgsl", call.inputs[0].size());
  dispatch.checks_indices = true;
  (reduces ? set_reduction(dispatch, call) : dispatch.set("REDUCTION", "none"))
      .reads("data", planner.input(0).as(dtype))
      .reads("indices", planner.input(1))
      .reads("updates", planner.input(2).as(dtype))
      .writes("y", planner.output().as(dtype))
      .set("INT64", call.inputs[1].dtype == DType::int64)
      .uniform("elements", call.inputs[0].size())
      .uniform("axis_size", call.inputs[0].shape[gather::axis_of(call)])
      .uniform("size", layout.size)
      .uniform("inner", layout.inner);
}

Verdict judge_owners(const Call& call, const Capabilities& /*device*/) {
  const AroundAxis updates = updates_of(call).layout;
  const AroundAxis data = around_axis(call.inputs[0].shape, gather::axis_of(call));
  if (updates.outer != data.outer || updates.inner != data.inner || updates.size == 0) {
    return Verdict::cannot("some lines of the data have no updates");
  }
  if (updates.size > kLongestOwnedLine) return Verdict::cannot("a line has too many updates");
  return call.inputs[0].size() * updates.size <= kFreeComparisons
             ? Verdict::should()
             : Verdict::could("it would compare too many indices");
}

void plan_tallies(Planner& planner) {
  const Call& call = planner.call();
  const Updates updates = updates_of(call);
  const bool sums = reduction_of(call) == Reduction::add || reduction_of(call) == Reduction::mean;
  // An element of a sum has a tally of four words, and two more for its usual updates.
  const Slot tallies = zeroed_words(planner, planner.output().size() * (sums ? 6 : 1));
  // A sum has 63 bits: 24 for the largest update's digits, and enough above them for any carries.
  const Int guard_bits = std::min<Int>(39 - log2_of(ceil_pow2(updates.layout.size)), 31);
  const auto add_pass = [&](std::string shader, Int items) -> Dispatch& {
    return dispatch_over(planner, std::move(shader), items)
        .reads("updates", planner.input(2))
        .set("REDUCTION", call.string("reduction"))
        .set("SUMS", sums)
        .uniform("guard_bits", guard_bits)
        .uniform("usual_sums", 4 * planner.output().size());
  };
  for (const bool first : {true, false}) {
    if (!first && !sums) break;
    read_indices(planner, add_pass("scatter/tally_updates.wgsl", planner.input(2).size()))
        .writes("tallies", tallies, Access::atomic)
        .set("FIRST", first)
        .uniform("slice", updates.slice);
  }
  add_pass("scatter/tallied.wgsl", planner.output().size())
      .reads("tallies", tallies, vec4_if(sums))
      .reads("data", planner.input(0))
      .writes("y", planner.output());
}

Verdict judge_tallies(const Call& call, const Capabilities& /*device*/) {
  const Reduction reduction = reduction_of(call);
  if (reduction == Reduction::none || reduction == Reduction::mul ||
      !is_float(call.inputs[0].dtype)) {
    return Verdict::cannot("it only adds floats, or compares them");
  }
  const Updates updates = updates_of(call);
  const Int targets = target_count(call);
  if (updates.count() == 0) return Verdict::cannot("there are no updates");
  if (updates.slice > kLongestTalliedSlice) return Verdict::could("the slices are long");
  if (updates.count() > kMostUpdatesForATally * targets)
    return Verdict::could("many updates share each target");
  return targets <= kMostTalliesForAnUpdate * updates.count()
             ? Verdict::should()
             : Verdict::could("there are far fewer updates than targets");
}

/// The updates in the order of their targets.
struct Sorted {
  AroundAxis layout;
  Slot targets;
  Slot order;

  /// What sorted.wgsl needs, with a thread for each element of `places` on the sorted axis.
  Dispatch& dispatch(Planner& planner, std::string shader, Int places, Int slice,
                     DType dtype) const {
    const Int threads = layout.outer * places * layout.inner * slice;
    return dispatch_over(planner, std::move(shader), threads)
        .reads("targets", targets)
        .reads("order", order)
        .reads("updates", planner.input(2).as(dtype))
        .uniform("threads", threads)
        .uniform("places", places)
        .uniform("size", layout.size)
        .uniform("inner", layout.inner)
        .uniform("slice", slice);
  }
};

/// Each level holds the totals of blocks of the one below, so no thread takes many steps.
void reduce_runs(Planner& planner, const Sorted& sorted, Int slice) {
  const Call& call = planner.call();
  const DType dtype = call.inputs[0].dtype;
  const Int size = sorted.layout.size;
  const Int block = std::max(kLeastBlock, ceil_pow2(Int(std::cbrt(static_cast<double>(size)))));
  std::vector<Slot> levels;
  const auto add_pass = [&](Int span) -> Dispatch& {
    Dispatch& pass = sorted.dispatch(planner, "scatter/reduce.wgsl", size / span, slice, dtype);
    for (std::size_t i = 0; i < levels.size(); ++i) {
      pass.reads(text("totals{}", i), levels[i], Access::vec4);
    }
    return set_reduction(pass, call)
        .set("LEVELS", std::ssize(levels))
        .set("FINAL", span == 1)
        .uniform("block", block)
        .uniform("span", span);
  };
  for (const Int span : {block, block * block}) {
    if (span >= size) break;
    const Slot totals =
        planner.scratch(DType::uint32, 4 * (planner.input(2).size() / size) * (size / span));
    add_pass(span).writes("totals", totals, Access::vec4);
    levels.push_back(totals);
  }
  add_pass(1).reads("data", planner.input(0)).writes("y", planner.output());
}

void plan_sorted(Planner& planner) {
  const Call& call = planner.call();
  const Updates updates = updates_of(call);
  copy_data(planner);
  if (updates.count() == 0) return;
  const Slot targets = planner.scratch(DType::uint32, updates.count());
  locate(planner, updates.count()).writes("targets", targets).set("CLAIMS", false);
  const auto [outer, size, inner] = updates.layout;
  const std::vector<ShapedSlot> results =
      compose(planner, "TopK", {{"k", size}, {"axis", Int{1}}, {"largest", Int{0}}},
              {targets.shaped({outer, size, inner})});
  const Sorted sorted{updates.layout, results[0].slot, results[1].slot};
  if (reduction_of(call) != Reduction::none) return reduce_runs(planner, sorted, updates.slice);
  const Units units = units_of(call);
  sorted.dispatch(planner, "scatter/last.wgsl", size, units.per_slice, units.dtype)
      .writes("y", planner.output().as(units.dtype));
}

Verdict judge_claims(const Call& call, const Capabilities& /*device*/) {
  if (reduction_of(call) != Reduction::none) return Verdict::cannot("it has no reductions");
  const Int updates = updates_of(call).count();
  if (updates == 0) return Verdict::cannot("there are no updates");
  return target_count(call) <= kFreeTargets + kTargetsPerSortedUpdate * updates
             ? Verdict::should()
             : Verdict::could("there are far fewer updates than targets");
}

}  // namespace

std::vector<Variant> variants(bool elements) {
  const Tunable threads{.name = "WORKGROUP_SIZE", .values = {64, 128, 256, 512, 1024}};
  std::vector<Variant> all{
      {.name = "owners",
       .summary = "each element of the output goes through the few updates of its line",
       .tunables = {threads},
       .judge = judge_owners,
       .plan = plan_owners},
      {.name = "few",
       .summary = "copies the data, and writes each update that no later one overwrites",
       .tunables = {threads},
       .judge = judge_few,
       .plan = plan_few},
      {.name = "claims",
       .summary = "the last update of each target claims it, then the output is made in order",
       .tunables = {threads},
       .judge = judge_claims,
       .plan = plan_claims},
      {.name = "tallies",
       .summary = "integer atomics reduce the updates of each element, sums in fixed point",
       .tunables = {threads},
       .judge = judge_tallies,
       .plan = plan_tallies},
      {.name = "sorted",
       .summary = "copies the data, sorts the updates by target, and reduces each run of them",
       .tunables = {threads},
       .plan = plan_sorted}};
  if (!elements) all.erase(all.begin());
  return all;
}

}  // namespace wgk::scatter
