#include "graph/inference.h"

#include <algorithm>
#include <utility>

#include "core/text.h"
#include "runtime/key.h"

namespace wgk::graph {

bool same_elements(const Array* a, const Array* b) {
  return a == b || (a != nullptr && b != nullptr && std::ranges::equal(a->bytes(), b->bytes()));
}

Call call_of(const Node& node, const Infos& infos, bool on_host) {
  std::vector<Operand> operands(node.operands.size());
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (node.operands[i] == kNoValue) continue;
    const ValueInfo& info = infos[node.operands[i]];
    operands[i] = {.type = &info.type, .values = info.elements.get()};
  }
  Call call = make_call(*node.op, node.attributes, operands, on_host);
  if (call.outputs.size() != node.outputs.size()) {
    refuse("it names {} outputs, but {} gives {}", node.outputs.size(), node.op->name,
           call.outputs.size());
  }
  return call;
}

Int largest_output(const Call& call) {
  Int largest = 0;
  for (const TensorType& output : call.outputs) largest = std::max(largest, output.size());
  return largest;
}

std::vector<ValueInfo> outputs_of(const Node& node, const Call& call, const Infos& infos,
                                  bool on_host) {
  std::vector<ValueInfo> outputs;
  outputs.reserve(call.outputs.size());
  for (const TensorType& type : call.outputs) outputs.push_back({.type = type});
  if (!on_host) return outputs;
  std::vector<const Array*> inputs;
  for (const std::size_t i : call.operand_index) {
    inputs.push_back(infos[node.operands[i]].elements.get());
  }
  std::vector<Array> results = evaluate(call, inputs);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    outputs[i].elements = std::make_shared<const Array>(std::move(results[i]));
  }
  return outputs;
}

std::string signature_of(const Node& node) {
  std::string key;
  append_key(key, node.op, node.operands.size(), node.outputs.size());
  append_attributes(key, node.attributes);
  return key;
}

void append_info(std::string& key, const TensorType& type, const Array* elements) {
  append_key(key, type.dtype, elements != nullptr);
  append_list(key, type.shape);
  if (elements == nullptr) return;
  for (const std::byte byte : elements->bytes()) key += static_cast<char>(byte);
}

}  // namespace wgk::graph
