#include "ops/experts/experts.h"

namespace wgk::experts {
namespace {

constexpr InputKind kOptional = InputKind::optional;

double mixture_flops(const Call& call) {
  const Mixture p = describe(call);
  const Int weights = p.fc1.k * (p.fc1.n + p.fc2.k + (p.fc3 ? p.fc3->n : 0));
  return 2 * static_cast<double>(p.tokens * p.chosen) * static_cast<double>(weights);
}

Op mixture_op(std::string_view name, const std::string& spelling, std::vector<InputSpec> inputs) {
  using enum AttributeKind;
  inputs.insert(inputs.begin(), {{"input"}, {"router_probs"}});
  return {.name = name,
          .domain = kMicrosoft,
          .spelling = {.python = spelling, .javascript = spelling},
          .family = "experts",
          .inputs = std::move(inputs),
          .outputs = {"output"},
          .attributes = {{"k", integer, Int{1}},
                         {"normalize_routing_weights", flag, Int{0}},
                         {"activation_type", string, std::string("relu")},
                         {"activation_alpha", real, 1.0},
                         {"activation_beta", real, 0.0},
                         {"swiglu_fusion", integer, Int{0}},
                         {"swiglu_limit", real},
                         {"swiglu_limit_after_activation", flag, Int{0}},
                         {"use_sparse_mixer", flag, Int{0}}},
          .dtypes = {DType::float32, DType::float16},
          .infer =
              [](const Call& call) {
                describe(call);
                return std::vector{call.inputs[0]};
              },
          .reference = ForTools<Reference>(mixture_reference),
          .rounding = mixture_rounding,
          .flops = mixture_flops,
          .sample = sample_mixture,
          .distribution = distribution,
          .variants = mixture_variants()};
}

Op layer_op() {
  return {.name = "ExpertMatMul",
          .domain = kWgk,
          .family = "experts",
          .inputs =
              {{"X"}, {"experts"}, {"weights"}, {"scales", kOptional}, {"zero_points", kOptional}},
          .outputs = {"Y"},
          .attributes = {{.name = "bits", .fallback = Int{4}},
                         {.name = "block_size", .fallback = Int{0}}},
          .dtypes = {DType::float32, DType::float16},
          .infer = [](const Call& call) -> std::vector<TensorType> {
            const Int n = describe_layer(call).n;
            const auto& [dtype, x] = call.inputs[0];
            return {{dtype, {x[0], call.inputs[1].shape[1], x[1], n}}};
          },
          .reference = ForTools<Reference>(layer_reference),
          .rounding = layer_rounding,
          .flops =
              [](const Call& call) {
                return 2 * double(call.outputs[0].size()) * double(call.inputs[0].shape[2]);
              },
          .sample = sample_layer,
          .distribution = distribution,
          .variants = layer_variants()};
}

}  // namespace

std::vector<Op> ops() {
  const Op plain = mixture_op("MoE", "moe",
                              {{"fc1_experts_weights"},
                               {"fc1_experts_bias", kOptional},
                               {"fc2_experts_weights"},
                               {"fc2_experts_bias", kOptional},
                               {"fc3_experts_weights", kOptional},
                               {"fc3_experts_bias", kOptional}});
  Op quantized = mixture_op("QMoE", "qmoe",
                            {{"fc1_experts_weights"},
                             {"fc1_scales"},
                             {"fc1_experts_bias", kOptional},
                             {"fc2_experts_weights"},
                             {"fc2_scales"},
                             {"fc2_experts_bias", kOptional},
                             {"fc3_experts_weights", kOptional},
                             {"fc3_scales", kOptional},
                             {"fc3_experts_bias", kOptional},
                             {"fc1_zero_points", kOptional},
                             {"fc2_zero_points", kOptional},
                             {"fc3_zero_points", kOptional},
                             {"router_weights", kOptional}});
  quantized.attributes.insert(quantized.attributes.end(),
                              {{.name = "expert_weight_bits", .fallback = Int{4}},
                               {.name = "block_size", .fallback = Int{0}},
                               {.name = "fc1_expert_weight_bits"},
                               {.name = "fc2_expert_weight_bits"},
                               {.name = "fc3_expert_weight_bits"},
                               {"quant_type", AttributeKind::string, std::string("int")},
                               {.name = "weights_prepacked", .fallback = Int{-1}},
                               {.name = "accuracy_level"}});
  return {plain, quantized, layer_op()};
}

}  // namespace wgk::experts
