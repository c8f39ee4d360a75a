#include "ops/elementwise/fusion.h"

#include <numeric>

#include "ops/elementwise/chain.h"

namespace wgk::elementwise {
namespace {

const Op& fused_op() {
  static const Op fused = [] {
    Op op = family_op("Elementwise");
    op.inputs = {{.name = "inputs", .kind = InputKind::variadic}};
    op.outputs = {"output"};
    return op;
  }();
  return fused;
}

}  // namespace

bool can_fuse(const Call& call) {
  return call.op->family == "elementwise" && call.op->name != "CastLike";
}

Call fuse(std::span<const TensorType> inputs, std::span<const Link> links) {
  Chain chain;
  for (const TensorType& input : inputs) chain.inputs.push_back(input.dtype);
  std::vector<std::size_t> positions(inputs.size());
  std::iota(positions.begin(), positions.end(), 0);

  // The chain's number for each of the caller's, and for each of one link's own.
  std::vector<std::size_t> values = positions;
  for (const Link& link : links) {
    std::vector<std::size_t> own;
    for (const std::size_t operand : link.operands) own.push_back(values.at(operand));
    for (Operation& step : chain_of(*link.call).steps) {
      for (std::size_t& operand : step.operands) operand = own.at(operand);
      own.push_back(inputs.size() + chain.steps.size());
      chain.steps.push_back(std::move(step));
    }
    values.push_back(own.back());
  }
  return {.op = &fused_op(),
          .attributes = encoded(chain),
          .inputs = {inputs.begin(), inputs.end()},
          .outputs = links.back().call->outputs,
          .operand_index = positions};
}

std::string_view activation_name(const Call& call) {
  if (!can_fuse(call) || call.inputs.size() != 1 || !is_real(call.outputs[0].dtype)) return "";
  const Chain chain = chain_of(call);
  if (chain.steps.size() != 1 || chain.steps[0].operands.size() != 1) return "";
  const Function& function = *chain.steps[0].function;
  return function.real.wgsl.empty() || !function.constants[0].name.empty() ? "" : function.name;
}

void set_activation(Dispatch& dispatch, std::string_view name) {
  dispatch.set("ACTIVATION",
               name.empty() ? "x" : substituted(function_named(name).real.wgsl, "$a", "x"));
}

double activate(std::string_view name, double x) {
  return name.empty() ? x : function_named(name).real.reference({.a = x});
}

}  // namespace wgk::elementwise
