#include "generate/step_graph.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "onnx/node_writer.h"
#include "ops/registry.h"

namespace wgk::generate {
namespace {

using graph::Graph;
using graph::Node;

// GroupQueryAttention's operands.
constexpr std::size_t kPastKey = 3;
constexpr std::size_t kLengths = 5;
constexpr std::size_t kTotalLength = 6;

bool is_grouped_attention(const Node& node) {
  return node.op != nullptr && node.is("GroupQueryAttention") &&
         node.operands.size() > kTotalLength && node.outputs.size() == 3;
}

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
  std::unordered_map<ValueId, Int> uses;
  for (const Node& node : graph.main.nodes) {
    for (const ValueId value : graph::reads_of(node)) ++uses[value];
  }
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

void write_in_place(Graph& graph, ValueId last_index) {
  for (Node& node : graph.main.nodes) {
    if (!is_grouped_attention(node)) continue;
    node.op = &op_named("CachedAttention");
    node.operands[kLengths] = last_index;
    node.operands[kTotalLength] = kNoValue;
    node.outputs.resize(1);
    node.attributes.erase(std::string(kOutputCount));
    // Our cache holds the whole context, so that `rewind` finds what a window has passed.
    node.attributes.erase("sliding_window_cache");
  }
}

}  // namespace

bool caches_in_place(const Graph& decoder, const DecoderPorts& ports) {
  std::unordered_map<ValueId, Int> uses;
  std::unordered_map<ValueId, ValueId> presents;
  for (const Node& node : decoder.main.nodes) {
    for (const ValueId value : graph::reads_of(node)) ++uses[value];
    if (!is_grouped_attention(node)) continue;
    for (const std::size_t i : {0U, 1U})
      presents[node.operands[kPastKey + i]] = node.outputs[1 + i];
  }
  return presents.size() == ports.caches.size() &&
         std::ranges::all_of(ports.caches, [&](const CachePort& cache) {
           return uses[cache.past] == 1 && uses[cache.present] == 0 &&
                  presents.contains(cache.past) && presents[cache.past] == cache.present;
         });
}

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
  if (!fixed.empty()) {
    const ValueId last = shaped(writer.call("Sub", {total, one}), {1});
    write_in_place(decoder, writer.call("Cast", {last}, cast_to(DType::int32)));
  }
  if (several) project_last_only(decoder, ports.logits, writer);

  graph::Body& main = decoder.main;
  main.inputs = {tokens, cached};
  main.outputs = {shaped(last_position(writer, ports.logits), {1, -1})};
  for (std::size_t i = 0; i < ports.caches.size(); ++i) {
    const CachePort& cache = ports.caches[i];
    if (fixed.empty()) {
      main.inputs.push_back(cache.past);
      main.outputs.push_back(cache.present);
    } else {
      decoder.constants[cache.past].tensor = fixed[i];
    }
  }
  main.nodes.insert(main.nodes.end(), added.nodes.begin(), added.nodes.end());
  graph::sort_nodes(main);
  return decoder;
}

}  // namespace wgk::generate
