#include <cmath>
#include <map>
#include <tuple>

#include "core/dtype.h"
#include "core/magnitudes.h"
#include "core/rng.h"
#include "ops/elementwise/fusion.h"
#include "ops/integer/linear.h"
#include "ops/integer/product.h"
#include "ops/named_inputs.h"

namespace wgk::integer {
namespace {

using enum DType;
using Named = std::map<std::string_view, TensorType>;

/// The operator's inputs from among `types`, less some of the optional ones.
Sample with_inputs(const Op& op, Rng& rng, Attributes attributes, const Named& types) {
  Sample call{.attributes = std::move(attributes)};
  for (std::size_t i = 0; i < op.inputs.size(); ++i) {
    if (op.inputs[i].kind == InputKind::optional && rng.one_in(4)) {
      call.left_out.push_back(static_cast<Int>(i));
    } else {
      call.inputs.push_back(types.at(op.inputs[i].name));
    }
  }
  return call;
}

DType sample_byte(Rng& rng) { return rng.one_in(2) ? int8 : uint8; }

}  // namespace

Sample sample_linear(const Op& op, Rng& rng) {
  const bool quantizes = op.name == "QuantizeLinear";
  const TensorType x{rng.pick(op.dtypes), rng.shape(rng.between(0, 4), 3000)};
  Attributes attributes;
  Shape scale;
  if (x.rank() > 0 && !rng.one_in(3)) {
    const Int axis = rng.between(0, x.rank() - 1);
    attributes["axis"] = rng.spelling_of(axis, x.rank());
    scale = {x.shape[static_cast<std::size_t>(axis)]};
    if (rng.one_in(2)) {
      const Int block = rng.pick<Int>({2, 4, 3, 16, 32, 1});
      attributes["block_size"] = block;
      scale = x.shape;
      scale[static_cast<std::size_t>(axis)] =
          ceil_div(scale[static_cast<std::size_t>(axis)], block);
    }
  }
  const auto real = rng.pick<DType>({float32, float32, float16, float32, bfloat16});
  if (!quantizes) {
    if (rng.one_in(8)) attributes["output_dtype"] = rng.one_in(2) ? "float16" : "float32";
    // ONNX gives int32 no zero point.
    if (x.dtype == int32) return {.attributes = attributes, .inputs = {x, {real, scale}}};
    return with_inputs(op, rng, attributes,
                       {{"x", x}, {"x_scale", {real, scale}}, {"x_zero_point", {x.dtype, scale}}});
  }
  const auto y =
      rng.pick<DType>({uint8, int8, uint8, int8, uint16, int16, uint4, int4, uint2, int2});
  if (rng.one_in(4)) attributes["output_dtype"] = std::string(name_of(y));
  if (rng.one_in(8)) attributes["precision"] = std::string(name_of(real));
  return with_inputs(op, rng, attributes,
                     {{"x", x},
                      {"y_scale", {x.dtype == int32 ? float32 : x.dtype, scale}},
                      {"y_zero_point", {y, scale}}});
}

Sample sample_dynamic(const Op& /*op*/, Rng& rng) {
  return {.inputs = {{.shape = rng.shape(rng.between(0, 3), rng.one_in(8) ? 100'000 : 3000)}}};
}

Distribution linear_distribution(const Call& call, std::size_t input) {
  if (input == 1) return {.kind = Distribution::Kind::positive, .finite = true};
  if (input == 2 || call.op->name == "DequantizeLinear") return {};
  // Some quotients, but not most, lie outside the result's range.
  return {.kind = Distribution::Kind::numbers, .size = highest(call.outputs[0].dtype) * 3 / 4 + 2};
}

Sample sample_matmul(const Op& op, Rng& rng) {
  const Int m = rng.size(150);
  const Int n = rng.size(150);
  const Int k = rng.size(m * n < 400 ? 2000 : 150);
  const Shape batch = rng.shape(rng.between(0, 2), 4);
  const auto stacked = [&](Shape stack, const Shape& matrix) {
    stack.insert(stack.end(), matrix.begin(), matrix.end());
    return stack;
  };
  const Shape a_batch = rng.broadcast_to(batch);
  const Shape b_batch = rng.one_in(2) ? rng.broadcast_to(batch) : Shape{};
  TensorType a{rng.pick(op.dtypes), stacked(a_batch, {m, k})};
  TensorType b{sample_byte(rng), stacked(b_batch, {k, n})};
  Shape rows = rng.one_in(4) ? rng.pick<Shape>({stacked(a_batch, {m, 1}), {m}}) : Shape{};
  Shape columns = rng.pick<Shape>({{}, {n}, {1}, stacked(b_batch, {1, n})});
  Shape bias{n};
  if (rng.one_in(10)) std::tie(a.shape, rows) = std::pair(Shape{k}, Shape{});
  if (rng.one_in(10)) std::tie(b.shape, columns, bias) = std::tuple(Shape{k}, Shape{}, Shape{1});
  const DType real = a.dtype != float32 && op.domain != kOnnx && rng.one_in(4) ? float16 : float32;
  Attributes attributes;
  if (op.domain == kWgk) attributes["activation"] = rng.pick<std::string>({"Relu", "Gelu", "Tanh"});
  return with_inputs(op, rng, attributes,
                     {{"A", a},
                      {"a", a},
                      {"a_scale", {real, rows}},
                      {"a_zero_point", {a.dtype, rows}},
                      {"B", b},
                      {"b", b},
                      {"b_scale", {real, columns}},
                      {"b_zero_point", {b.dtype, columns}},
                      {"bias", {real, bias}},
                      {"y_scale", {real}},
                      {"y_zero_point", {rng.one_in(4) ? b.dtype : a.dtype}}});
}

Sample sample_convolution(const Op& op, Rng& rng) {
  auto [attributes, input, kernel] = sample_window(rng, rng.between(1, 3), 150);
  const Int groups = rng.one_in(3) ? rng.between(2, 5) : 1;
  const Int channels = std::max<Int>(rng.size(40 / groups), 1);
  const Int features = groups * std::max<Int>(rng.size(40 / groups), 1);
  const bool channels_last = op.domain == kMicrosoft && rng.one_in(2);
  attributes["group"] = groups;
  if (channels_last) attributes["channels_last"] = Int{1};
  input.insert(channels_last ? input.end() : input.begin(), groups * channels);
  input.insert(input.begin(), rng.between(1, 2));
  kernel.insert(kernel.begin(), {features, channels});
  const DType x = rng.pick(op.dtypes);
  const DType w = sample_byte(rng);
  const Shape scales = rng.one_in(2) ? Shape{features} : Shape{};
  return with_inputs(op, rng, attributes,
                     {{"x", {x, input}},
                      {"x_scale", {}},
                      {"x_zero_point", {x}},
                      {"w", {w, kernel}},
                      {"w_scale", {float32, scales}},
                      {"w_zero_point", {w, rng.one_in(2) ? scales : Shape{}}},
                      {"y_scale", {}},
                      {"y_zero_point", {rng.one_in(6) ? w : x}},
                      {"B", {int32, {features}}}});
}

Distribution product_distribution(const Call& call, std::size_t input) {
  using enum Distribution::Kind;
  if (size_of(call.inputs[input].dtype) == 1) return {};
  if (input_name(call, input) != "y_scale") return {.kind = numbers, .finite = true};
  // So that most results do not saturate.
  const Product p = describe(call);
  return {
      .kind = numbers, .size = static_cast<Int>(100 * std::sqrt(p.k * p.taps())), .finite = true};
}

// The sums are exact. A bias may cancel their scaled value, whose rounding then stands out.
Tolerance product_rounding(const Call& call, Arrays inputs) {
  const Array* bias = array_named(call, inputs, "bias");
  return elementwise::after_activation(
      call.has("activation") ? call.string("activation") : "",
      {.absolute = bias == nullptr ? 0 : 0x1p-22 * largest_finite(*bias), .relative = 0x1p-22});
}

}  // namespace wgk::integer
