#include <bit>

#include "core/dtype.h"
#include "core/rng.h"
#include "core/text.h"
#include "ops/quantized/quantized.h"

namespace wgk::quantized {
namespace {

/// Older models keep these inputs flat.
void expect_shape(const Call& call, std::size_t input, const Shape& shape) {
  const Shape& given = call.inputs[input].shape;
  if (given == shape || given == Shape{count(shape)}) return;
  refuse("{} has shape {}; with N={}, K={}, bits={} and block_size={} it must be {}",
         call.op->inputs[call.operand_index[input]].name, given, call.integer("N"),
         call.integer("K"), call.integer("bits"), call.integer("block_size"), shape);
}

void check_attributes(const QuantizedMatmul& p) {
  check_blocks(p.bits, p.block_size);
  if (p.bits == 2) fail(ErrorKind::unsupported, "bits is 2; expected 4 or 8");
  if (p.k < 1 || p.k > kMaxElements || p.n < 0 || p.n > kMaxElements) {
    refuse("K is {} and N is {}; expected K from 1 and N from 0, up to {}", p.k, p.n, kMaxElements);
  }
}

std::vector<TensorType> infer(const Call& call) {
  const QuantizedMatmul p = describe(call);
  TensorType y = call.inputs[0];
  if (y.shape.empty() || y.shape.back() != p.k) {
    refuse("A has shape {}; its last size must be K, which is {}", y.shape, p.k);
  }
  if (call.input_named("g_idx")) {
    fail(ErrorKind::unsupported, "g_idx is not supported; quantize without reordering activations");
  }
  const DType codes = call.inputs[kCodesInput].dtype;
  if (codes != DType::uint8) refuse("input B is {}; expected uint8", codes);
  expect_shape(call, kCodesInput, {p.n, p.blocks, p.block_bytes()});
  expect_same_dtype(call, 0, kScalesInput);
  expect_shape(call, kScalesInput, {p.n, p.blocks});
  if (p.zero_points) {
    if (!p.packed_zero_points) expect_same_dtype(call, 0, *p.zero_points);
    expect_shape(call, *p.zero_points, {p.n, p.zero_points_in_row()});
  }
  if (p.bias) {
    expect_same_dtype(call, 0, *p.bias);
    expect_shape(call, *p.bias, {p.n});
  }
  y.shape.back() = p.n;
  return {y};
}

Sample sample(const Op& op, Rng& rng) {
  const DType dtype = rng.pick(op.dtypes);
  QuantizedMatmul p{.n = rng.size(100), .k = std::max<Int>(rng.size(1200), 1)};
  p.bits = rng.pick<Int>({4, 4, 8});
  p.block_size = rng.pick<Int>({32, 16, 64, 128, 256});
  p.blocks = ceil_div(p.k, p.block_size);
  p.packed_zero_points = !rng.one_in(3);
  Shape a = rng.shape(rng.between(0, 2), rng.one_in(3) ? 60 : 4);
  a.push_back(p.k);

  Sample call{
      .attributes = {{"K", p.k}, {"N", p.n}, {"bits", p.bits}, {"block_size", p.block_size}},
      .inputs = {{dtype, a},
                 {DType::uint8, {p.n, p.blocks, p.block_bytes()}},
                 {dtype, {p.n, p.blocks}}},
      .left_out = {4}};
  if (rng.one_in(2)) {
    call.inputs.push_back(
        {p.packed_zero_points ? DType::uint8 : dtype, {p.n, p.zero_points_in_row()}});
  } else {
    call.left_out.push_back(3);
  }
  if (rng.one_in(2)) call.inputs.push_back({dtype, {p.n}});
  return call;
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

QuantizedMatmul describe(const Call& call) {
  QuantizedMatmul p{.n = call.integer("N"),
                    .k = call.integer("K"),
                    .bits = call.integer("bits"),
                    .block_size = call.integer("block_size"),
                    .zero_points = call.input_named("zero_points"),
                    .bias = call.input_named("bias")};
  check_attributes(p);
  p.m = call.inputs[0].size() / p.k;
  p.blocks = ceil_div(p.k, p.block_size);
  p.packed_zero_points = p.zero_points && call.inputs[*p.zero_points].dtype == DType::uint8;
  return p;
}

std::vector<Op> ops() {
  constexpr InputKind kOptional = InputKind::optional;
  return {{.name = "MatMulNBits",
           .domain = kMicrosoft,
           .family = "quantized",
           .inputs = {{"A"},
                      {"B"},
                      {"scales"},
                      {"zero_points", kOptional},
                      {"g_idx", kOptional},
                      {"bias", kOptional}},
           .outputs = {"Y"},
           .attributes = {{.name = "K", .required = true},
                          {.name = "N", .required = true},
                          {.name = "bits", .fallback = Int{4}},
                          {.name = "block_size", .required = true},
                          // It allows less precision than A's, but never asks for it.
                          {.name = "accuracy_level"}},
           .dtypes = {DType::float32, DType::float16},
           .infer = infer,
           .reference = reference,
           .rounding = rounding,
           .flops =
               [](const Call& call) {
                 return 2 * static_cast<double>(call.outputs[0].size() * call.integer("K"));
               },
           .reference_at = reference_at,
           .sample = sample,
           .distribution =
               [](const Call& call, std::size_t input) {
                 return is_float(call.inputs[input].dtype)
                            ? Distribution{Distribution::Kind::numbers}
                            : Distribution{};
               },
           .variants = variants()},
          gather_op()};
}

}  // namespace wgk::quantized
