// MatMulNBitsMlp and MatMulNBitsQkv: projections of one input, after a skip and an RMS
// normalisation. Each result is one FusedMatMulNBits, but a token's K and V share a dispatch.

#include <algorithm>

#include "core/rng.h"
#include "ops/compose.h"
#include "ops/named_choice.h"
#include "ops/named_inputs.h"
#include "ops/quantized/plan.h"

namespace wgk::quantized {
namespace {

/// With more rows, three projections do better to share one normalisation.
constexpr Int kMostRowsNormalizedThrice = 4;

/// For each result, the attribute that is its N, and what starts the names of its weights.
struct Projection {
  std::string_view width;
  std::vector<std::string_view> matrices;
};

std::vector<Projection> projections_of(const Op& op) {
  if (op.name == "MatMulNBitsMlp") return {{"N", {"gate", "up"}}};
  return {{"Nq", {"q"}}, {"Nkv", {"k"}}, {"Nkv", {"v"}}};
}

std::vector<QuantizedMatmul> describe_projections(const Call& call) {
  std::vector<QuantizedMatmul> all;
  for (const auto& [width, matrices] : projections_of(*call.op)) {
    QuantizedMatmul& p = all.emplace_back(sizes_of(call, call.integer(width)));
    p.norm_scale = call.input_named("norm_scale");
    p.epsilon = call.real("epsilon");
    for (const std::string_view name : matrices) {
      p.weights.push_back({.codes = call.input_named(text("{}_B", name)).value_or(0),
                           .scales = call.input_named(text("{}_scales", name)).value_or(0),
                           .bias = call.input_named(text("{}_bias", name))});
    }
    if (p.gated()) p.activation = "Silu";
  }
  return all;
}

std::vector<TensorType> infer_projections(const Call& call) {
  if (call.has("activation")) place_among(call, "activation", {"silu"});
  std::vector<TensorType> outputs;
  for (const QuantizedMatmul& p : describe_projections(call))
    outputs.push_back(checked_result(call, p));
  const Int fewest = std::ssize(outputs);
  if (call.input_named("skip")) {
    given_together(call, "skip", "norm_scale");
    expect_type(call, "skip", call.inputs[0]);
    outputs.push_back(call.inputs[0]);
  }
  const Int wanted = call.integer(kOutputCount);
  if (wanted < fewest || wanted > std::ssize(outputs)) {
    refuse("{} outputs are asked for; expected {}, or one more with a skip", wanted, fewest);
  }
  outputs.resize(static_cast<std::size_t>(wanted));
  return outputs;
}

void plan_projections(Planner& planner) {
  const Call& call = planner.call();
  const std::vector<QuantizedMatmul> all = describe_projections(call);
  const auto given = [&](std::optional<std::size_t> input) {
    return input ? std::optional(planner.shaped_input(*input)) : std::nullopt;
  };
  ShapedSlot a = planner.shaped_input(0);
  if (const std::optional<ShapedSlot> skip = given(call.input_named("skip"))) {
    std::vector<Slot> sum;
    if (call.outputs.size() > all.size()) sum.push_back(planner.output(all.size()));
    a = compose(planner, "Add", {}, {a, skip}, sum)[0];
  }
  std::optional<ShapedSlot> scale = given(all[0].norm_scale);
  if (all.size() > 1 && all[0].m > kMostRowsNormalizedThrice) {
    a = compose(planner, "RMSNormalization", {{"epsilon", all[0].epsilon}}, {a, scale})[0];
    scale.reset();
  }
  std::size_t alone = all.size();
  if (all.size() > 1) {
    QuantizedMatmul keys_and_values = all[1];
    keys_and_values.weights.push_back(all[2].weights[0]);
    if (scale && can_pair(planner, keys_and_values)) {
      add_pair(planner, keys_and_values, a.slot, planner.output(1), planner.output(2));
      alone = 1;
    }
  }
  for (std::size_t i = 0; i < alone; ++i) {
    const QuantizedMatmul& p = all[i];
    Attributes attributes{{"K", p.k},
                          {"N", p.n},
                          {"bits", p.bits},
                          {"block_size", p.block_size},
                          {"epsilon", p.epsilon},
                          {"activation", p.activation}};
    const bool biased = p.weights[0].bias || p.weights.back().bias;
    std::vector<std::optional<ShapedSlot>> operands{a};
    for (const Weights& w : p.weights) {
      std::optional<ShapedSlot> bias = given(w.bias);
      if (biased && !bias) {
        const Attribute zero = to_attribute(Array({a.slot.dtype}));
        bias = compose(planner, "ConstantOfShape", {{"input", Shape{p.n}}, {"value", zero}}, {})[0];
      }
      operands.insert(operands.end(), {given(w.codes), given(w.scales), std::nullopt, bias});
    }
    operands.resize(9);
    operands.push_back(scale);
    compose(planner, "FusedMatMulNBits", attributes, operands, {planner.output(i)});
  }
}

void projections_reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  Array sum = *inputs[0];
  const Array* skip = array_named(call, inputs, "skip");
  for (Int i = 0; skip != nullptr && i < sum.size(); ++i)
    sum.set_real(i, sum.real(i) + skip->real(i));
  std::vector operands(inputs.begin(), inputs.end());
  operands[0] = &sum;
  const std::vector<QuantizedMatmul> all = describe_projections(call);
  for (std::size_t i = 0; i < all.size(); ++i) multiply(all[i], operands, outputs[i]);
  if (outputs.size() > all.size()) outputs.back() = sum;
}

Tolerance projections_rounding(const Call& call, Arrays inputs) {
  Tolerance bound;
  for (const QuantizedMatmul& p : describe_projections(call)) {
    const Tolerance own = fused_rounding(p, inputs);
    bound = {std::max(bound.absolute, own.absolute), std::max(bound.relative, own.relative)};
  }
  return bound;
}

Sample sample_projections(const Op& op, Rng& rng) {
  const DType dtype = rng.pick(op.dtypes);
  const Int k = std::max<Int>(rng.size(300), 1);
  const Int bits = rng.pick<Int>({4, 4, 2});
  const Int block_size = rng.pick<Int>({32, 16, 128});
  const Int blocks = ceil_div(k, block_size);
  Shape a = rng.shape(rng.between(1, 2), rng.one_in(3) ? 40 : 4);
  a.push_back(k);
  Sample call{.attributes = {{"K", k}, {"bits", bits}, {"block_size", block_size}},
              .inputs = {{dtype, a}}};
  const bool is_mlp = op.attribute("activation") != nullptr;
  const bool skip = rng.one_in(2);
  if (is_mlp) call.attributes["activation"] = "silu";
  if (skip && rng.one_in(2)) call.attributes.emplace(kOutputCount, std::ssize(op.outputs));
  add_input(call, skip, {dtype, a});
  add_input(call, skip || !is_mlp || rng.one_in(2), {dtype, {k}});
  for (const auto& [width, matrices] : projections_of(op)) {
    const Int n = std::get<Int>(call.attributes.emplace(width, rng.size(60)).first->second);
    for (std::size_t i = 0; i < matrices.size(); ++i) {
      call.inputs.push_back({DType::uint8, {n, blocks, block_size * bits / 8}});
      call.inputs.push_back({dtype, {n, blocks}});
      add_input(call, rng.one_in(4), {dtype, {n}});
    }
  }
  return call;
}

/// `op` has its name, its inputs after the skip, its results, and the attributes of its own.
Op completed(Op op, double epsilon) {
  op.domain = kMicrosoft;
  op.family = "quantized";
  op.inputs.insert(op.inputs.begin(), {{"A"}, {"skip", InputKind::optional}});
  op.attributes.insert(op.attributes.begin(), {.name = "K", .required = true});
  op.attributes.insert(op.attributes.end(),
                       {{.name = "bits", .fallback = Int{4}},
                        {.name = "block_size", .required = true},
                        {"epsilon", AttributeKind::real, epsilon},
                        {.name = "accuracy_level"},
                        {.name = kOutputCount, .fallback = std::ssize(op.outputs)}});
  op.outputs.emplace_back("input_skip_bias_sum");
  op.dtypes = {DType::float32, DType::float16};
  op.infer = infer_projections;
  op.reference = ForTools<Reference>(projections_reference);
  op.rounding = projections_rounding;
  op.sample = sample_projections;
  op.distribution = numbers_and_codes;
  op.variants = {{.name = "projections",
                  .summary = "the sum with the skip, and FusedMatMulNBits for each result",
                  .tunables = few_rows_variant().tunables,
                  .plan = plan_projections}};
  return op;
}

}  // namespace

std::vector<Op> projection_ops() {
  constexpr InputKind kOptional = InputKind::optional;
  return {
      completed(
          {.name = "MatMulNBitsMlp",
           .inputs = {{"norm_scale", kOptional},
                      {"gate_B"},
                      {"gate_scales"},
                      {"gate_bias", kOptional},
                      {"up_B"},
                      {"up_scales"},
                      {"up_bias", kOptional}},
           .outputs = {"Y"},
           .attributes = {{.name = "N", .required = true},
                          {.name = "activation", .kind = AttributeKind::string, .required = true}}},
          1e-5F),
      completed(
          {.name = "MatMulNBitsQkv",
           .inputs = {{"norm_scale"},
                      {"q_B"},
                      {"q_scales"},
                      {"q_bias", kOptional},
                      {"k_B"},
                      {"k_scales"},
                      {"k_bias", kOptional},
                      {"v_B"},
                      {"v_scales"},
                      {"v_bias", kOptional}},
           .outputs = {"Q", "K", "V"},
           .attributes = {{.name = "Nq", .required = true}, {.name = "Nkv", .required = true}}},
          1e-6F)};
}

}  // namespace wgk::quantized
