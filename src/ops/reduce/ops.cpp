#include <algorithm>
#include <array>
#include <cmath>

#include "core/dtype.h"
#include "core/magnitudes.h"
#include "core/rng.h"
#include "core/text.h"
#include "ops/reduce/reduce.h"

namespace wgk::reduce {
namespace {

constexpr std::array kReductions{
    Reduction{.op = "ReduceSum"},
    Reduction{.op = "ReduceMean", .after = After::mean},
    Reduction{.op = "ReduceL1", .before = Before::abs},
    Reduction{.op = "ReduceL2", .before = Before::square, .after = After::sqrt},
    Reduction{.op = "ReduceSumSquare", .before = Before::square},
    Reduction{.op = "ReduceLogSum", .after = After::log},
    Reduction{.op = "ReduceLogSumExp", .merge = Merge::log_sum_exp},
    Reduction{.op = "ReduceProd", .merge = Merge::product},
    Reduction{.op = "ReduceMax", .merge = Merge::greatest},
    Reduction{.op = "ReduceMin", .merge = Merge::least},
    Reduction{.op = "ArgMax", .merge = Merge::greatest, .after = After::position},
    Reduction{.op = "ArgMin", .merge = Merge::least, .after = After::position},
};

bool takes_logarithm(const Reduction& reduction) {
  return reduction.after == After::log || reduction.merge == Merge::log_sum_exp;
}

std::vector<DType> dtypes_of(const Reduction& reduction) {
  using enum DType;
  std::vector dtypes{float32, float16};
  if (!takes_logarithm(reduction)) dtypes.insert(dtypes.end(), {int32, int64, uint32, uint64});
  if (reduction.picks()) dtypes.insert(dtypes.end(), {int8, uint8});
  if (reduction.locates()) dtypes.insert(dtypes.end(), {int16, uint16});
  if (reduction.picks() && !reduction.locates()) dtypes.push_back(boolean);
  return dtypes;
}

std::vector<TensorType> infer(const Call& call) {
  const TensorType& data = call.inputs[0];
  const std::vector<bool> reduced = reduced_axes(call);
  Shape shape;
  for (std::size_t axis = 0; axis < reduced.size(); ++axis) {
    if (!reduced[axis] || call.flag("keepdims"))
      shape.push_back(reduced[axis] ? 1 : data.shape[axis]);
  }
  if (!reduction_of(call).locates()) return {{.dtype = data.dtype, .shape = shape}};
  if (data.size() == 0 && count(shape) > 0) {
    refuse("data {} is empty on axis {}; expected at least one element to choose from", data.shape,
           call.integer("axis"));
  }
  return {{.dtype = DType::int64, .shape = shape}};
}

// One rounding for each element, in random directions.
Tolerance rounding(const Call& call, Arrays inputs) {
  const Reduction& reduction = reduction_of(call);
  const auto terms = static_cast<double>(reduced_count(call));
  const double relative = 0x1p-22 * std::sqrt(terms);
  // A logarithm makes a relative error absolute, and WGSL allows it 2^-21 more near 1.
  if (takes_logarithm(reduction)) return {.absolute = relative + 0x1p-20};
  if (reduction.merge == Merge::product || reduction.before != Before::nothing) {
    return {.relative = relative};
  }
  // Signs may cancel, so the error follows the terms rather than their sum.
  const double each = 0x1p-23 * largest_finite(*inputs[0]);
  return {.absolute = reduction.after == After::mean ? each : each * terms, .relative = relative};
}

Distribution distribution(const Call& call, std::size_t /*input*/) {
  using enum Distribution::Kind;
  const Reduction& reduction = reduction_of(call);
  if (reduction.merge == Merge::product) return {.kind = factors, .size = reduced_count(call)};
  // Large enough for exp to overflow.
  if (reduction.merge == Merge::log_sum_exp) return {.kind = numbers, .size = 100};
  if (reduction.after == After::log) return {.kind = positive};
  // Small integers make ties, and large ones carries.
  return {.kind = is_float(call.inputs[0].dtype) || reduction.locates() ? numbers : bits};
}

Sample sample(const Op& op, Rng& rng) {
  const bool one_axis = op.attribute("axis") != nullptr;
  const Int rank = rng.one_in(4) ? rng.between(one_axis ? 1 : 0, kMaxRank) : rng.between(1, 3);
  Sample call;
  call.inputs = {
      {.dtype = rng.pick(op.dtypes), .shape = rng.shape(rank, rng.one_in(5) ? 400'000 : 6000)}};
  call.attributes["keepdims"] = rng.between(0, 1);
  if (one_axis) {
    const Int axis = rng.between(0, rank - 1);
    Int& size = call.inputs[0].shape[static_cast<std::size_t>(axis)];
    size = std::max<Int>(size, 1);
    call.attributes["axis"] = rng.spelling_of(axis, rank);
    call.attributes["select_last_index"] = rng.between(0, 1);
    return call;
  }
  std::vector<Int> axes;
  for (Int axis = 0; axis < rank; ++axis) {
    if (rng.one_in(2)) axes.insert(axes.begin(), rng.spelling_of(axis, rank));
  }
  call.attributes["axes"] = axes;
  call.attributes["noop_with_empty_axes"] = Int{rng.one_in(4)};
  return call;
}

AttributeSpec flag(std::string_view name, Int fallback) {
  return {.name = name, .kind = AttributeKind::flag, .fallback = fallback};
}

Op op_for(const Reduction& reduction) {
  Op op{.name = reduction.op,
        .family = "reduce",
        .inputs = {{.name = "data"}},
        .outputs = {"reduced"},
        .dtypes = dtypes_of(reduction),
        .infer = infer,
        .reference = reference,
        .rounding = reduction.picks() ? nullptr : rounding,
        .sample = sample,
        .distribution = distribution,
        .variants = variants()};
  if (reduction.locates()) {
    op.attributes = {
        {.name = "axis", .fallback = Int{0}}, flag("keepdims", 1), flag("select_last_index", 0)};
  } else {
    op.inputs.push_back({.name = "axes", .kind = InputKind::attribute});
    op.attributes = {{.name = "axes", .kind = AttributeKind::integers, .fallback = Shape{}},
                     flag("keepdims", 1),
                     flag("noop_with_empty_axes", 0)};
  }
  return op;
}

}  // namespace

const Reduction& reduction_of(const Call& call) {
  return *std::ranges::find(kReductions, call.op->name, &Reduction::op);
}

std::vector<bool> reduced_axes(const Call& call) {
  const Shape& shape = call.inputs[0].shape;
  const Shape axes = call.has("axis") ? Shape{call.integer("axis")} : call.integers("axes");
  std::vector<bool> reduced(shape.size(), axes.empty() && !call.flag("noop_with_empty_axes"));
  for (const Int given : axes) {
    const std::size_t axis = normalize_axis(given, shape);
    if (reduced[axis]) refuse("axes {} name axis {} twice; expected each once", axes, axis);
    reduced[axis] = true;
  }
  return reduced;
}

Int reduced_count(const Call& call) {
  return call.inputs[0].size() / std::max<Int>(call.outputs[0].size(), 1);
}

std::vector<Op> ops() {
  std::vector<Op> all;
  all.reserve(kReductions.size());
  for (const Reduction& reduction : kReductions) all.push_back(op_for(reduction));
  return all;
}

}  // namespace wgk::reduce
