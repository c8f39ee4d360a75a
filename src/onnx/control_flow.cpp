#include "onnx/control_flow.h"

#include <algorithm>
#include <utility>

#include "core/text.h"

namespace wgk::onnx {
namespace {

using graph::Body;
using graph::Node;

void expect_count(std::string_view what, std::size_t found, std::size_t expected) {
  if (found != expected) refuse("{} are {}; expected {}", what, found, expected);
}

void expect_present(std::span<const ValueId> operands) {
  if (std::ranges::count(operands, kNoValue) > 0) refuse("one of its inputs is missing");
}

/// Gives the node an output for each that the body has, and a stack for each past the carried.
void add_stacks(graph::Graph& graph, Node& node, std::span<const std::optional<Port>> outputs,
                std::size_t carried) {
  if (outputs.size() < std::max(carried, node.outputs.size())) {
    refuse("its body gives {} values; expected {}", outputs.size(),
           std::max(carried, node.outputs.size()));
  }
  while (node.outputs.size() < outputs.size()) node.outputs.push_back(graph.add_value());
  for (const std::optional<Port>& port : outputs.subspan(carried)) {
    TensorType& declared = node.stacks.emplace_back().declared;
    if (port) declared = {port->dtype, port->shape.value_or(Shape{})};
    std::ranges::replace(declared.shape, -1, 0);
  }
}

void finish_loop(Body& outer, Node node, Body body) {
  graph::sort_nodes(body);
  node.kind = Node::Kind::loop;
  node.attributes.clear();
  node.bodies.push_back(std::move(body));
  outer.nodes.push_back(std::move(node));
}

/// One of Scan's lists, which has zeros where it is left out.
Shape scan_list(const Node& node, std::string_view name, std::size_t count) {
  const auto found = node.attributes.find(name);
  if (found == node.attributes.end()) return Shape(count);
  const Shape* list = std::get_if<Shape>(&found->second);
  if (list == nullptr || list->size() != count) {
    refuse("attribute {} is {}; expected {} integers", name, to_string(found->second), count);
  }
  return *list;
}

std::size_t scanned_count(const Node& node) {
  const auto found = node.attributes.find("num_scan_inputs");
  const Int* count = found == node.attributes.end() ? nullptr : std::get_if<Int>(&found->second);
  if (count == nullptr || *count < 1 || *count > std::ssize(node.operands)) {
    refuse("num_scan_inputs is missing or wrong; expected 1 to {}", node.operands.size());
  }
  return static_cast<std::size_t>(*count);
}

}  // namespace

void add_if(Body& outer, Node node, Subgraph then, Subgraph otherwise) {
  expect_count("its inputs", node.operands.size(), 1);
  expect_present(node.operands);
  node.kind = Node::Kind::branch;
  for (Subgraph* arm : {&then, &otherwise}) {
    expect_count("a branch's inputs", arm->inputs.size(), 0);
    expect_count("a branch's outputs", arm->outputs.size(), node.outputs.size());
    node.bodies.push_back(std::move(arm->body));
  }
  outer.nodes.push_back(std::move(node));
}

void add_loop(graph::Graph& graph, Body& outer, Node node, Subgraph inner) {
  node.operands.resize(std::max<std::size_t>(node.operands.size(), 2), kNoValue);
  expect_present(std::span(node.operands).subspan(2));
  expect_count("its body's inputs", inner.inputs.size(), node.operands.size());
  if (inner.outputs.empty()) refuse("its body gives no condition");
  add_stacks(graph, node, std::span(inner.outputs).subspan(1), node.operands.size() - 2);

  NodeWriter writer(graph, inner.body, node.name);
  if (node.operands[1] == kNoValue) node.operands[1] = writer.scalar(DType::boolean, 1);
  // ONNX Runtime gives the counter and the condition one axis where the body declares one.
  for (const std::size_t i : {0U, 1U}) {
    if (!inner.inputs[i] || inner.inputs[i]->shape != Shape{1}) continue;
    const ValueId declared = std::exchange(inner.body.inputs[i], graph.add_value());
    writer.give(writer.call("Reshape", {inner.body.inputs[i]}, {{"shape", Shape{1}}}), declared);
  }
  finish_loop(outer, std::move(node), std::move(inner.body));
}

void add_scan(graph::Graph& graph, Body& outer, Node node, Subgraph inner) {
  expect_present(node.operands);
  expect_count("its body's inputs", inner.inputs.size(), node.operands.size());
  const std::size_t scanned = scanned_count(node);
  const std::size_t carried = node.operands.size() - scanned;
  add_stacks(graph, node, inner.outputs, carried);
  const Shape output_axes = scan_list(node, "scan_output_axes", node.stacks.size());
  const Shape output_directions = scan_list(node, "scan_output_directions", node.stacks.size());
  for (std::size_t i = 0; i < node.stacks.size(); ++i) {
    node.stacks[i].axis = output_axes[i];
    node.stacks[i].reversed = output_directions[i] != 0;
  }

  Body& body = inner.body;
  NodeWriter before(graph, outer, node.name);
  NodeWriter inside(graph, body, node.name);
  const ValueId counter = graph.add_value();
  const ValueId from_end = inside.call("Sub", {inside.scalar(DType::int64, -1), counter});
  const Shape axes = scan_list(node, "scan_input_axes", scanned);
  const Shape directions = scan_list(node, "scan_input_directions", scanned);
  std::vector<ValueId> lengths;
  for (std::size_t i = 0; i < scanned; ++i) {
    const ValueId whole = node.operands[carried + i];
    const ValueId axis = before.scalar(DType::int64, static_cast<double>(axes[i]));
    const ValueId length = before.call("Gather", {before.call("Shape", {whole}), axis});
    lengths.push_back(before.call("Unsqueeze", {length}, {{"axes", Shape{0}}}));
    const ValueId index = directions[i] != 0 ? from_end : counter;
    inside.give(inside.call("Gather", {whole, index}, {{"axis", axes[i]}}),
                body.inputs[carried + i]);
  }

  const ValueId go_on = before.scalar(DType::boolean, 1);
  node.operands.resize(carried);
  node.operands.insert(node.operands.begin(),
                       {before.call("Concat", lengths, {{"axis", Int{0}}}), go_on});
  body.inputs.resize(carried);
  body.inputs.insert(body.inputs.begin(), {counter, graph.add_value()});
  body.outputs.insert(body.outputs.begin(), go_on);
  finish_loop(outer, std::move(node), std::move(body));
}

}  // namespace wgk::onnx
