// QAttention: Microsoft's Attention, with MatMulIntegerToFloat for its projection.

#include <algorithm>
#include <cmath>

#include "ops/attention/padding.h"
#include "ops/attention/projecting.h"
#include "ops/compose.h"

namespace wgk::attention {
namespace {

Sample sample_quantized(const Op& op, Rng& rng) {
  using enum DType;
  Sizes sizes = sample_sizes(rng);
  sizes.heads = rng.between(1, 3);
  const Int earlier = rng.one_in(3) ? rng.size(50) : -1;
  sizes.keys = std::max<Int>(earlier, 0) + sizes.queries;
  const Int columns = 3 * sizes.heads * sizes.features;
  const Int hidden = rng.pick<Int>({16, 5});
  const DType x = rng.one_in(4) ? rng.pick(op.dtypes) : op.dtypes[0];
  const DType w = rng.one_in(2) ? int8 : uint8;
  const DType real = rng.one_in(4) ? float16 : float32;
  const Shape each = rng.one_in(2) ? Shape{columns} : Shape{};
  Sample call{.attributes = sample_padded_attributes(rng, sizes),
              .inputs = {{x, {sizes.batches, sizes.queries, hidden}},
                         {w, {hidden, columns}},
                         {real, {columns}},
                         {real},
                         {real, each}}};
  if (earlier >= 0) call.attributes.emplace(kOutputCount, Int{2});
  add_input(call, rng.one_in(2), sample_padding(rng, sizes));
  add_input(call, !rng.one_in(4), {x});
  add_input(call, !rng.one_in(4), {w, each});
  add_input(call, earlier >= 0, {real, {2, sizes.batches, sizes.heads, earlier, sizes.features}});
  return call;
}

Distribution quantized_distribution(const Call& call, std::size_t input) {
  const DType dtype = call.inputs[input].dtype;
  if (size_of(dtype) == 1) return {};
  if (!input_name(call, input).ends_with("scale")) return projecting_distribution(call, input);
  // So that the projection's results are near 1.
  const double size = std::pow(static_cast<double>(call.inputs[0].shape[2] + 1), -0.25) / 128;
  return {.finite = true, .element = [size](Int, double draw) { return size * (draw + 0.5); }};
}

}  // namespace

void check_quantized_projection(const Call& call) {
  const auto& [dtype, weights] = call.inputs[1];
  const DType real = call.inputs[2].dtype;
  if ((dtype != DType::int8 && dtype != DType::uint8) ||
      (real != DType::float32 && real != DType::float16)) {
    refuse("weight is {} and bias is {}; expected int8 or uint8, and float32 or float16", dtype,
           real);
  }
  expect_type(call, "weight", {dtype, {call.inputs[0].shape[2], weights[1]}});
  const auto expect = [&](std::string_view name, DType expected, const Shape& several) {
    const TensorType* type = type_named(call, name);
    if (type != nullptr)
      expect_type(call, name, {expected, type->size() == 1 ? type->shape : several});
  };
  expect("input_scale", real, {});
  expect("input_zero_point", call.inputs[0].dtype, {});
  expect("weight_scale", real, {weights[1]});
  expect("weight_zero_point", dtype, {weights[1]});
}

Slot add_quantized_projection(Planner& planner) {
  std::vector<std::optional<ShapedSlot>> operands;
  for (const std::string_view name : {"input", "weight", "input_scale", "weight_scale",
                                      "input_zero_point", "weight_zero_point", "bias"}) {
    const std::optional<std::size_t> input = planner.call().input_named(name);
    operands.push_back(input ? std::optional(planner.shaped_input(*input)) : std::nullopt);
  }
  return compose(planner, "MatMulIntegerToFloat", {}, operands)[0].slot;
}

Array dequantized(const Call& call, Arrays inputs, std::size_t input) {
  const Array& codes = *inputs[input];
  const Array& scales = *inputs[3 + input];
  const Array* zero_points =
      array_named(call, inputs, text("{}_zero_point", input_name(call, input)));
  Array values({DType::float64, codes.shape()});
  for (Int i = 0; i < codes.size(); ++i) {
    const double zero = zero_points != nullptr ? zero_points->real(i % zero_points->size()) : 0;
    values.set_real(i, (codes.real(i) - zero) * scales.real(i % scales.size()));
  }
  return values;
}

Op quantized_op() {
  constexpr InputKind kOptional = InputKind::optional;
  Op op = projecting_op();
  op.name = "QAttention";
  op.inputs = {{"input"},
               {"weight"},
               {"bias"},
               {"input_scale"},
               {"weight_scale"},
               {"mask_index", kOptional},
               {"input_zero_point", kOptional},
               {"weight_zero_point", kOptional},
               {"past", kOptional}};
  std::erase_if(op.attributes, [](const AttributeSpec& spec) {
    return spec.kind == AttributeKind::integers || spec.name == "rotary_embedding_dim";
  });
  op.dtypes = {DType::uint8, DType::int8};
  op.sample = sample_quantized;
  op.distribution = quantized_distribution;
  return op;
}

}  // namespace wgk::attention
