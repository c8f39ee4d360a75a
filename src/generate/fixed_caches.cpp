#include "generate/fixed_caches.h"

#include <algorithm>

#include "core/dtype.h"
#include "ops/registry.h"

namespace wgk::generate {
namespace {

using graph::Graph;
using graph::Node;

/// The place of each value's node in the main body.
std::unordered_map<ValueId, std::size_t> places_of_makers(const Graph& graph) {
  std::unordered_map<ValueId, std::size_t> places;
  for (std::size_t i = 0; i < graph.main.nodes.size(); ++i) {
    for (const ValueId output : graph.main.nodes[i].outputs) places.emplace(output, i);
  }
  return places;
}

bool attends_with(const Node& node, const CachePort& cache) {
  if (!node.is("GroupQueryAttention") || node.operands.size() <= kTotalLength ||
      node.outputs.size() != 3) {
    return false;
  }
  return node.operands[cache.present == node.outputs[1] ? kPastKey : kPastKey + 1] == cache.past &&
         cache.present != node.outputs[0];
}

bool concatenates(const Node& node, const CachePort& cache) {
  if (!node.is("Concat") || node.operands.size() != 2 || node.operands[0] != cache.past ||
      !node.attributes.contains("axis")) {
    return false;
  }
  const Attribute& axis = node.attributes.find("axis")->second;
  const DType dtype = cache.empty.dtype;
  return (axis == Attribute(Int{kPositionAxis}) || axis == Attribute(Int{-2})) &&
         (dtype == DType::float32 || dtype == DType::float16);
}

void attend_in_place(Node& node, ValueId last_position) {
  node.op = &op_named("CachedAttention");
  node.operands[kLengths] = last_position;
  node.operands[kTotalLength] = kNoValue;
  node.outputs.resize(1);
  node.attributes.erase(std::string(kOutputCount));
  // Our cache holds the whole context, so that `rewind` finds what a window has passed.
  node.attributes.erase("sliding_window_cache");
}

}  // namespace

std::unordered_map<ValueId, Int> count_uses(const Graph& graph) {
  std::unordered_map<ValueId, Int> uses;
  for (const Node& node : graph.main.nodes) {
    for (const ValueId value : graph::reads_of(node)) ++uses[value];
  }
  return uses;
}

bool caches_in_place(const Graph& decoder, const DecoderPorts& ports) {
  const auto makers = places_of_makers(decoder);
  const auto all = [&](auto grows) {
    return std::ranges::all_of(ports.caches, [&](const CachePort& cache) {
      if (!makers.contains(cache.present)) return false;
      const Node& node = decoder.main.nodes[makers.at(cache.present)];
      return node.op != nullptr && grows(node, cache);
    });
  };
  auto uses = count_uses(decoder);
  const auto attends_alone = [&](const Node& node, const CachePort& cache) {
    return attends_with(node, cache) && uses[cache.past] == 1 && uses[cache.present] == 0 &&
           std::ranges::count_if(ports.caches, [&](const CachePort& other) {
             return std::ranges::count(node.outputs, other.present) > 0;
           }) == 2;
  };
  return all(concatenates) || all(attends_alone);
}

void write_in_place(const DecoderPorts& ports, std::span<const Value> fixed, ValueId cached,
                    ValueId total, onnx::NodeWriter& writer) {
  Graph& decoder = writer.graph();
  const auto as_list = [&](ValueId value) {
    return writer.call("Reshape", {value}, {{"shape", Shape{1}}});
  };
  const ValueId start = as_list(cached);
  const ValueId last = as_list(writer.call("Sub", {total, writer.scalar(DType::int64, 1)}));
  const ValueId last_position = writer.call("Cast", {last}, {{"to", "int32"}});
  const auto makers = places_of_makers(decoder);
  for (std::size_t i = 0; i < fixed.size(); ++i) {
    const CachePort& cache = ports.caches[i];
    Node& node = decoder.main.nodes[makers.at(cache.present)];
    if (!node.is("Concat")) {
      decoder.constants[cache.past].tensor = fixed[i];
      if (node.is("GroupQueryAttention")) attend_in_place(node, last_position);
      continue;
    }
    const ValueId whole = decoder.add_value({.tensor = fixed[i]});
    node.op = &op_named("AppendToCache");
    node.operands = {whole, node.operands[1], start};
    node.attributes.clear();
    // Most models only ask for its shape, and then nothing is copied.
    const Attributes front{{"starts", Shape{0}}, {"axes", Shape{kPositionAxis}}};
    writer.give(writer.call("Slice", {whole, kNoValue, start}, front), cache.past);
  }
}

}  // namespace wgk::generate
