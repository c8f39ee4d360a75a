// MatMulNBits on the matmul family's tile kernels.

#include <algorithm>

#include "ops/compose.h"
#include "ops/matmul/matmul.h"
#include "ops/quantized/plan.h"

namespace wgk::quantized {
namespace {

/// Of expanded weights at a time. It bounds scratch memory, and fits a large card's cache.
constexpr Int kSlabBytes = 32 * kMiB;
constexpr Int kCopyThreads = 256;

matmul::Matmul as_matmul(const Call& call) {
  const QuantizedMatmul p = describe(call);
  const Weights& w = p.weights[0];
  const matmul::Loader dequantising{
      .shader = "quantized/loader.wgsl",
      .bind = [p](Planner& planner, Dispatch& dispatch, const matmul::TileCopy&) {
        add_codes(dispatch, planner, p, Access::element);
        dispatch.uniform("block_size_log2", log2_of(p.block_size));
      }};
  return {.m = p.m,
          .n = p.n,
          .k = p.k,
          .a = {.stride = p.k},
          .b = {.input = w.codes, .loader = dequantising},
          .beta = 1,
          .bias_input = w.bias.value_or(0),
          .bias = w.bias ? std::optional(matmul::Strides{.column = 1}) : std::nullopt,
          .y = {.row = p.n, .column = 1}};
}

void add_expansion(Planner& planner, const QuantizedMatmul& p, const Slot& weights, Int first) {
  const Int slab = weights.size() / p.k;
  Dispatch& dispatch = planner.dispatch("quantized/expand.wgsl", kCopyThreads,
                                        ceil_div(slab * ceil_div(p.k, 4), kCopyThreads));
  add_codes(dispatch, planner, p, Access::element);
  dispatch.writes("w", weights, vec4_if(p.k % 4 == 0))
      .set("ALIGNED", p.k % 4 == 0)
      .uniform("k", p.k)
      .uniform("first", first)
      .uniform("slab", slab)
      .uniform("block_size_log2", log2_of(p.block_size));
}

void add_placement(Planner& planner, const QuantizedMatmul& p, const Slot& part, Int first) {
  const Int slab = part.size() / p.m;
  const bool aligned = p.n % 4 == 0 && slab % 4 == 0;
  Dispatch& dispatch = planner.dispatch("quantized/place.wgsl", kCopyThreads,
                                        ceil_div(part.size(), kCopyThreads * (aligned ? 4 : 1)));
  const std::optional<std::size_t> bias = p.weights[0].bias;
  if (bias) dispatch.reads("bias", planner.input(*bias), vec4_if(aligned));
  dispatch.reads("part", part, vec4_if(aligned))
      .writes("y", planner.output(), vec4_if(aligned))
      .set("ALIGNED", aligned)
      .set("BIAS", bias.has_value())
      .uniform("n", p.n)
      .uniform("first", first)
      .uniform("slab", slab);
}

void plan_expanded(Planner& planner) {
  constexpr Int kWholeTiles = 128;
  const QuantizedMatmul p = describe(planner.call());
  const DType dtype = planner.output().dtype;
  const Int most = floor_pow2(kSlabBytes / (p.k * static_cast<Int>(size_of(dtype))));
  const Int even = round_up(ceil_div(p.n, ceil_div(p.n, most)), kWholeTiles);
  const Int slab = std::min(planner.tunable("SLAB", std::min(most, even)), p.n);
  const bool at_once = slab == p.n;

  const Slot weights = planner.scratch(dtype, slab * p.k);
  const Slot result = at_once ? planner.output() : planner.scratch(dtype, p.m * slab);
  const ShapedSlot a = planner.input(0).shaped({p.m, p.k});
  const std::optional<std::size_t> given = p.weights[0].bias;
  const std::optional<ShapedSlot> bias =
      at_once && given ? std::optional(planner.shaped_input(*given)) : std::nullopt;
  for (Int first = 0; first < p.n; first += slab) {
    add_expansion(planner, p, weights, first);
    compose(planner, "Gemm", {{"transB", Int{1}}}, {a, weights.shaped({slab, p.k}), bias},
            {result});
    if (!at_once) add_placement(planner, p, result, first);
  }
}

}  // namespace

std::vector<Variant> many_rows_variants() {
  return {matmul::tensor_variant(as_matmul),
          matmul::tiled_variant(as_matmul),
          {.name = "expanded",
           .summary = "writes the weights out a slab at a time, and multiplies as Gemm does",
           .tunables = {{.name = "SLAB", .values = {32, 1024, 2048, 4096, 8192}}},
           .judge = [](const Call&,
                       const Capabilities&) { return Verdict::could("it takes scratch memory"); },
           .plan = plan_expanded}};
}

}  // namespace wgk::quantized
