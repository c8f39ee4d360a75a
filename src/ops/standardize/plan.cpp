#include <algorithm>
#include <optional>

#include "ops/compose.h"
#include "ops/elementwise/fusion.h"
#include "ops/standardize/standardize.h"
#include "shader/lib/remap.h"

namespace wgk::standardize {
namespace {

constexpr Int kThreads = 256;
/// Loads that a thread starts at once, as in moments.wgsl.
constexpr Int kLoads = 4;
constexpr Int kMostLoads = 1024;
constexpr Int kGroupsPerCore = 8;
/// Neighbouring loads that fill two cache lines of float32.
constexpr Int kMostAcross = 16;
/// A group's elements that lie in shorter runs than this are read as columns of wider rows.
constexpr Int kLongRun = 1024;
/// One workgroup normalises a row of this length in less time than two more dispatches take.
constexpr Int kShortRow = 4096;
/// With more, finding each element's scale in such a row costs more than those dispatches.
constexpr Int kManyElements = Int{1} << 21;

/// The moments of parts of each group, as [batch, outer, groups, inner] vec4s.
struct Partials {
  Slot slot;
  Int outer = 1;
  Int inner = 1;
};

/// Sees X as matrices, and takes the moments of splits of their columns.
Partials add_moments(Planner& planner, const Standardization& s, const Slot& x) {
  const Int runs = s.groups() == 1 ? 1 : s.rows;
  const Int run = s.rows / runs * s.group * s.inner;
  const bool along_runs = runs == 1 || run >= kLongRun;
  const Int lanes = (along_runs ? run : s.channels * s.inner) % 4 == 0 ? 4 : 1;
  const Int columns = along_runs ? 1 : s.channels * s.inner / lanes;
  const Int rows = along_runs ? run / lanes : s.rows;
  const Int matrices = x.size() / (rows * columns * lanes);
  const Int across = std::min(ceil_pow2(columns), kMostAcross);
  const Int down = std::min(kThreads / across, ceil_pow2(rows / kLoads));
  const Int strips = matrices * ceil_div(columns, across);
  const Int to_fill =
      planner.device().cores() * kGroupsPerCore * kThreads / (strips * across * down);
  const Int loads = ceil_div(rows, down * std::max<Int>(to_fill, 1));
  const Int share = down * std::clamp(round_up(loads, kLoads), 2 * kLoads, kMostLoads);
  const Int splits = ceil_div(rows, share);
  const Int width = along_runs ? 1 : columns * lanes;
  const Slot partials = planner.scratch(DType::float32, 4 * matrices * splits * width);
  Dispatch& dispatch = planner.dispatch("standardize/moments.wgsl", kThreads,
                                        ceil_div(strips * splits, kThreads / (across * down)));
  dispatch.workgroup_bytes = kThreads * 48;
  dispatch.reads("x", x, lanes == 4 ? Access::vec4 : Access::scattered)
      .writes("partials", partials, Access::vec4)
      .set("LANES", lanes)
      .set("JOINS_LANES", along_runs)
      .uniform("rows", rows)
      .uniform("columns", columns)
      .uniform("across", across)
      .uniform("down", down)
      .uniform("strips", ceil_div(columns, across))
      .uniform("matrices", matrices)
      .uniform("share", share)
      .uniform("splits", splits);
  return along_runs ? Partials{partials, runs, splits} : Partials{partials, splits, run};
}

/// Gives each channel of each batch its group's mean and variance.
void add_merge(Planner& planner, const Standardization& s, const Partials& partials,
               const Slot& mean, const Slot& variance) {
  const Int parts = partials.outer * partials.inner;
  const Int members = std::min(ceil_pow2(std::max(parts, s.group)), kThreads);
  require_short_loops(planner, (parts + s.group) / members);
  Dispatch& dispatch = planner.dispatch("standardize/merge.wgsl", kThreads,
                                        ceil_div(s.batch * s.groups(), kThreads / members));
  dispatch.workgroup_bytes = kThreads * 12;
  dispatch.reads("partials", partials.slot, Access::vec4)
      .writes("mean", mean)
      .writes("variance", variance)
      .uniform("members", members)
      .uniform("statistics", s.batch * s.groups())
      .uniform("groups", s.groups())
      .uniform("group", s.group)
      .uniform("outer", partials.outer)
      .uniform("inner", partials.inner);
}

void add_apply(Planner& planner, const Standardization& s, const Slot& x, const Slot& mean,
               const Slot& variance, const Slot& y) {
  const bool along_channels = s.inner == 1 && s.channels % 4 == 0;
  const Access access = along_channels ? Access::vec4 : Access::scattered;
  std::vector<Slot> affine;
  for (std::size_t i = 1; s.affine && i <= 2; ++i) {
    affine.push_back(planner.input(i));
    if (!s.scales_groups) continue;
    const ShapedSlot column = affine.back().shaped({s.groups(), 1});
    affine.back() = compose(planner, "Expand", {{"shape", Shape{1, s.group}}}, {column})[0].slot;
  }
  Dispatch& dispatch =
      planner.dispatch("standardize/apply.wgsl", kThreads, ceil_div(y.size(), 4 * kThreads));
  dispatch.reads("x", x, Access::vec4)
      .reads("mean", mean, access)
      .reads("variance", variance, access)
      .writes("y", y, Access::vec4)
      .set("AFFINE", s.affine)
      .set("ALONG_CHANNELS", along_channels)
      .set("ALONG_INNER", s.inner % 4 == 0)
      .set("TWO_CHANNELS", s.inner % 4 != 0 && s.inner > 2)
      .uniform("batch_size", y.size() / s.batch)
      .uniform("channels", s.channels)
      .uniform("inner", s.inner)
      .uniform_real("epsilon", planner.call().real("epsilon"));
  if (s.affine) dispatch.reads("scale", affine[0], access).reads("bias", affine[1], access);
  elementwise::set_activation(dispatch, s.activation);
}

/// The output `index` is input 2 + `index`, moved toward `current`.
void add_running(Planner& planner, std::size_t index, const Slot& current) {
  const Slot y = planner.output(index);
  const double momentum = planner.call().real("momentum");
  const auto number = [&](double value) {
    return compose(planner, "ConstantOfShape", {{"input", Shape{}}, {"value", value}}, {})[0];
  };
  const std::string links = "Cast(0, to=float32) Mul(4, 2) Mul(1, 3) Add(5, 6) Cast(7, to=";
  compose(planner, "Elementwise", {{"links", links + std::string(name_of(y.dtype)) + ")"}},
          {planner.input(2 + index).shaped({y.size()}), current.shaped({y.size()}),
           number(momentum), number(1 - momentum)},
          {y});
}

Slot add_skip(Planner& planner, const Standardization& s) {
  const Call& call = planner.call();
  std::vector<std::optional<ShapedSlot>> terms{planner.shaped_input(0),
                                               planner.input(3).shaped(s.skip)};
  if (call.inputs.size() > 4) {
    Shape shape(call.flag("channels_last") ? 1 : s.skip.size() - 1, 1);
    shape[0] = s.channels;
    terms.emplace_back(planner.input(4).shaped(shape));
  }
  std::vector<Slot> sum;
  if (call.outputs.size() > 1) sum.push_back(planner.output(1));
  return compose(planner, "Sum", {}, terms, sum)[0].slot;
}

void plan_moments(Planner& planner) {
  const Standardization s = describe(planner.call());
  if (s.given) {
    add_apply(planner, s, planner.input(0), planner.input(3), planner.input(4), planner.output());
    return;
  }
  ShapedSlot x = planner.shaped_input(0);
  if (!s.skip.empty()) x.slot = add_skip(planner, s);
  if (!s.order.empty()) x = compose(planner, "Transpose", {{"perm", s.order}}, {x})[0];
  const Slot y = s.order.empty() ? planner.output() : planner.scratch(x.slot.dtype, x.slot.size());
  const Slot mean = planner.scratch(DType::float32, s.batch * s.channels);
  const Slot variance = planner.scratch(DType::float32, s.batch * s.channels);
  add_merge(planner, s, add_moments(planner, s, x.slot), mean, variance);
  add_apply(planner, s, x.slot, mean, variance, y);
  for (std::size_t i = 1; s.skip.empty() && i < planner.call().outputs.size(); ++i) {
    add_running(planner, i, i == 1 ? mean : variance);
  }
  if (s.order.empty()) return;
  Shape back(s.order.size());
  for (std::size_t i = 0; i < back.size(); ++i) back[std::size_t(s.order[i])] = Int(i);
  compose(planner, "Transpose", {{"perm", back}}, {y.shaped(x.shape)}, {planner.output()});
}

Verdict judge_rows(const Call& call, const Capabilities& /*device*/) {
  const Standardization s = describe(call);
  if (call.inputs[1].dtype != call.inputs[0].dtype) return Verdict::cannot("the dtypes differ");
  const Int longest = call.inputs[0].size() > kManyElements ? kLongRun : kShortRow;
  return s.group * s.inner <= longest ? Verdict::should() : Verdict::could("rows are long");
}

void plan_rows(Planner& planner) {
  const Standardization s = describe(planner.call());
  const Shape affine{s.groups(), s.scales_groups ? 1 : s.group, 1};
  compose(planner, "LayerNormalization",
          {{"axis", Int{2}}, {"epsilon", planner.call().real("epsilon")}},
          {planner.input(0).shaped({s.batch, s.groups(), s.group, s.inner}),
           planner.input(1).shaped(affine), planner.input(2).shaped(affine)},
          {planner.output()});
}

}  // namespace

Variant rows_variant() {
  return {.name = "rows",
          .summary = "a LayerNormalization with a row for each group",
          .judge = judge_rows,
          .plan = plan_rows};
}

Variant moments_variant() {
  return {.name = "moments",
          .summary = "takes the moments of splits, merges them, and applies them",
          .plan = plan_moments};
}

}  // namespace wgk::standardize
