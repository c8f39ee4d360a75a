#include "graph/trace.h"

#include <algorithm>
#include <utility>

namespace wgk::graph {
namespace {

bool changes_nothing(const Step& step) {
  return (step.is_view() || step.is("Cast") || step.is("Expand")) &&
         step.call.outputs[0] == step.call.inputs[0];
}

/// The step's results, where the host can and should compute them.
std::optional<std::vector<Array>> folded(const Step& step, const std::vector<Facts>& wires) {
  const auto large = [](const TensorType& type) { return type.size() > kMaxHostValues; };
  if (std::ranges::any_of(step.call.outputs, large)) return std::nullopt;
  if (step.call.op->origin == Origin::host || step.call.yields_nothing()) {
    return evaluate(step.call, {});
  }
  std::vector<const Array*> arrays;
  for (const Wire input : step.inputs) {
    if (!wires[input].known) return std::nullopt;
    arrays.push_back(&*wires[input].known);
  }
  return evaluate(step.call, arrays);
}

}  // namespace

Wire Trace::add_wire(Facts facts) {
  wires.push_back(std::move(facts));
  return wires.size() - 1;
}

Wire Trace::add_constant(const Value& tensor) {
  return add_wire({.type = tensor->type,
                   .known = tensor->type.size() <= kMaxHostValues ? tensor->host : std::nullopt,
                   .tensor = tensor});
}

Step Trace::step_for(const Op& op, const Attributes& attributes, const Operands& operands) const {
  std::vector<Operand> described(operands.size());
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (!operands[i]) continue;
    const Facts& facts = wires[*operands[i]];
    described[i] = {.type = &facts.type, .values = facts.known ? &*facts.known : nullptr};
  }
  Step step{.call = make_call(op, attributes, described)};
  for (const std::size_t index : step.call.operand_index) step.inputs.push_back(*operands[index]);
  return step;
}

std::vector<Wire> Trace::add_step(Step step) {
  if (changes_nothing(step)) return {step.inputs[0]};
  std::optional<std::vector<Array>> results = folded(step, wires);
  for (std::size_t i = 0; i < step.call.outputs.size(); ++i) {
    step.outputs.push_back(add_wire({.type = step.call.outputs[i]}));
    if (results) wires.back().known.emplace(std::move(results->at(i)));
  }
  if (results) return step.outputs;
  steps.push_back(std::move(step));
  return steps.back().outputs;
}

}  // namespace wgk::graph
