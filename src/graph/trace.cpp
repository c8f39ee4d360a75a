#include "graph/trace.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "core/text.h"
#include "runtime/key.h"

namespace wgk::graph {
namespace {

Step step_of(Node node, Call call) {
  Step step{std::move(node), std::move(call)};
  for (const std::size_t i : step.call.operand_index) step.inputs.push_back(step.operands[i]);
  return step;
}

class Tracer {
 public:
  Tracer(const Block& block, std::span<const Variable> inputs, const Unstable& unstable)
      : trace_{.block = &block}, unstable_(&unstable), same_as_(block.constants.size()) {
    for (const Variable& constant : block.constants) {
      trace_.add_value(constant ? ValueInfo{constant.type(), constant.elements} : ValueInfo{},
                       static_cast<bool>(constant));
    }
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      trace_.infos[block.body.inputs[i]] = {inputs[i].type(), inputs[i].elements};
    }
    std::iota(same_as_.begin(), same_as_.end(), 0);
  }

  Trace run() && {
    for (const Node& node : trace_.block->body.nodes) within(node.name, [&] { add(node); });
    for (const ValueId output : trace_.block->body.outputs) {
      trace_.outputs.push_back(same_as_[output]);
    }
    return std::move(trace_);
  }

 private:
  void add(const Node& node) {
    Placed placed = place(node, Infos(trace_.infos), trace_.block->needs, trace_.constant);
    for (std::size_t i = 0; i < node.outputs.size(); ++i) {
      trace_.infos[node.outputs[i]] = std::move(placed.outputs[i]);
      trace_.constant[node.outputs[i]] = placed.constant;
    }
    if (!placed.constant) trace_.nodes.push_back({&node, placed.on_host, placed.most_elements});
    if (repeats_another(node) || placed.on_host) return;
    if (changes_nothing(node, placed.call)) {
      same_as_[node.outputs[0]] = same_as_[node.operands[0]];
      return;
    }
    // Its step stays only if the mask is read.
    if (drops_nothing(node, placed.call)) same_as_[node.outputs[0]] = same_as_[node.operands[0]];
    Step& step = trace_.steps.emplace_back(step_of(node, std::move(placed.call)));
    for (std::vector<ValueId>* values : {&step.operands, &step.inputs}) {
      for (ValueId& value : *values) value = value == kNoValue ? value : same_as_[value];
    }
  }

  bool repeats_another(const Node& node) {
    if (std::ranges::any_of(node.op->inputs, &InputSpec::updated)) return false;
    std::string key = signature_of(node);
    for (const ValueId operand : node.operands) {
      append_key(key, operand == kNoValue ? operand : same_as_[operand]);
    }
    // One twin may be the host's and the other not.
    append_key(key, trace_.infos[node.outputs[0]].elements != nullptr);
    const auto [first, added] = seen_.emplace(std::move(key), &node);
    for (std::size_t i = 0; !added && i < node.outputs.size(); ++i) {
      same_as_[node.outputs[i]] = same_as_[first->second->outputs[i]];
    }
    return !added;
  }

  [[nodiscard]] bool slices_forward(const Node& node, const Call& call) const {
    constexpr std::size_t kSteps = 4;
    if (!node.is("Slice")) return false;
    if (!call.has("steps")) return true;
    const bool given = node.operands.size() > kSteps && node.operands[kSteps] != kNoValue;
    return (!given || trace_.constant[node.operands[kSteps]]) &&
           std::ranges::all_of(call.integers("steps"), [](Int step) { return step > 0; });
  }

  [[nodiscard]] bool drops_nothing(const Node& node, const Call& call) const {
    constexpr std::size_t kTrainingMode = 2;
    if (!node.is("Dropout")) return false;
    const ValueId mode = node.operands[kTrainingMode];
    return !call.has("training_mode") || ((mode == kNoValue || trace_.constant[mode]) &&
                                          call.tensor("training_mode").real(0) == 0);
  }

  bool changes_nothing(const Node& node, const Call& call) {
    if (call.inputs.empty() || call.outputs[0] != call.inputs[0]) return false;
    if (node.is("Identity") || node.is("Cast") || node.is("CastLike")) return true;
    const ValueId y = node.outputs[0];
    if (!node.is_view() && !node.is("Expand") && !slices_forward(node, call)) return false;
    if (unstable_->contains(y)) return false;
    trace_.assumptions.push_back(
        {{y, node.operands[0]}, [](const auto& it) { return it.now[0].type == it.now[1].type; }});
    return true;
  }

  Trace trace_;
  const Unstable* unstable_;
  /// For each value, the first that has the same elements.
  std::vector<ValueId> same_as_;
  std::unordered_map<std::string, const Node*> seen_;
};

}  // namespace

bool Assumption::holds(const Trace& trace, const std::vector<ValueInfo>& infos,
                       const std::vector<std::size_t>& places) const {
  return test({.now = Infos(infos, &places), .traced = Infos(trace.infos, &values), .axis = axis});
}

ValueId Trace::add_value(ValueInfo info, bool is_constant) {
  infos.push_back(std::move(info));
  constant.push_back(is_constant);
  return infos.size() - 1;
}

Step Trace::step_for(Node node) const {
  Call call = call_of(node, Infos(infos));
  return step_of(std::move(node), std::move(call));
}

Trace trace(const Block& block, std::span<const Variable> inputs, const Unstable& unstable) {
  return Tracer(block, inputs, unstable).run();
}

}  // namespace wgk::graph
