#include "ops/quantized/plan.h"

#include "core/text.h"
#include "ops/compose.h"
#include "ops/elementwise/fusion.h"

namespace wgk::quantized {
namespace {

void plan_composed(Planner& planner) {
  constexpr Int kFinishThreads = 256;
  const QuantizedMatmul p = describe(planner.call());
  const ShapedSlot x = normalized_input(planner, p);
  const auto product = [&](const Weights& w, std::vector<Slot> outputs) {
    const auto given = [&](std::optional<std::size_t> input) {
      return input ? std::optional(planner.shaped_input(*input)) : std::nullopt;
    };
    return compose(planner, "MatMulNBits",
                   {{"K", p.k}, {"N", p.n}, {"bits", p.bits}, {"block_size", p.block_size}},
                   {x, given(w.codes), given(w.scales), given(w.zero_points), {}, given(w.bias)},
                   std::move(outputs))[0]
        .slot;
  };
  if (!p.gated() && !p.residual && p.activation.empty()) {
    product(p.weights[0], {planner.output()});
    return;
  }
  std::vector<Slot> products;
  for (const Weights& w : p.weights) products.push_back(product(w, {}));
  Dispatch& dispatch = planner.dispatch("quantized/join.wgsl", kFinishThreads,
                                        ceil_div(p.m * p.n, 4 * kFinishThreads));
  add_finish(dispatch, p);
  if (p.residual) dispatch.reads("residual", planner.input(*p.residual), Access::vec4);
  if (p.gated()) dispatch.reads("up", products[1], Access::vec4);
  dispatch.reads("product", products[0], Access::vec4).writes("y", planner.output(), Access::vec4);
}

}  // namespace

void add_codes(Dispatch& dispatch, const Planner& planner, const QuantizedMatmul& p,
               Access access) {
  for (std::size_t i = 0; i < p.weights.size(); ++i) {
    const Weights& w = p.weights[i];
    dispatch.reads(text("codes{}", i), planner.input(w.codes).as(DType::uint32), access)
        .reads(text("scales{}", i), planner.input(w.scales));
    if (w.zero_points) dispatch.reads(text("zero_points{}", i), planner.input(*w.zero_points));
  }
  dispatch.set("WEIGHTS", std::ssize(p.weights))
      .set("BITS", p.bits)
      .set("ZERO_POINTS", p.weights[0].zero_points.has_value())
      .set("PACKED", p.packed_zero_points)
      .uniform("unit_exponent", kUnitExponent)
      .uniform("blocks", p.blocks)
      .uniform("words_in_row", p.blocks * p.block_bytes() / 4)
      .uniform("zero_points_in_row", p.zero_points_in_row());
}

ShapedSlot normalized_input(Planner& planner, const QuantizedMatmul& p) {
  ShapedSlot a = planner.input(0).shaped({p.m, p.k});
  if (!p.norm_scale) return a;
  return compose(planner, "RMSNormalization", {{"epsilon", p.epsilon}},
                 {a, planner.shaped_input(*p.norm_scale)})[0];
}

void add_finish(Dispatch& dispatch, const QuantizedMatmul& p) {
  elementwise::set_activation(dispatch, p.activation);
  dispatch.set("GATED", p.gated()).set("RESIDUAL", p.residual.has_value());
}

Variant composed_variant() {
  return {.name = "composed",
          .summary = "RMSNormalization, MatMulNBits for each matrix, and one pass for the rest",
          .plan = plan_composed};
}

}  // namespace wgk::quantized
