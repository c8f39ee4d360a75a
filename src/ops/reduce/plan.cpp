// Any set of axes becomes passes over [outer, axis, inner], each removing one run of axes.

#include <algorithm>
#include <optional>

#include "core/dtype.h"
#include "core/planner.h"
#include "ops/reduce/formula.h"
#include "ops/reduce/reduce.h"

namespace wgk::reduce {
namespace {

/// One core reads about this much in the 2 us that another pass costs.
constexpr Int kBytesWorthASplit = 256 * kKiB;
/// Threads for each core that keep its memory requests flowing.
constexpr Int kThreadsToFill = 512;
/// What a thread reads to pay for its start and its part in the workgroup reduction.
constexpr Int kBytesPerThread = 192;
/// A larger workgroup reduces more slowly, so it is used only where threads would read more.
constexpr Int kThreads = 256;
/// The bias of multiplying this many factors plainly stays within ReduceProd's error bound.
constexpr Int kHarmlessFactors = 512;
/// Unaligned rows of small elements are read in vec4s, if they are this many and this long. Others
/// would gain too little for the pipelines that it takes.
constexpr Int kLeastForUnalignedVec4s = 64;
/// Below this a job's reduction has too few rounds for subgroups to save any.
constexpr Int kThreadsForSubgroups = 256;

/// Longest run first, since that leaves the least for the passes after it.
std::vector<AroundAxis> passes_of(const Call& call) {
  const std::vector<bool> reduced = reduced_axes(call);
  Shape sizes;
  std::vector<std::size_t> runs;
  bool previous = false;
  for (std::size_t axis = 0; axis < reduced.size(); ++axis) {
    const Int size = call.inputs[0].shape[axis];
    if (size == 1) continue;
    if (sizes.empty() || reduced[axis] != previous) {
      if (reduced[axis]) runs.push_back(sizes.size());
      sizes.push_back(1);
    }
    sizes.back() *= size;
    previous = reduced[axis];
  }
  if (runs.empty() || call.inputs[0].size() == 0) {
    return {{.outer = 1, .size = reduced_count(call), .inner = call.outputs[0].size()}};
  }
  std::ranges::stable_sort(runs, std::greater<>(), [&](std::size_t run) { return sizes[run]; });
  std::vector<AroundAxis> passes;
  for (const std::size_t run : runs) {
    passes.push_back(around_axis(sizes, run));
    sizes[run] = 1;
  }
  return passes;
}

/// How one pass is shared out. A job has column_threads x axis_threads threads, which reduce
/// `column_threads` columns, or vec4s of columns, over one split of the axis.
struct Threading {
  Int threads = 0;
  Int column_threads = 1;
  Int axis_threads = 1;
  Int splits = 1;
};

/// What one load covers.
struct Load {
  Int along_axis = 1;
  Int across = 1;
};

Load load_of(const AroundAxis& pass, Int element_bytes) {
  if (element_bytes > 4) return {};
  const Int row = pass.inner == 1 ? pass.size : pass.inner;
  const Int rows = pass.outer * pass.size * pass.inner / std::max<Int>(row, 1);
  // Unaligned rows are read in the vec4s that they overlap, all of which must be whole.
  const bool unaligned_vec4s = element_bytes < 4 &&
                               std::min(row, rows) >= kLeastForUnalignedVec4s &&
                               (pass.inner > 1 || row * rows % 4 == 0);
  const Int width = row % 4 == 0 || unaligned_vec4s ? 4 : 1;
  return pass.inner == 1 ? Load{.along_axis = width} : Load{.across = width};
}

Threading threading_by_rule(const AroundAxis& pass, Int element_bytes, Int partial_bytes,
                            const Capabilities& device) {
  const Load load = load_of(pass, element_bytes);
  const Int columns = ceil_div(pass.inner, load.across);
  const Int loads = pass.size / load.along_axis;
  const Int load_bytes = load.along_axis * load.across * element_bytes;
  const Int cores = device.cores();
  const Int most_threads = floor_pow2(std::min<Int>(
      {device.limits.workgroup_size, device.limits.workgroup_bytes / (load.across * partial_bytes),
       (pass.inner > 1 ? 4 : 2) * kThreads}));
  const auto jobs = [&](Int column_threads) {
    return pass.outer * ceil_div(columns, column_threads);
  };

  // Narrower jobs make more of them, down to two memory sectors wide. Past that, split the axis.
  Threading threading;
  const Int widest = std::min<Int>(columns, 32);
  const auto column_threads_from = [&](Int narrowest) {
    return std::clamp(floor_pow2(pass.outer * columns / cores), std::min(widest, narrowest),
                      widest);
  };
  threading.column_threads = column_threads_from(std::min<Int>(ceil_div(64, load_bytes), 16));
  if (jobs(threading.column_threads) * 2 <= cores) {
    // Little data comes from the cache, where wasting part of a sector costs less than waiting.
    threading.column_threads =
        column_threads_from(load.across == 4 ? 2 : (jobs(8) * 4 > cores ? 8 : 4));
    const Int row_bytes =
        std::max<Int>(threading.column_threads * load_bytes, pass.inner > 1 ? 48 : 0);
    if (loads * row_bytes > kBytesWorthASplit) {
      threading.column_threads = widest;
      threading.splits = std::max<Int>(4 * cores / jobs(widest), 1);
    }
  }

  const Int share = ceil_div(loads, threading.splits);
  // A thread that loads single words has half as many bytes in flight.
  const Int filling = cores * kThreadsToFill * (load_bytes > 4 ? 1 : 2);
  const Int to_fill = floor_pow2(
      filling / (jobs(threading.column_threads) * threading.splits * threading.column_threads));
  // A thread makes eight single loads at once, so on a short row more threads would only idle.
  const bool single = pass.inner == 1 && load.along_axis == 1;
  const Int to_merge_reads = std::min<Int>(
      ceil_pow2(single ? ceil_div(share, 8) : 128 / (threading.column_threads * load_bytes)), 8);
  // Down columns, a narrow load costs as much as a wide one.
  const Int by_work = floor_pow2(share * (pass.inner > 1 ? 16 : load_bytes) / kBytesPerThread);
  const Int usual = floor_pow2(kThreads / threading.column_threads);
  const Int most = by_work > usual && to_fill > usual
                       ? floor_pow2(most_threads / threading.column_threads)
                       : usual;
  threading.axis_threads =
      std::min({std::max({to_fill, to_merge_reads, by_work}), ceil_pow2(share), most});
  threading.threads =
      std::max(ceil_pow2(threading.axis_threads * threading.column_threads), kThreads);
  return threading;
}

Threading tuned(Planner& planner, const AroundAxis& pass, Threading threading) {
  threading.threads = planner.tunable("WORKGROUP_SIZE", threading.threads);
  if (pass.inner > 1) threading.column_threads = planner.tunable("LANES", threading.column_threads);
  require(threading.column_threads <= threading.threads, "LANES exceeds WORKGROUP_SIZE");
  threading.axis_threads = planner.tunable(
      "MEMBERS", std::min(threading.axis_threads, threading.threads / threading.column_threads));
  require(threading.column_threads * threading.axis_threads <= threading.threads,
          "LANES x MEMBERS exceeds WORKGROUP_SIZE");
  threading.splits = planner.tunable("SPLITS", threading.splits);
  return threading;
}

class Passes {
 public:
  explicit Passes(Planner& planner)
      : planner_(&planner),
        formula_(formula_of(planner.call())),
        source_(planner.input(0).as(formula_.input)) {}

  void add_all(bool subgroups) {
    const std::vector<AroundAxis> passes = passes_of(planner_->call());
    for (std::size_t i = 0; i < passes.size(); ++i) {
      AroundAxis pass = passes[i];
      Threading threading = by_rule(pass);
      // The first pass reads the most, so the variant and its tunables are about that one.
      if (i == 0 && subgroups) {
        threading.threads = threading.axis_threads =
            planner_->tunable("WORKGROUP_SIZE", threading.threads);
        threading.splits = planner_->tunable("SPLITS", threading.splits);
      } else if (i == 0) {
        threading = tuned(*planner_, pass, threading);
      }
      const bool last = i + 1 == passes.size();
      pass.size = add(pass, threading, last, i == 0 && subgroups);
      if (pass.size == 1) continue;
      threading = by_rule(pass);
      threading.splits = 1;
      add(pass, threading, last, false);
    }
  }

 private:
  [[nodiscard]] bool reads_input() const { return source_.kind == Slot::Kind::input; }

  [[nodiscard]] Int element_bytes() const {
    return reads_input() ? static_cast<Int>(size_of(source_.dtype)) : formula_.partial_bytes;
  }

  [[nodiscard]] Threading by_rule(const AroundAxis& pass) const {
    return threading_by_rule(pass, element_bytes(), formula_.partial_bytes, planner_->device());
  }

  /// Returns how many partial results it leaves along the axis.
  Int add(const AroundAxis& pass, const Threading& threading, bool last, bool subgroups) {
    const Load load = load_of(pass, element_bytes());
    const Int share = std::max<Int>(round_up(ceil_div(pass.size, threading.splits), 4), 4);
    const Int splits = std::max<Int>(ceil_div(pass.size, share), 1);
    const Int blocks = ceil_div(pass.inner, threading.column_threads * load.across);
    const Int jobs = pass.outer * splits * blocks;
    const Int jobs_per_group =
        threading.threads / (threading.column_threads * threading.axis_threads);
    const bool finishes = last && splits == 1;
    const Int per_partial = formula_.partial_bytes / static_cast<Int>(size_of(formula_.scratch));
    const Slot target =
        finishes
            ? planner_->output().as(formula_.output)
            : planner_->scratch(formula_.scratch, pass.outer * splits * pass.inner * per_partial);
    const auto biased = [&](Int along_axis) {
      return formula_.compensated && pass.outer * along_axis * pass.inner >
                                         kHarmlessFactors * planner_->call().outputs[0].size();
    };
    const bool unaligned_across = pass.inner % load.across != 0;
    const bool vec4s_across = load.across == 4 && !unaligned_across;
    const bool reads_vec4s = load.along_axis == 4 || vec4s_across || element_bytes() == 16;
    const bool writes_vec4s = vec4s_across || (!finishes && per_partial == 4);

    Dispatch& dispatch =
        planner_->dispatch("reduce/reduce.wgsl", threading.threads, ceil_div(jobs, jobs_per_group));
    dispatch.uses_subgroups = subgroups;
    dispatch.workgroup_bytes = threading.threads * load.across * formula_.partial_bytes;
    dispatch.parameters = formula_.parameters;
    dispatch.uniforms = formula_.uniforms;
    if (pass.size > 0) dispatch.reads("x", source_, vec4_if(reads_vec4s));
    dispatch.writes("y", target, vec4_if(writes_vec4s))
        .set("FIRST", reads_input() && pass.size > 0)
        .set("LAST", finishes)
        .set("COMPENSATED", biased(pass.size))
        .set("UNBIASED_COMBINE", biased(std::min(splits * threading.axis_threads, pass.size)))
        .set("EMPTY", pass.size == 0)
        .set("ROWS", pass.inner == 1)
        .set("ALONG", load.along_axis)
        .set("UNALIGNED", pass.size % load.along_axis != 0)
        .set("UNALIGNED_ACROSS", unaligned_across)
        .set("ACROSS", load.across)
        .set("SUBGROUPS", subgroups)
        .uniform("size", pass.size)
        .uniform("inner", pass.inner)
        .uniform("column_threads", threading.column_threads)
        .uniform("axis_threads", threading.axis_threads)
        .uniform("jobs_per_group", jobs_per_group)
        .uniform("blocks", blocks)
        .uniform("splits", splits)
        .uniform("share", share)
        .uniform("jobs", jobs);
    source_ = target;
    return splits;
  }

  Planner* planner_;
  Formula formula_;
  Slot source_;
};

Verdict judge_rows(const Call& call, const Capabilities& /*device*/) {
  return passes_of(call)[0].inner == 1 ? Verdict::should()
                                       : Verdict::cannot("the longest reduced axis is not last");
}

Verdict judge_subgroup_rows(const Call& call, const Capabilities& device) {
  if (!device.subgroups) return Verdict::cannot("the device has no subgroups");
  const AroundAxis pass = passes_of(call)[0];
  if (pass.inner > 1) return judge_rows(call, device);
  const Formula formula = formula_of(call);
  if (!formula.has_subgroup_merge) return Verdict::cannot("subgroups have no 64-bit arithmetic");
  const Threading threading = threading_by_rule(pass, static_cast<Int>(size_of(formula.input)),
                                                formula.partial_bytes, device);
  return threading.axis_threads >= kThreadsForSubgroups
             ? Verdict::should()
             : Verdict::could("rows are short enough to share a workgroup");
}

Verdict judge_columns(const Call& call, const Capabilities& /*device*/) {
  return passes_of(call)[0].inner > 1 ? Verdict::should()
                                      : Verdict::cannot("the longest reduced axis is last");
}

}  // namespace

std::vector<Variant> variants() {
  const Tunable threads{.name = "WORKGROUP_SIZE", .values = {64, 128, 256, 512, 1024}};
  const Tunable column_threads{.name = "LANES", .values = {1, 2, 4, 8, 16, 32, 64, 128, 256}};
  const Tunable axis_threads{.name = "MEMBERS",
                             .values = {1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024}};
  const Tunable splits{.name = "SPLITS", .values = {1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024}};
  const auto without_subgroups = [](Planner& planner) { Passes(planner).add_all(false); };
  return {{.name = "subgroup-rows",
           .summary = "a workgroup for each long row, reduced by subgroup operations",
           .tunables = {threads, splits},
           .judge = judge_subgroup_rows,
           .plan = [](Planner& planner) { Passes(planner).add_all(true); }},
          {.name = "rows",
           .summary = "some threads for each row, and as many rows as fit in a workgroup",
           .tunables = {threads, axis_threads, splits},
           .judge = judge_rows,
           .plan = without_subgroups},
          {.name = "columns",
           .summary = "threads side by side across the columns of a leading or middle axis",
           .tunables = {threads, column_threads, axis_threads, splits},
           .judge = judge_columns,
           .plan = without_subgroups}};
}

}  // namespace wgk::reduce
