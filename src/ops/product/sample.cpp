#include <algorithm>

#include "core/dice.h"
#include "ops/product/product.h"

namespace wgk::product {
namespace {

/// Two matrices, with a random value for each attribute that the op has.
Sample sample_matrices(const Op& op, Dice& dice) {
  Sample sample;
  for (const AttributeSpec& spec : op.attributes) {
    sample.attributes[std::string(spec.name)] =
        spec.kind == AttributeKind::real ? Attribute(dice.pick<double>({1, 1, 0.5, -2, 0.375, 0}))
                                         : Attribute(dice.between(0, 1));
  }
  const auto matrix = [&](std::string_view flag, Int rows, Int columns) {
    const auto found = sample.attributes.find(flag);
    const bool swapped = found != sample.attributes.end() && std::get<Int>(found->second) != 0;
    return swapped ? Shape{columns, rows} : Shape{rows, columns};
  };
  const DType dtype = dice.pick(op.dtypes);
  const Int m = dice.size(200);
  const Int n = dice.size(200);
  const Int k = dice.size(m * n < 400 ? 3000 : 150);
  sample.inputs = {{.dtype = dtype, .shape = matrix("transA", m, k)},
                   {.dtype = dtype, .shape = matrix("transB", k, n)}};
  return sample;
}

}  // namespace

Sample sample_gemm(const Op& op, Dice& dice) {
  Sample sample = sample_matrices(op, dice);
  const Int m = sample.inputs[0].shape[std::get<Int>(sample.attributes["transA"]) != 0 ? 1 : 0];
  const Int n = sample.inputs[1].shape[std::get<Int>(sample.attributes["transB"]) != 0 ? 0 : 1];
  if (!dice.one_in(4)) {
    sample.inputs.push_back({.dtype = sample.inputs[0].dtype,
                             .shape = dice.pick<Shape>({{}, {1}, {n}, {1, n}, {m, 1}, {m, n}})});
  }
  return sample;
}

Sample sample_matmul(const Op& op, Dice& dice) {
  Sample sample = sample_matrices(op, dice);
  const Shape batch = dice.shape(dice.one_in(6) ? dice.between(3, 6) : dice.between(0, 2), 8);
  for (std::size_t input = 0; input < 2; ++input) {
    Shape& shape = sample.inputs[input].shape;
    if (dice.one_in(8)) {
      const auto flag = sample.attributes.find(input == 0 ? "transA" : "transB");
      const bool swapped = flag != sample.attributes.end() && std::get<Int>(flag->second) != 0;
      shape = {shape[(input == 0) == swapped ? 0 : 1]};
      continue;
    }
    const Int rank = dice.one_in(3) ? dice.between(0, std::ssize(batch)) : std::ssize(batch);
    for (auto size = batch.rbegin(); size != batch.rbegin() + rank; ++size) {
      shape.insert(shape.begin(), dice.one_in(4) ? 1 : *size);
    }
  }
  return sample;
}

}  // namespace wgk::product
