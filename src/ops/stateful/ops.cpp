#include "ops/stateful/stateful.h"

namespace wgk::stateful {
namespace {

using enum AttributeKind;
constexpr InputKind kOptional = InputKind::optional;

/// lavapipe ends a thread's loops after 65,535 iterations.
Verdict judge_loop(Int iterations, const Capabilities& device) {
  if (device.kind != AdapterKind::software || iterations <= 65000) return Verdict::should();
  return Verdict::cannot("a software adapter cannot loop over more than 65,000 tokens or taps");
}

Op completed(Op op) {
  op.family = "stateful";
  op.dtypes = {DType::float32, DType::float16};
  op.distribution = distribution;
  if (op.name.starts_with(kMicrosoft)) op.domain = kMicrosoft;
  return op;
}

Op recurrence_op(Op op) {
  op.attributes.insert(
      op.attributes.end(),
      {{"update_rule", string, "gated_delta"}, {"scale", real, 0.0}, {"chunk_size"}});
  op.infer = infer_recurrence;
  op.reference = ForTools<Reference>(recurrence_reference);
  op.rounding = recurrence_rounding;
  op.variants = {{.name = "recurrent",
                  .summary = "a workgroup keeps some columns of a state in registers",
                  .judge =
                      [](const Call& call, const Capabilities& device) {
                        const Sequences all = describe_recurrence(call).sequences;
                        const bool ragged = call.input_named(all.offsets).has_value();
                        return judge_loop(ragged ? all.tokens : all.length(), device);
                      },
                  .plan = plan_recurrence}};
  return completed(op);
}

Op attention_op(std::string_view name, std::string_view own_attribute) {
  Op op = recurrence_op({.name = name,
                         .inputs = {{"query"},
                                    {"key"},
                                    {"value"},
                                    {"past_state", kOptional},
                                    {"decay", kOptional},
                                    {"beta", kOptional}},
                         .outputs = {"output", "present_state"},
                         .attributes = {{.name = "q_num_heads", .required = true},
                                        {.name = "kv_num_heads", .required = true},
                                        {own_attribute, integer, Int{0}}},
                         .sample = sample_attention});
  if (op.domain == kOnnx) {
    op.outputs.emplace_back("states");
    op.attributes.push_back({kOutputCount});
  }
  return op;
}

Op delta_net_op() {
  Op op{.name = "GatedDeltaNet",
        .domain = kMicrosoft,
        .inputs = {{"query"}},
        .outputs = {"output", "final_state", "state_update"},
        .attributes = {{"gate_activation", string, "none"},
                       {"gate_lower_bound", real, -5.0},
                       {"beta_activation", string, "none"},
                       {"qk_l2_norm", flag, Int{0}},
                       {"state_update_capacity", integer, Int{0}},
                       {kOutputCount}},
        .sample = sample_delta_net};
  for (const std::string_view name :
       {"key", "value", "cu_seqlens", "decay", "beta", "initial_state", "a_log", "dt_bias"}) {
    op.inputs.push_back({name, kOptional});
  }
  return recurrence_op(op);
}

Op convolution_op(Op op) {
  if (op.inputs.empty()) {
    op.inputs = {{"input"}, {"weight"}, {"bias", kOptional}, {"past_state", kOptional}};
    op.outputs = {"output", "present_state"};
  }
  op.attributes.insert(op.attributes.begin(),
                       {{"activation", string, "none"}, {"dilation", integer, Int{1}}});
  op.infer = infer_convolution;
  op.reference = ForTools<Reference>(convolution_reference);
  op.rounding = convolution_rounding;
  op.sample = sample_convolution;
  op.variants = {{.name = "direct",
                  .summary = "a thread for each result, and for each value of the state",
                  .judge =
                      [](const Call& call, const Capabilities& device) {
                        return judge_loop(describe_convolution(call).taps, device);
                      },
                  .plan = plan_convolution}};
  return completed(op);
}

}  // namespace

std::vector<Op> ops() {
  return {
      attention_op("LinearAttention", "v_num_heads"),
      attention_op("com.microsoft.LinearAttention", "state_window"),
      delta_net_op(),
      convolution_op({.name = "CausalConvWithState"}),
      convolution_op({.name = "com.microsoft.CausalConvWithState",
                      .attributes = {{"channels_last", flag, Int{0}},
                                     {"state_window", integer, Int{0}},
                                     {"ndim", integer, Int{1}}}}),
      convolution_op({.name = "VarlenCausalConvWithState",
                      .domain = kMicrosoft,
                      .inputs = {{"input"},
                                 {"weight"},
                                 {"cumulative_sequence_length"},
                                 {"bias", kOptional},
                                 {"initial_state"},
                                 {"capture_count", kOptional}},
                      .outputs = {"output", "final_state", "state_update"},
                      .attributes = {{"state_update_capacity", integer, Int{0}}, {kOutputCount}}})};
}

}  // namespace wgk::stateful
