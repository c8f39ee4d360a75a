// GemmaRotaryEmbedding: the end of a rotation, where the caller has already swapped the halves.

#include <cmath>

#include "core/magnitudes.h"
#include "core/rng.h"
#include "ops/compose.h"
#include "ops/named_inputs.h"
#include "ops/rotary/rotary.h"

namespace wgk::rotary {
namespace {

std::vector<TensorType> infer(const Call& call) {
  const Shape& q = call.inputs[1].shape;
  if (q.size() != 4) refuse("q has shape {}; expected [batch, head, position, feature]", q);
  expect_type(call, "emb", {DType::float32, {q[0], q[2], q[3]}});
  for (const char* name : {"q", "q_rot", "k", "k_rot"})
    expect_type(call, name, {DType::float16, q});
  return {call.inputs[1], call.inputs[1]};
}

void reference(const Call& /*call*/, Arrays inputs, std::span<Array> outputs) {
  const auto [batches, heads, inner] = around_axis(outputs[0].shape(), 1);
  Array rounded({DType::float16, {2}});
  for (Int i = 0; i < outputs[0].size(); ++i) {
    const double angle = inputs[0]->real(i / inner / heads * inner + i % inner);
    rounded.set_real(0, std::cos(angle));
    rounded.set_real(1, std::sin(angle));
    for (const std::size_t y : {0U, 1U}) {
      outputs[y].set_real(i, inputs[2 * y + 1]->real(i) * rounded.real(0) +
                                 inputs[2 * y + 2]->real(i) * rounded.real(1));
    }
  }
}

/// A cosine or sine may round to the next float16.
Tolerance rounding(const Call& /*call*/, Arrays inputs) {
  double largest = 0;
  for (const Array* input : inputs.subspan(1)) largest = std::fmax(largest, largest_finite(*input));
  return {.absolute = 0x1p-10 * largest};
}

void plan(Planner& planner) {
  const Shape& q = planner.call().inputs[1].shape;
  const auto table = [&](std::string_view function) {
    return compose(planner, "Elementwise", {{"links", text("{}(0) Cast(1, to=float16)", function)}},
                   {planner.input(0).shaped({q[0], 1, q[2], q[3]})})[0];
  };
  const ShapedSlot cos = table("Cos");
  const ShapedSlot sin = table("Sin");
  for (const std::size_t y : {0U, 1U}) {
    compose(planner, "Elementwise", {{"links", "Mul(0, 1) Mul(2, 3) Add(4, 5)"}},
            {planner.shaped_input(2 * y + 1), cos, planner.shaped_input(2 * y + 2), sin},
            {planner.output(y)});
  }
}

Sample sample(const Op& /*op*/, Rng& rng) {
  const Shape q = rng.shape(4, 1500);
  Sample call{.inputs = std::vector(5, TensorType{DType::float16, q})};
  call.inputs[0] = {DType::float32, {q[0], q[2], q[3]}};
  return call;
}

}  // namespace

Op gemma_op() {
  return {
      .name = "GemmaRotaryEmbedding",
      .domain = kMicrosoft,
      .family = "rotary",
      .inputs = {{"emb"}, {"q"}, {"q_rot"}, {"k"}, {"k_rot"}},
      .outputs = {"output1", "output2"},
      .dtypes = {DType::float32},
      .infer = infer,
      .reference = ForTools<Reference>(reference),
      .rounding = rounding,
      .sample = sample,
      .distribution =
          [](const Call&, std::size_t input) {
            return Distribution{.kind = Distribution::Kind::numbers,
                                .size = input == 0 ? 1000 : 1,
                                .finite = input > 0};
          },
      .variants = {
          {.name = "composed", .summary = "two tables, and a pass for each output", .plan = plan}}};
}

}  // namespace wgk::rotary
