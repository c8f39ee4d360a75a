// BiasSplitGelu: the first half of each row, gated by the Gelu of the second, both with a bias.

#include <algorithm>
#include <utility>

#include "core/magnitudes.h"
#include "core/parallel.h"
#include "core/rng.h"
#include "ops/elementwise/fusion.h"
#include "ops/gated/gated.h"
#include "ops/gated/position_bias.h"
#include "ops/named_inputs.h"
#include "shader/lib/remap.h"

namespace wgk::gated {
namespace {

std::vector<TensorType> infer(const Call& call) {
  TensorType y = call.inputs[0];
  if (y.rank() == 0 || y.shape.back() % 2 != 0) {
    refuse("X has shape {}; expected an even last size", y.shape);
  }
  expect_type(call, "bias", {y.dtype, {y.shape.back()}});
  y.shape.back() /= 2;
  return {y};
}

void reference(const Call& /*call*/, Arrays inputs, std::span<Array> outputs) {
  const Int half = outputs[0].shape().back();
  const auto biased = [&](Int i) { return inputs[0]->real(i) + inputs[1]->real(i % (2 * half)); };
  parallel_for(outputs[0].size(), 50, [&](Int begin, Int end) {
    for (Int i = begin; i < end; ++i) {
      const Int left = i + i / half * half;
      outputs[0].set_real(i, biased(left) * elementwise::activate("Gelu", biased(left + half)));
    }
  });
}

Tolerance rounding(const Call& /*call*/, Arrays inputs) {
  return {.absolute = 0x1p-21 * (largest_finite(*inputs[0]) + largest_finite(*inputs[1]))};
}

Sample sample(const Op& op, Rng& rng) {
  const DType dtype = rng.pick(op.dtypes);
  Shape shape = rng.shape(3, 3000);
  shape.back() *= 2;
  return {.inputs = {{dtype, shape}, {dtype, {shape.back()}}}};
}

void plan(Planner& planner) {
  const Int half = planner.call().outputs[0].shape.back();
  Dispatch& dispatch = dispatch_remap(planner, "gated/split.wgsl", planner.input(0),
                                      planner.output(), {.from = {2}, .to = {1}, .inner = half});
  dispatch.reads("bias", planner.input(1), vec4_if(half % 4 == 0));
  elementwise::set_activation(dispatch, "Gelu");
}

}  // namespace

std::vector<Op> ops() {
  std::vector<Op> all = chain_ops();
  for (Op& op : row_ops()) all.push_back(std::move(op));
  all.push_back(
      {.name = "BiasSplitGelu",
       .domain = kMicrosoft,
       .family = "gated",
       .inputs = {{"X"}, {"bias"}},
       .outputs = {"Y"},
       .dtypes = {DType::float32, DType::float16},
       .infer = infer,
       .reference = ForTools<Reference>(reference),
       .rounding = rounding,
       .sample = sample,
       .distribution =
           [](const Call&, std::size_t) {
             return Distribution{.kind = Distribution::Kind::numbers, .size = 2, .finite = true};
           },
       .variants = {remap_variant("halves", "a thread reads both halves of four outputs", plan)}});
  all.push_back(position_bias_op());
  return all;
}

}  // namespace wgk::gated
