#include "core/dtype.h"
#include "core/rng.h"
#include "ops/named_inputs.h"
#include "ops/quantized/quantized.h"

namespace wgk::quantized {
namespace {

Sample sample(const Op& op, Rng& rng) {
  const bool fused = op.domain == kWgk;
  const bool gated = fused && rng.one_in(2);
  const DType dtype = rng.pick(op.dtypes);
  QuantizedMatmul p{.n = rng.size(100), .k = std::max<Int>(rng.size(gated ? 600 : 1200), 1)};
  // A product of two sums over 8 bits would overflow float16.
  p.bits = rng.pick<Int>({4, 4, 2, gated && dtype == DType::float16 ? 4 : 8});
  p.block_size = rng.pick<Int>({32, 16, 64, 128, 256});
  p.blocks = ceil_div(p.k, p.block_size);
  p.packed_zero_points = !rng.one_in(3);
  const bool zero_points = rng.one_in(2);
  const bool bias = rng.one_in(2);
  Shape a = rng.shape(rng.between(0, 2), rng.one_in(3) ? 60 : 4);
  Shape y = a;
  a.push_back(p.k);
  y.push_back(p.n);

  Sample call{
      .attributes = {{"K", p.k}, {"N", p.n}, {"bits", p.bits}, {"block_size", p.block_size}},
      .inputs = {{dtype, a}}};
  const auto add = [&](bool given, const TensorType& type) { add_input(call, given, type); };
  const auto add_weights = [&](bool given) {
    add(given, {DType::uint8, {p.n, p.blocks, p.block_bytes()}});
    add(given, {dtype, {p.n, p.blocks}});
    add(given && zero_points,
        {p.packed_zero_points ? DType::uint8 : dtype, {p.n, p.zero_points_in_row()}});
    if (!fused) add(false, {});
    add(given && bias, {dtype, {p.n}});
  };
  add_weights(true);
  if (!fused) return call;
  add_weights(gated);
  add(rng.one_in(2), {dtype, {p.k}});
  add(rng.one_in(2), {dtype, y});
  if (gated || rng.one_in(3)) {
    call.attributes["activation"] = rng.pick<std::string>({"Silu", "Silu", "GeluTanh", "Relu"});
  }
  return call;
}

double flops(const Call& call) {
  const QuantizedMatmul p = describe(call);
  return 2 * static_cast<double>(p.m * p.n * p.k * std::ssize(p.weights));
}

Op family_op(std::string_view name, std::string_view domain) {
  return {.name = name,
          .domain = domain,
          .family = "quantized",
          .inputs = {{"A"}, {"B"}, {"scales"}},
          .outputs = {"Y"},
          .attributes = {{.name = "K", .required = true},
                         {.name = "N", .required = true},
                         {.name = "bits", .fallback = Int{4}},
                         {.name = "block_size", .required = true}},
          .dtypes = {DType::float32, DType::float16},
          .infer = infer,
          .reference = ForTools<Reference>(reference),
          .rounding = rounding,
          .flops = flops,
          .reference_at = reference_at,
          .sample = sample,
          .distribution = numbers_and_codes,
          .variants = {few_rows_variant()}};
}

}  // namespace

Distribution numbers_and_codes(const Call& call, std::size_t input) {
  if (!is_float(call.inputs[input].dtype)) return {};
  // A gate that underflows may count as zero or not, and times infinity that is NaN or not.
  return {.kind = Distribution::Kind::numbers, .finite = call.input_named("up_bias") == input};
}

std::vector<Op> ops() {
  Op plain = family_op("MatMulNBits", kMicrosoft);
  for (const std::string_view name : {"zero_points", "g_idx", "bias"}) {
    plain.inputs.push_back({name, InputKind::optional});
  }
  // It allows less precision than A's, but never asks for it.
  plain.attributes.push_back({.name = "accuracy_level"});
  plain.attributes.push_back({.name = "weight_prepacked"});
  for (Variant& variant : many_rows_variants()) plain.variants.push_back(std::move(variant));

  Op fused = family_op("FusedMatMulNBits", kWgk);
  for (const std::string_view name : {"zero_points", "bias", "up_B", "up_scales", "up_zero_points",
                                      "up_bias", "norm_scale", "residual"}) {
    fused.inputs.push_back({name, InputKind::optional});
  }
  fused.attributes.push_back({"epsilon", AttributeKind::real, double{1e-5F}});
  fused.attributes.push_back({"activation", AttributeKind::string});
  fused.variants.push_back(composed_variant());
  std::vector<Op> all = projection_ops();
  all.insert(all.end(), {plain, fused, gather_op(), bnb4_op()});
  return all;
}

}  // namespace wgk::quantized
