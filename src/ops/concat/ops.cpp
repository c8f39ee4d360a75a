#include <algorithm>

#include "core/dtype.h"
#include "core/rng.h"
#include "core/text.h"
#include "ops/concat/concat.h"

namespace wgk::concat {
namespace {

std::size_t axis_of(const Call& call) {
  return normalize_axis(call.integer("axis"), call.inputs[0].shape);
}

std::vector<TensorType> infer(const Call& call) {
  const std::size_t axis = axis_of(call);
  TensorType result = call.inputs[0];
  for (std::size_t i = 1; i < call.inputs.size(); ++i) {
    expect_same_dtype(call, 0, i);
    const Shape& shape = call.inputs[i].shape;
    Shape expected = call.inputs[0].shape;
    if (shape.size() == expected.size()) expected[axis] = shape[axis];
    if (shape != expected) {
      refuse("input 0 is {} and input {} is {}; they may differ only on axis {}",
             call.inputs[0].shape, i, shape, axis);
    }
    result.shape[axis] += shape[axis];
    check_shape(result.shape);
  }
  return {result};
}

void reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const auto rows = static_cast<std::size_t>(around_axis(outputs[0].shape(), axis_of(call)).outer);
  auto out = outputs[0].bytes().begin();
  for (std::size_t row = 0; row < rows; ++row) {
    for (const Array* input : inputs) {
      const std::size_t width = input->bytes().size() / rows;
      out = std::ranges::copy(input->bytes().subspan(row * width, width), out).out;
    }
  }
}

Sample sample(const Op& op, Rng& rng) {
  const Int rank = rng.one_in(4) ? rng.between(1, kMaxRank) : rng.between(1, 3);
  const Int axis = rng.between(0, rank - 1);
  TensorType type{.dtype = rng.pick(op.dtypes), .shape = rng.shape(rank, 600)};
  const Int multiple = rng.pick<Int>({1, 1, 16});
  Sample call{.attributes = {{"axis", rng.spelling_of(axis, rank)}}};
  for (Int left = rng.one_in(8) ? rng.between(5, 20) : rng.between(1, 4); left > 0; --left) {
    type.shape[static_cast<std::size_t>(axis)] = rng.size(64 / multiple) * multiple;
    call.inputs.push_back(type);
  }
  return call;
}

}  // namespace

std::vector<Int> row_bytes(const Call& call) {
  const Int rows = around_axis(call.outputs[0].shape, axis_of(call)).outer;
  std::vector<Int> widths;
  widths.reserve(call.inputs.size());
  for (const TensorType& input : call.inputs) widths.push_back(input.bytes() / rows);
  return widths;
}

std::vector<Op> ops() {
  return {{.name = "Concat",
           .family = "concat",
           .inputs = {{.name = "inputs", .kind = InputKind::variadic}},
           .outputs = {"concat_result"},
           .attributes = {{.name = "axis", .required = true}},
           .dtypes = all_dtypes(),
           .infer = infer,
           .reference = reference,
           .sample = sample,
           .variants = variants()}};
}

}  // namespace wgk::concat
