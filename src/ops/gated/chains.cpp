// The gates that are chains of elementwise steps.

#include <algorithm>
#include <cmath>

#include "core/magnitudes.h"
#include "core/rng.h"
#include "ops/compose.h"
#include "ops/gated/gated.h"
#include "ops/named_inputs.h"

namespace wgk::gated {
namespace {

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

/// The first output, from the first `count` inputs.
void add_chain(Planner& planner, std::size_t count, const Attributes& chain) {
  std::vector<std::optional<ShapedSlot>> inputs;
  for (std::size_t i = 0; i < count; ++i) inputs.emplace_back(planner.shaped_input(i));
  compose(planner, "Elementwise", chain, inputs, {planner.output()});
}

Op chain_op(std::string_view name, std::vector<InputSpec> inputs,
            std::vector<std::string_view> outputs, void (*plan)(Planner&)) {
  return {.name = name,
          .domain = kMicrosoft,
          .family = "gated",
          .inputs = std::move(inputs),
          .outputs = std::move(outputs),
          .dtypes = {DType::float32, DType::float16},
          .distribution = [](const Call&,
                             std::size_t) { return Distribution{Distribution::Kind::numbers, 4}; },
          .variants = {{.name = "composed", .summary = "one elementwise pass", .plan = plan}}};
}

TensorType sample_rows(const Op& op, Rng& rng) {
  return {rng.pick(op.dtypes), rng.shape(rng.between(1, 3), 3000)};
}

Int row_length(const Call& call) {
  const Shape& shape = call.inputs[0].shape;
  if (shape.empty()) refuse("{} has shape []; expected at least one axis", input_name(call, 0));
  return shape.back();
}

Op swiglu_op() {
  Op op = chain_op("SwiGLU", {{"A"}, {"B"}}, {"Y"}, [](Planner& planner) {
    add_chain(planner, 2,
              {{"links", "Swish(0, alpha=$0) Mul(2, 1)"},
               {"constants", std::vector{planner.call().real("alpha")}}});
  });
  op.domain = kOnnx;
  op.spelling = {.python = "swiglu", .javascript = "swiglu"};
  op.attributes = {{"alpha", AttributeKind::real, 1.0}};
  op.infer = [](const Call& call) {
    expect_type(call, "B", call.inputs[0]);
    return std::vector{call.inputs[0]};
  };
  op.reference = [](const Call& call, Arrays inputs, std::span<Array> outputs) {
    const double alpha = call.real("alpha");
    for (Int i = 0; i < outputs[0].size(); ++i) {
      const double gate = inputs[0]->real(i);
      outputs[0].set_real(i, gate * sigmoid(alpha * gate) * inputs[1]->real(i));
    }
  };
  op.rounding = [](const Call&, Arrays inputs) {
    return Tolerance{.absolute = 0x1p-21 * largest_finite(*inputs[1])};
  };
  op.sample = [](const Op& own, Rng& rng) {
    const TensorType rows = sample_rows(own, rng);
    return Sample{.attributes = {{"alpha", rng.pick<double>({1, 1, 1.702, 0.5})}},
                  .inputs = {rows, rows}};
  };
  return op;
}

Op gated_add_op() {
  Op op = chain_op("GatedAdd", {{"X"}, {"Y"}, {"gate"}}, {"output"}, [](Planner& planner) {
    add_chain(planner, 3,
              {{"links", text("Mul(1, 2) Cast(3, to={}) Add(0, 4)", planner.output().dtype)}});
  });
  op.infer = [](const Call& call) {
    row_length(call);
    TensorType gate = call.inputs[0];
    gate.shape.back() = 1;
    expect_type(call, "Y", call.inputs[0]);
    expect_type(call, "gate", gate);
    return std::vector{call.inputs[0]};
  };
  op.reference = [](const Call& call, Arrays inputs, std::span<Array> outputs) {
    const Int length = row_length(call);
    for (Int i = 0; i < outputs[0].size(); ++i) {
      // The product is rounded to the dtype, as a Mul would round it.
      outputs[0].set_real(i, inputs[1]->real(i) * inputs[2]->real(i / length));
      outputs[0].set_real(i, outputs[0].real(i) + inputs[0]->real(i));
    }
  };
  op.rounding = [](const Call&, Arrays inputs) {
    return Tolerance{.absolute = 0x1p-23 * largest_finite(*inputs[1]) * largest_finite(*inputs[2])};
  };
  op.sample = [](const Op& own, Rng& rng) {
    Sample call{.inputs = std::vector(3, sample_rows(own, rng))};
    call.inputs[2].shape.back() = 1;
    return call;
  };
  return op;
}

void plan_decay(Planner& planner) {
  constexpr Int kThreads = 256;
  const bool beta = planner.call().outputs.size() > 1;
  Dispatch& dispatch =
      planner
          .dispatch("gated/decay.wgsl", kThreads, ceil_div(planner.output().size(), 4 * kThreads))
          .reads("a", planner.input(0), Access::vec4)
          .reads("dt_bias", planner.input(1))
          .reads("decay_scale", planner.input(2))
          .writes("decay", planner.output(), Access::vec4)
          .set("BETA", beta)
          .uniform("heads", row_length(planner.call()))
          .uniform("zero", 0);
  if (!beta) return;
  dispatch.reads("b", planner.input(3), Access::vec4)
      .writes("beta", planner.output(1), Access::vec4);
}

Op decay_op() {
  Op op = chain_op("LinearAttentionGate",
                   {{"a"}, {"dt_bias"}, {"decay_scale"}, {"b", InputKind::optional}},
                   {"decay", "beta"}, plan_decay);
  op.attributes = {{kOutputCount, AttributeKind::integer, Int{1}}};
  op.infer = [](const Call& call) {
    const TensorType by_head{DType::float32, {row_length(call)}};
    expect_type(call, "dt_bias", by_head);
    expect_type(call, "decay_scale", by_head);
    expect_type(call, "b", call.inputs[0]);
    return std::vector(outputs_given(call, "b"), call.inputs[0]);
  };
  op.reference = [](const Call&, Arrays inputs, std::span<Array> outputs) {
    for (Int i = 0; i < outputs[0].size(); ++i) {
      const Int head = i % inputs[1]->size();
      const double x = inputs[0]->real(i) + inputs[1]->real(head);
      outputs[0].set_real(i, inputs[2]->real(head) * (x > 50 ? x : std::log1p(std::exp(x))));
      if (outputs.size() > 1) outputs[1].set_real(i, sigmoid(inputs[3]->real(i)));
    }
  };
  // Far below zero, the sum's rounding is the result's relative error.
  op.rounding = [](const Call&, Arrays inputs) {
    const double sum = largest_finite(*inputs[0]) + largest_finite(*inputs[1]);
    return Tolerance{.relative = 0x1p-23 * std::min(sum, 88.0)};
  };
  op.sample = [](const Op& own, Rng& rng) {
    const TensorType rows = sample_rows(own, rng);
    const TensorType by_head{DType::float32, {rows.shape.back()}};
    Sample call{.inputs = {rows, by_head, by_head}};
    if (rng.one_in(3)) return call;
    call.inputs.push_back(rows);
    call.attributes.emplace(kOutputCount, Int{2});
    return call;
  };
  return op;
}

}  // namespace

std::size_t outputs_given(const Call& call, std::string_view input) {
  const Int wanted = call.integer(kOutputCount);
  if (wanted != 1 && (wanted != 2 || !call.input_named(input))) {
    refuse("{} is {}; expected 1, or 2 where {} is given", kOutputCount, wanted, input);
  }
  return static_cast<std::size_t>(wanted);
}

std::vector<Op> chain_ops() { return {swiglu_op(), gated_add_op(), decay_op()}; }

}  // namespace wgk::gated
