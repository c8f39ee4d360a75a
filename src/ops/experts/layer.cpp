// ExpertMatMul, as a matmul whose weights format.wgsl decodes.

#include "ops/experts/experts.h"
#include "ops/quantized/decoding.h"
#include "ops/quantized/plan.h"

namespace wgk::experts {
namespace {

void add_format(const Planner& planner, Dispatch& dispatch) {
  const Layer layer = describe_layer(planner.call());
  dispatch.reads("experts", planner.input(1))
      .set("BITS", layer.bits)
      .uniform("last_expert", layer.experts - 1);
  if (!layer.scales) {
    dispatch.reads("weights", planner.input(layer.weights), Access::vec4);
    return;
  }
  const bool by_rows = layer.block_size == 0;
  dispatch.reads("codes", planner.input(layer.weights).as(DType::uint32))
      .reads("scales", planner.input(*layer.scales))
      .set("ZERO_POINTS", layer.zero_points.has_value())
      .uniform("unit_exponent", quantized::kUnitExponent)
      .uniform("blocks", by_rows ? 1 : layer.k / layer.block_size)
      .uniform("block_size_log2", by_rows ? 31 : log2_of(layer.block_size));
  if (!layer.zero_points) return;
  const Int in_line = layer.zero_points_shape().back() * 8 / layer.bits;
  dispatch.reads("zero_points", planner.input(*layer.zero_points))
      .uniform("zero_points_in_row", by_rows ? 1 : in_line)
      .uniform("zero_points_in_expert", by_rows ? in_line : in_line * layer.n);
}

quantized::DecodingMatmul as_matmul(const Call& call) {
  const Layer layer = describe_layer(call);
  const Shape& y = call.outputs[0].shape;
  return {.matrices = y[0],
          .repeats = y[1],
          .m = y[2],
          .n = layer.n,
          .k = layer.k,
          .format = {.shader = "experts/format.wgsl",
                     .word_size = layer.scales ? 32 / layer.bits : 4,
                     .bind = add_format}};
}

}  // namespace

std::vector<Variant> layer_variants() { return quantized::decoding_variants<as_matmul>(); }

}  // namespace wgk::experts
