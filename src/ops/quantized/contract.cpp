#include <bit>

#include "core/text.h"
#include "ops/elementwise/fusion.h"
#include "ops/quantized/quantized.h"

namespace wgk::quantized {
namespace {

std::string_view name_at(const Call& call, std::size_t input) {
  return call.op->inputs[call.operand_index[input]].name;
}

/// Older models keep these inputs flat.
void expect_shape(const Call& call, const QuantizedMatmul& p, std::size_t input,
                  const Shape& shape) {
  const Shape& given = call.inputs[input].shape;
  if (given == shape || given == Shape{count(shape)}) return;
  refuse("{} has shape {}; with N={}, K={}, bits={} and block_size={} it must be {}",
         name_at(call, input), given, p.n, p.k, p.bits, p.block_size, shape);
}

void check_weights(const Call& call, const QuantizedMatmul& p, const Weights& w) {
  const DType codes = call.inputs[w.codes].dtype;
  if (codes != DType::uint8)
    refuse("input {} is {}; expected uint8", name_at(call, w.codes), codes);
  expect_shape(call, p, w.codes, {p.n, p.blocks, p.block_bytes()});
  expect_same_dtype(call, 0, w.scales);
  expect_shape(call, p, w.scales, {p.n, p.blocks});
  if (w.zero_points) {
    const std::size_t like = p.packed_zero_points ? w.codes : 0;
    expect_same_dtype(call, like, *w.zero_points);
    expect_shape(call, p, *w.zero_points, {p.n, p.zero_points_in_row()});
  }
  if (w.bias) {
    expect_same_dtype(call, 0, *w.bias);
    expect_shape(call, p, *w.bias, {p.n});
  }
}

std::vector<Weights> weights_of(const Call& call) {
  std::vector<Weights> all{{.codes = 1,
                            .scales = 2,
                            .zero_points = call.input_named("zero_points"),
                            .bias = call.input_named("bias")}};
  if (call.op->domain != kWgk) return all;
  const bool gated = call.input_named("up_B").has_value();
  for (const std::string_view name : {"scales", "zero_points", "bias"}) {
    if (call.input_named(text("up_{}", name)).has_value() == (gated && call.input_named(name))) {
      continue;
    }
    refuse("input up_{} must be given exactly where up_B and {} are", name, name);
  }
  if (gated) {
    all.push_back({.codes = call.input_named("up_B").value_or(0),
                   .scales = call.input_named("up_scales").value_or(0),
                   .zero_points = call.input_named("up_zero_points"),
                   .bias = call.input_named("up_bias")});
  }
  return all;
}

}  // namespace

void check_blocks(Int bits, Int block_size) {
  if (bits != 2 && bits != 4 && bits != 8) {
    fail(ErrorKind::unsupported, "bits is {}; expected 2, 4 or 8", bits);
  }
  if (block_size < 16 || block_size > kMaxElements ||
      !std::has_single_bit(std::uint64_t(block_size))) {
    refuse("block_size is {}; expected a power of two, at least 16", block_size);
  }
}

QuantizedMatmul sizes_of(const Call& call, Int n) {
  QuantizedMatmul p{.n = n,
                    .k = call.integer("K"),
                    .bits = call.integer("bits"),
                    .block_size = call.integer("block_size")};
  check_blocks(p.bits, p.block_size);
  if (p.k < 1 || p.k > kMaxElements || p.n < 0 || p.n > kMaxElements) {
    refuse("K is {} and N is {}; expected K from 1 and N from 0, up to {}", p.k, p.n, kMaxElements);
  }
  p.m = call.inputs[0].size() / p.k;
  p.blocks = ceil_div(p.k, p.block_size);
  return p;
}

TensorType checked_result(const Call& call, const QuantizedMatmul& p) {
  TensorType y = call.inputs[0];
  if (y.shape.empty() || y.shape.back() != p.k) {
    refuse("A has shape {}; its last size must be K, which is {}", y.shape, p.k);
  }
  for (const Weights& w : p.weights) check_weights(call, p, w);
  y.shape.back() = p.n;

  elementwise::check_activation(p.activation);
  if (p.norm_scale) {
    expect_same_dtype(call, 0, *p.norm_scale);
    expect_shape(call, p, *p.norm_scale, {p.k});
  }
  if (p.residual && call.inputs[*p.residual] != y) {
    refuse("residual is {} {}; expected the result's {} {}", call.inputs[*p.residual].dtype,
           call.inputs[*p.residual].shape, y.dtype, y.shape);
  }
  return y;
}

QuantizedMatmul describe(const Call& call) {
  QuantizedMatmul p = sizes_of(call, call.integer("N"));
  p.weights = weights_of(call);
  p.norm_scale = call.input_named("norm_scale");
  p.epsilon = call.has("epsilon") ? call.real("epsilon") : 0;
  p.activation = call.has("activation") ? call.string("activation") : "";
  p.residual = call.input_named("residual");
  const std::optional<std::size_t> zero_points = p.weights[0].zero_points;
  p.packed_zero_points = zero_points && call.inputs[*zero_points].dtype == DType::uint8;
  return p;
}

std::vector<TensorType> infer(const Call& call) {
  const QuantizedMatmul p = describe(call);
  if (call.input_named("g_idx")) {
    fail(ErrorKind::unsupported, "g_idx is not supported; quantize without reordering activations");
  }
  if (call.has("weight_prepacked") && call.flag("weight_prepacked")) {
    fail(ErrorKind::unsupported, "weight_prepacked is {}, a layout for CUDA; expected 0",
         call.integer("weight_prepacked"));
  }
  return {checked_result(call, p)};
}

}  // namespace wgk::quantized
