#include "graph/joined_weights.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <map>
#include <utility>

#include "ops/registry.h"

namespace wgk::graph {
namespace {

/// No exporter puts more nodes between a projection and its attention.
constexpr int kMostNodesToAttention = 10;

/// For each value, the nodes that read its elements. Null stands for the graph's caller.
using Readers = std::vector<std::vector<const Node*>>;

Readers readers_of(const Graph& graph) {
  Readers readers(graph.constants.size());
  for (const Node& node : graph.main.nodes) {
    if (node.kind == Node::Kind::call && node.op->origin == Origin::host) continue;
    for (const ValueId value : reads_of(node)) readers[value].push_back(&node);
  }
  for (const std::vector<ValueId>* ports : {&graph.main.inputs, &graph.main.outputs}) {
    for (const ValueId value : *ports) readers[value].push_back(nullptr);
  }
  return readers;
}

bool is_call_of(const Node* node, std::string_view op) {
  return node != nullptr && node->kind == Node::Kind::call && node->is(op);
}

/// Whether `value` is only scaled, shifted and parted into heads on its way to another product.
bool leads_to_attention(ValueId value, const Readers& readers) {
  constexpr std::array kOnTheWay{"Add", "Mul", "Div", "Reshape", "Transpose"};
  bool reshaped = false;
  for (int i = 0; i < kMostNodesToAttention && readers[value].size() == 1; ++i) {
    const Node* node = readers[value][0];
    if (std::ranges::none_of(kOnTheWay, [&](const char* op) { return is_call_of(node, op); })) {
      return reshaped && is_call_of(node, "MatMul");
    }
    reshaped = reshaped || node->is("Reshape");
    value = node->outputs[0];
  }
  return false;
}

/// The weights of such products, by the input that they share.
std::map<ValueId, std::vector<ValueId>> projections_of(const Graph& graph) {
  const Readers readers = readers_of(graph);
  std::map<ValueId, std::vector<ValueId>> projections;
  for (const Node& node : graph.main.nodes) {
    if (!is_call_of(&node, "MatMul") || node.operands.size() != 2 || node.outputs.size() != 1) {
      continue;
    }
    const ValueId weight = node.operands[1];
    if (weight != kNoValue && graph.constants[weight].tensor && readers[weight].size() == 1 &&
        leads_to_attention(node.outputs[0], readers)) {
      projections[node.operands[0]].push_back(weight);
    }
  }
  return projections;
}

/// Null where they do not belong together.
Value side_by_side(const Graph& graph, Engine& engine, const std::vector<ValueId>& weights) {
  const TensorType& first = graph.constants[weights[0]].type();
  if (weights.size() < 2 || weights.size() > 3 || first.rank() != 2) return nullptr;
  std::vector<Value> parts;
  for (const ValueId weight : weights) {
    if (graph.constants[weight].type() != first) return nullptr;
    parts.push_back(graph.constants[weight].tensor);
  }
  const TensorType type{first.dtype, {first.shape[0], std::ssize(parts) * first.shape[1]}};
  const Capabilities* gpu = engine.gpu();
  if (type.bytes() > kMostJoinedBytes ||
      (gpu != nullptr && type.bytes() > gpu->limits.binding_bytes)) {
    return nullptr;
  }
  return engine.call(op_named("Concat"), {{"axis", Int{1}}}, parts,
                     {.outputs = {engine.keep(Array(type))}})[0];
}

}  // namespace

void join_weights(Graph& graph, Engine& engine) {
  std::vector<Node> slices;
  for (const auto& [input, weights] : projections_of(graph)) {
    Value tensor = side_by_side(graph, engine, weights);
    if (!tensor) continue;
    const ValueId joined = graph.add_value({.tensor = std::move(tensor)});
    for (Int start = 0; const ValueId weight : weights) {
      const Int end = start + std::exchange(graph.constants[weight], {}).type().shape[1];
      const Attributes columns{{"starts", Shape{start}}, {"ends", Shape{end}}, {"axes", Shape{1}}};
      slices.push_back(
          {"a part of joined weights", &op_named("Slice"), columns, {joined}, {weight}});
      start = end;
    }
    engine.trim();
  }
  std::vector<Node>& nodes = graph.main.nodes;
  nodes.insert(nodes.begin(), std::move_iterator(slices.begin()), std::move_iterator(slices.end()));
}

}  // namespace wgk::graph
