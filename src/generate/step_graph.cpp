#include "generate/step_graph.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "generate/fixed_caches.h"

namespace wgk::generate {
namespace {

using graph::Graph;
using graph::Node;

Attributes cast_to(DType dtype) { return {{"to", std::string(name_of(dtype))}}; }

ValueId last_position(onnx::NodeWriter& writer, ValueId value) {
  return writer.call("Slice", {value},
                     {{"starts", Shape{-1}}, {"ends", Shape{kMaxElements}}, {"axes", Shape{-2}}});
}

/// A prompt needs the logits of its last token alone, which saves the largest product of all.
void project_last_only(Graph& graph, ValueId logits, onnx::NodeWriter& writer) {
  std::unordered_map<ValueId, Node*> makers;
  for (Node& node : graph.main.nodes) makers.emplace(node.outputs[0], &node);
  const auto is_row = [&](ValueId value) {
    return value == kNoValue ||
           (graph.constants[value] && graph.constants[value].type().rank() <= 1);
  };
  // Only an output may depend on them, or else another node would miss the other rows.
  auto uses = count_uses(graph);
  for (ValueId value = logits;
       makers.contains(value) && uses[value] == (value == logits ? 0 : 1);) {
    Node& node = *makers.at(value);
    if (node.op == nullptr) return;
    if (node.is("MatMul") || node.is("MatMulNBits")) {
      node.operands[0] = last_position(writer, node.operands[0]);
      return;
    }
    std::vector<ValueId> varying = node.operands;
    std::erase_if(varying, is_row);
    if ((node.op->family != "elementwise" && !node.is("Identity")) || varying.size() != 1) return;
    value = varying[0];
  }
}

}  // namespace

Graph step_graph(Graph decoder, const DecoderPorts& ports, std::span<const Value> fixed,
                 bool several) {
  graph::Body added;
  onnx::NodeWriter writer(decoder, added, "generator");
  const auto give = [&](const Input& input, ValueId value) {
    if (input.value != kNoValue)
      writer.give(writer.call("Cast", {value}, cast_to(input.dtype)), input.value);
  };
  const auto shaped = [&](ValueId value, Shape shape) {
    return writer.call("Reshape", {value}, {{"shape", std::move(shape)}});
  };
  const ValueId tokens = decoder.add_value();
  const ValueId cached = decoder.add_value();
  const ValueId one = writer.scalar(DType::int64, 1);
  const ValueId count = writer.call("Gather", {writer.call("Shape", {tokens}), one});
  const ValueId total = writer.call("Add", {cached, count});
  const ValueId mask_shape =
      writer.call("Concat", {shaped(one, {1}), shaped(total, {1})}, {{"axis", Int{0}}});
  give(ports.tokens, tokens);
  give(ports.mask, writer.call("Expand", {one, mask_shape}));
  give(ports.positions, shaped(writer.call("Range", {cached, total, one}), {1, -1}));
  give(ports.has_cache, shaped(cached, {1}));
  if (!fixed.empty()) write_in_place(ports, fixed, cached, total, writer);
  if (several) project_last_only(decoder, ports.logits, writer);

  graph::Body& main = decoder.main;
  main.inputs = {tokens, cached};
  main.outputs = {shaped(last_position(writer, ports.logits), {1, -1})};
  for (std::size_t i = 0; fixed.empty() && i < ports.caches.size(); ++i) {
    main.inputs.push_back(ports.caches[i].past);
    main.outputs.push_back(ports.caches[i].present);
  }
  main.nodes.insert(main.nodes.end(), added.nodes.begin(), added.nodes.end());
  graph::sort_nodes(main);
  return decoder;
}

}  // namespace wgk::generate
