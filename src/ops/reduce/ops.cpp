#include <algorithm>
#include <array>
#include <cmath>

#include "core/dice.h"
#include "core/text.h"
#include "ops/reduce/reduce.h"

namespace wgk::reduce {
namespace {

constexpr std::array kReductions{
    Reduction{.op = "ReduceProd",
              .identity = "1",
              .combine = "a * b",
              .subgroup_combine = "subgroupMul",
              .start = 1,
              .next_real = [](double total, double value) { return total * value; },
              .next_integer = [](std::uint64_t a, std::uint64_t b) { return a * b; }},
};

std::vector<TensorType> infer(const Call& call) {
  const TensorType& data = call.inputs[0];
  const std::vector<bool> reduced = reduced_axes(call);
  Shape shape;
  for (std::size_t axis = 0; axis < reduced.size(); ++axis) {
    if (!reduced[axis] || call.flag("keepdims"))
      shape.push_back(reduced[axis] ? 1 : data.shape[axis]);
  }
  return {{.dtype = data.dtype, .shape = shape}};
}

// One rounding for each factor, in random directions.
Tolerance rounding(const Call& call, Arrays /*inputs*/) {
  return {.relative = 0x1p-22 * std::sqrt(static_cast<double>(reduced_count(call)))};
}

Sample sample(const Op& op, Dice& dice) {
  const Int rank = dice.one_in(4) ? dice.between(0, kMaxRank) : dice.between(1, 3);
  Sample call;
  call.inputs = {
      {.dtype = dice.pick(op.dtypes), .shape = dice.shape(rank, dice.one_in(5) ? 400'000 : 6000)}};
  std::vector<Int> axes;
  for (Int axis = 0; axis < rank; ++axis) {
    if (dice.one_in(2)) axes.insert(axes.begin(), dice.spelling_of(axis, rank));
  }
  call.attributes = {{"axes", axes},
                     {"keepdims", dice.between(0, 1)},
                     {"noop_with_empty_axes", Int{dice.one_in(4)}}};
  return call;
}

}  // namespace

const Reduction& reduction_of(const Call& call) {
  return *std::ranges::find(kReductions, call.op->name, &Reduction::op);
}

std::vector<bool> reduced_axes(const Call& call) {
  const Shape& shape = call.inputs[0].shape;
  const std::vector<Int>& axes = call.integers("axes");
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
  for (const Reduction& reduction : kReductions) {
    all.push_back(
        {.name = reduction.op,
         .family = "reduce",
         .inputs = {{.name = "data"}, {.name = "axes", .kind = InputKind::attribute}},
         .outputs = {"reduced"},
         .attributes = {{.name = "axes", .kind = AttributeKind::integers, .fallback = Shape{}},
                        {.name = "keepdims", .kind = AttributeKind::flag, .fallback = Int{1}},
                        {.name = "noop_with_empty_axes",
                         .kind = AttributeKind::flag,
                         .fallback = Int{0}}},
         .dtypes = {DType::float32, DType::float16, DType::int32},
         .infer = infer,
         .reference = reference,
         .rounding = rounding,
         .sample = sample,
         .domain =
             [](const Call& call, std::size_t) {
               return Domain{.kind = Domain::Kind::factors, .size = reduced_count(call)};
             },
         .variants = variants()});
  }
  return all;
}

}  // namespace wgk::reduce
