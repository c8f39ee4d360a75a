#include "ops/bfloat16.h"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>

#include "core/rng.h"
#include "ops/compose.h"

namespace wgk {
namespace {

/// Their contracts and references hold for any float dtype.
constexpr auto kLayers = std::to_array<std::string_view>({"ArgMax",
                                                          "Attention",
                                                          "AveragePool",
                                                          "BatchNormalization",
                                                          "CausalConvWithState",
                                                          "Conv",
                                                          "ConvTranspose",
                                                          "CumSum",
                                                          "GatedRMSNorm",
                                                          "Gemm",
                                                          "GlobalAveragePool",
                                                          "GroupNormalization",
                                                          "LayerNormalization",
                                                          "LinearAttention",
                                                          "LogCumSumExp",
                                                          "LogSoftmax",
                                                          "MatMul",
                                                          "MaxPool",
                                                          "RMSNormalization",
                                                          "ReduceMax",
                                                          "ReduceMean",
                                                          "ReduceSum",
                                                          "RotaryEmbedding",
                                                          "Softmax",
                                                          "SwiGLU"});

/// Each operator's dtypes and sampler from before.
std::map<std::string_view, Op>& plain_ops() {
  static std::map<std::string_view, Op> ops;
  return ops;
}

/// A fifth of the float16 calls become bfloat16.
Sample sample_bfloat16(const Op& op, Rng& rng) {
  const Op& plain = plain_ops().at(op.name);
  const bool narrowed = op.dtypes.back() != DType::bfloat16;
  Sample sample = plain.sample(narrowed ? op : plain, rng);
  const Int drawn = std::reduce(rng.draws().begin(), rng.draws().end());
  for (TensorType& input : sample.inputs) {
    if (!narrowed && drawn % 5 == 4 && input.dtype == DType::float16) input.dtype = DType::bfloat16;
  }
  return sample;
}

bool has_bfloat16(const Call& call) {
  return std::ranges::count(call.inputs, DType::bfloat16, &TensorType::dtype) > 0;
}

void plan_widened(Planner& planner) {
  const Call& call = planner.call();
  std::vector<std::optional<ShapedSlot>> inputs(call.operand_index.back() + 1);
  for (std::size_t i = 0; i < call.inputs.size(); ++i) {
    ShapedSlot input = planner.shaped_input(i);
    if (input.slot.dtype == DType::bfloat16) {
      input = compose(planner, "Cast", {{"to", "float32"}}, {input})[0];
    }
    inputs[call.operand_index[i]] = input;
  }
  std::vector<Slot> targets;
  for (std::size_t i = 0; i < call.outputs.size(); ++i) {
    const Slot y = planner.output(i);
    targets.push_back(y.dtype == DType::bfloat16 ? planner.scratch(DType::float32, y.size()) : y);
  }
  const std::vector results = compose(planner, call.op->name, call.attributes, inputs, targets);
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (call.outputs[i].dtype != DType::bfloat16) continue;
    compose(planner, "Cast", {{"to", "bfloat16"}}, {results[i]}, {planner.output(i)});
  }
}

void add_widened_variant(Op& op) {
  for (Variant& variant : op.variants) {
    variant.judge = [judge = variant.judge](const Call& call, const Capabilities& device) {
      return has_bfloat16(call) ? Verdict::cannot("it takes no bfloat16") : judge(call, device);
    };
  }
  op.variants.push_back({.name = "widened",
                         .summary = "bfloat16, cast to float32 and back",
                         .judge =
                             [](const Call& call, const Capabilities&) {
                               return has_bfloat16(call) ? Verdict::should()
                                                         : Verdict::cannot("it takes bfloat16");
                             },
                         .plan = plan_widened});
}

}  // namespace

void add_bfloat16(std::vector<Op>& ops) {
  for (Op& op : ops) {
    const auto takes = [&](DType dtype) { return std::ranges::count(op.dtypes, dtype) > 0; };
    const bool layer = std::ranges::count(kLayers, op.name) > 0;
    if (!layer && op.family != "elementwise") continue;
    if (!takes(DType::float16) || takes(DType::bfloat16)) continue;
    if (kHasTools) plain_ops().emplace(op.name, op);
    op.dtypes.push_back(DType::bfloat16);
    op.sample = sample_bfloat16;
    if (layer) add_widened_variant(op);
  }
}

}  // namespace wgk
