#include "graph/graph.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "core/text.h"
#include "graph/sequence.h"

namespace wgk::graph {

Variable on_host(Array elements) {
  return {.elements = std::make_shared<const Array>(std::move(elements))};
}

Variable integer_on_host(Int value) {
  Array number({.dtype = DType::int64});
  number.set_integer(0, value);
  return on_host(std::move(number));
}

bool Node::needs_elements(std::size_t operand) const {
  if (operands[operand] == kNoValue) return false;
  if (kind == Kind::sequence) return sequence_op->takes(operand) == SequenceOp::Takes::integers;
  if (kind != Kind::call) return operand < (kind == Kind::loop ? 2 : 1);
  return operand < op->inputs.size() && op->inputs[operand].kind == InputKind::attribute;
}

ValueId Graph::add_value(Variable constant) {
  constants.push_back(std::move(constant));
  return constants.size() - 1;
}

std::vector<ValueId> reads_of(const Node& node) {
  std::vector<ValueId> reads = node.operands;
  std::erase(reads, kNoValue);
  for (const Body& body : node.bodies) {
    std::unordered_set<ValueId> seen(body.inputs.begin(), body.inputs.end());
    for (const Node& inner : body.nodes) seen.insert(inner.outputs.begin(), inner.outputs.end());
    const auto capture = [&](const std::vector<ValueId>& values) {
      for (const ValueId value : values) {
        if (seen.insert(value).second) reads.push_back(value);
      }
    };
    for (const Node& inner : body.nodes) capture(reads_of(inner));
    capture(body.outputs);
  }
  return reads;
}

void for_each_node(const Body& body, const std::function<void(const Node&)>& visit) {
  for (const Node& node : body.nodes) {
    for (const Body& inner : node.bodies) for_each_node(inner, visit);
    visit(node);
  }
}

void sort_nodes(Body& body) {
  std::unordered_map<ValueId, std::size_t> makers;
  for (std::size_t i = 0; i < body.nodes.size(); ++i) {
    for (const ValueId output : body.nodes[i].outputs) makers.emplace(output, i);
  }
  enum class State : std::uint8_t { unseen, open, placed };
  std::vector<State> states(body.nodes.size());
  std::vector<Node> sorted;
  // A chain of nodes may be too long for recursion.
  std::vector<std::pair<std::size_t, std::vector<ValueId>>> path;
  const auto enter = [&](std::size_t i) {
    if (states[i] == State::open) refuse("{} depends on its own output", body.nodes[i].name);
    if (states[i] == State::placed) return;
    states[i] = State::open;
    path.emplace_back(i, reads_of(body.nodes[i]));
  };
  for (std::size_t first = 0; first < body.nodes.size(); ++first) {
    for (enter(first); !path.empty();) {
      auto& [i, reads] = path.back();
      if (reads.empty()) {
        states[i] = State::placed;
        sorted.push_back(std::move(body.nodes[i]));
        path.pop_back();
        continue;
      }
      const auto maker = makers.find(reads.back());
      reads.pop_back();
      if (maker != makers.end()) enter(maker->second);
    }
  }
  body.nodes = std::move(sorted);
}

std::vector<const Node*> live_nodes(const Body& body, std::span<const ValueId> outputs) {
  std::unordered_set<ValueId> needed(outputs.begin(), outputs.end());
  std::vector<const Node*> live;
  for (const Node& node : body.nodes | std::views::reverse) {
    const auto is_needed = [&](ValueId value) { return needed.contains(value); };
    if (std::ranges::none_of(node.outputs, is_needed)) continue;
    live.push_back(&node);
    for (const ValueId value : reads_of(node)) needed.insert(value);
  }
  std::ranges::reverse(live);
  return live;
}

}  // namespace wgk::graph
