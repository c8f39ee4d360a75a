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
/// What a thread reads to pay for its start and its part in the fold.
constexpr Int kBytesPerThread = 192;
/// A larger workgroup folds more slowly, so it is used only where threads would read more.
constexpr Int kThreads = 256;
/// The bias of multiplying this many factors plainly stays within ReduceProd's error bound.
constexpr Int kHarmlessFactors = 512;
/// Ragged lines of small elements are read in quads, if they are this many and this long. Others
/// would gain too little for the pipelines that it takes.
constexpr Int kLeastForRaggedQuads = 64;
/// Below this a team's fold has too few rounds for subgroups to save any.
constexpr Int kMembersForSubgroups = 256;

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

/// How one pass is shared out. A team of lanes x members threads reduces `lanes` columns, or
/// quads of columns, over one split of the axis.
struct Teams {
  Int threads = 0;
  Int lanes = 1;
  Int members = 1;
  Int splits = 1;
};

/// What one load covers.
struct Load {
  Int along_axis = 1;
  Int across = 1;
};

Load load_of(const AroundAxis& pass, Int element_bytes) {
  if (element_bytes > 4) return {};
  const Int line = pass.inner == 1 ? pass.size : pass.inner;
  const Int lines = pass.outer * pass.size * pass.inner / std::max<Int>(line, 1);
  // Ragged rows are read in the quads that they overlap, all of which must be whole.
  const bool ragged_quads = element_bytes < 4 && std::min(line, lines) >= kLeastForRaggedQuads &&
                            (pass.inner > 1 || line * lines % 4 == 0);
  const Int width = line % 4 == 0 || ragged_quads ? 4 : 1;
  return pass.inner == 1 ? Load{.along_axis = width} : Load{.across = width};
}

Teams teams_by_rule(const AroundAxis& pass, Int element_bytes, Int partial_bytes,
                    const Capabilities& device) {
  const Load load = load_of(pass, element_bytes);
  const Int columns = ceil_div(pass.inner, load.across);
  const Int loads = pass.size / load.along_axis;
  const Int load_bytes = load.along_axis * load.across * element_bytes;
  const Int cores = device.cores();
  const Int most_threads = floor_pow2(std::min<Int>(
      {device.limits.workgroup_size, device.limits.workgroup_bytes / (load.across * partial_bytes),
       (pass.inner > 1 ? 4 : 2) * kThreads}));
  const auto jobs = [&](Int lanes) { return pass.outer * ceil_div(columns, lanes); };

  // Narrower teams make more of them, down to two memory sectors wide. Past that, split the axis.
  Teams teams;
  const Int widest = std::min<Int>(columns, 32);
  const auto lanes_from = [&](Int narrowest) {
    return std::clamp(floor_pow2(pass.outer * columns / cores), std::min(widest, narrowest),
                      widest);
  };
  teams.lanes = lanes_from(std::min<Int>(ceil_div(64, load_bytes), 16));
  if (jobs(teams.lanes) * 2 <= cores) {
    // Little data comes from the cache, where wasting part of a sector costs less than waiting.
    teams.lanes = lanes_from(load.across == 4 ? 2 : (jobs(8) * 4 > cores ? 8 : 4));
    const Int line_bytes = std::max<Int>(teams.lanes * load_bytes, pass.inner > 1 ? 48 : 0);
    if (loads * line_bytes > kBytesWorthASplit) {
      teams.lanes = widest;
      teams.splits = std::max<Int>(4 * cores / jobs(widest), 1);
    }
  }

  const Int share = ceil_div(loads, teams.splits);
  // A thread that loads single words has half as many bytes in flight.
  const Int filling = cores * kThreadsToFill * (load_bytes > 4 ? 1 : 2);
  const Int to_fill = floor_pow2(filling / (jobs(teams.lanes) * teams.splits * teams.lanes));
  const Int to_merge_reads = std::min<Int>(ceil_pow2(128 / (teams.lanes * load_bytes)), 8);
  // Down columns, a narrow load costs as much as a wide one.
  const Int by_work = floor_pow2(share * (pass.inner > 1 ? 16 : load_bytes) / kBytesPerThread);
  const Int usual = floor_pow2(kThreads / teams.lanes);
  const Int most =
      by_work > usual && to_fill > usual ? floor_pow2(most_threads / teams.lanes) : usual;
  teams.members = std::min({std::max({to_fill, to_merge_reads, by_work}), ceil_pow2(share), most});
  teams.threads = std::max(ceil_pow2(teams.members * teams.lanes), kThreads);
  return teams;
}

Teams tuned(Planner& planner, const AroundAxis& pass, Teams teams) {
  teams.threads = planner.tunable("WORKGROUP_SIZE", teams.threads);
  if (pass.inner > 1) teams.lanes = planner.tunable("LANES", teams.lanes);
  require(teams.lanes <= teams.threads, "LANES exceeds WORKGROUP_SIZE");
  teams.members = planner.tunable("MEMBERS", std::min(teams.members, teams.threads / teams.lanes));
  require(teams.lanes * teams.members <= teams.threads, "a team exceeds WORKGROUP_SIZE");
  teams.splits = planner.tunable("SPLITS", teams.splits);
  return teams;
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
      Teams teams = by_rule(pass);
      // The first pass reads the most, so the variant and its tunables are about that one.
      if (i == 0 && subgroups) {
        teams.threads = teams.members = planner_->tunable("WORKGROUP_SIZE", teams.threads);
        teams.splits = planner_->tunable("SPLITS", teams.splits);
      } else if (i == 0) {
        teams = tuned(*planner_, pass, teams);
      }
      const bool last = i + 1 == passes.size();
      pass.size = add(pass, teams, last, i == 0 && subgroups);
      if (pass.size == 1) continue;
      teams = by_rule(pass);
      teams.splits = 1;
      add(pass, teams, last, false);
    }
  }

 private:
  [[nodiscard]] bool reads_input() const { return source_.kind == Slot::Kind::input; }

  [[nodiscard]] Int element_bytes() const {
    return reads_input() ? static_cast<Int>(size_of(source_.dtype)) : formula_.partial_bytes;
  }

  [[nodiscard]] Teams by_rule(const AroundAxis& pass) const {
    return teams_by_rule(pass, element_bytes(), formula_.partial_bytes, planner_->device());
  }

  /// Returns how many partial results it leaves along the axis.
  Int add(const AroundAxis& pass, const Teams& teams, bool last, bool subgroups) {
    const Load load = load_of(pass, element_bytes());
    const Int share = std::max<Int>(round_up(ceil_div(pass.size, teams.splits), 4), 4);
    const Int splits = std::max<Int>(ceil_div(pass.size, share), 1);
    const Int blocks = ceil_div(pass.inner, teams.lanes * load.across);
    const Int jobs = pass.outer * splits * blocks;
    const Int teams_per_group = teams.threads / (teams.lanes * teams.members);
    const bool finishes = last && splits == 1;
    const Int cells = formula_.partial_bytes / static_cast<Int>(size_of(formula_.scratch));
    const Slot target =
        finishes ? planner_->output().as(formula_.output)
                 : planner_->scratch(formula_.scratch, pass.outer * splits * pass.inner * cells);
    const auto biased = [&](Int along_axis) {
      return formula_.drifts && pass.outer * along_axis * pass.inner >
                                    kHarmlessFactors * planner_->call().outputs[0].size();
    };
    const bool ragged_across = pass.inner % load.across != 0;
    const bool quads_across = load.across == 4 && !ragged_across;
    const bool reads_quads = load.along_axis == 4 || quads_across || element_bytes() == 16;
    const bool writes_quads = quads_across || (!finishes && cells == 4);

    Dispatch& dispatch =
        planner_->dispatch("reduce/reduce.wgsl", teams.threads, ceil_div(jobs, teams_per_group));
    dispatch.uses_subgroups = subgroups;
    dispatch.workgroup_bytes = teams.threads * load.across * formula_.partial_bytes;
    dispatch.parameters = formula_.parameters;
    dispatch.uniforms = formula_.uniforms;
    if (pass.size > 0) dispatch.reads("x", source_, vec4_if(reads_quads));
    dispatch.writes("y", target, vec4_if(writes_quads))
        .set("FIRST", reads_input() && pass.size > 0)
        .set("LAST", finishes)
        .set("DRIFTS", biased(pass.size))
        .set("UNBIASED_FOLD", biased(std::min(splits * teams.members, pass.size)))
        .set("EMPTY", pass.size == 0)
        .set("ROWS", pass.inner == 1)
        .set("ALONG", load.along_axis)
        .set("RAGGED", pass.size % load.along_axis != 0)
        .set("RAGGED_ACROSS", ragged_across)
        .set("ACROSS", load.across)
        .set("SUBGROUPS", subgroups)
        .uniform("size", pass.size)
        .uniform("inner", pass.inner)
        .uniform("lanes", teams.lanes)
        .uniform("members", teams.members)
        .uniform("teams", teams_per_group)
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
  const Teams teams =
      teams_by_rule(pass, static_cast<Int>(size_of(formula.input)), formula.partial_bytes, device);
  return teams.members >= kMembersForSubgroups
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
  const Tunable lanes{.name = "LANES", .values = {1, 2, 4, 8, 16, 32, 64, 128, 256}};
  const Tunable members{.name = "MEMBERS", .values = {1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024}};
  const Tunable splits{.name = "SPLITS", .values = {1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024}};
  const auto with_teams = [](Planner& planner) { Passes(planner).add_all(false); };
  return {{.name = "subgroup-rows",
           .summary = "a workgroup for each long row, folded by subgroup operations",
           .tunables = {threads, splits},
           .judge = judge_subgroup_rows,
           .plan = [](Planner& planner) { Passes(planner).add_all(true); }},
          {.name = "rows",
           .summary = "a team of threads for each row, and as many teams as fit in a workgroup",
           .tunables = {threads, members, splits},
           .judge = judge_rows,
           .plan = with_teams},
          {.name = "columns",
           .summary = "threads side by side across the columns of a leading or middle axis",
           .tunables = {threads, lanes, members, splits},
           .judge = judge_columns,
           .plan = with_teams}};
}

}  // namespace wgk::reduce
