#include "graph/inference.h"

#include <algorithm>
#include <utility>

#include "core/text.h"
#include "runtime/key.h"

namespace wgk::graph {
namespace {

std::vector<Operand> operands_of(const Node& node, const Infos& infos) {
  std::vector<Operand> operands(node.operands.size());
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (node.operands[i] == kNoValue) continue;
    const ValueInfo& info = infos[node.operands[i]];
    operands[i] = {.type = &info.type, .values = info.elements.get()};
  }
  return operands;
}

void check_output_count(const Node& node, const Call& call) {
  if (call.outputs.size() == node.outputs.size()) return;
  refuse("it names {} outputs, but {} gives {}", node.outputs.size(), node.op->name,
         call.outputs.size());
}

}  // namespace

bool same_elements(const Array* a, const Array* b) {
  return a == b || (a != nullptr && b != nullptr && std::ranges::equal(a->bytes(), b->bytes()));
}

Call call_of(const Node& node, const Infos& infos, bool on_host) {
  Call call = make_call(*node.op, node.attributes, operands_of(node, infos), on_host);
  check_output_count(node, call);
  return call;
}

bool update_call(Call& call, const Node& node, const Infos& infos) {
  const bool changed = resize_call(call, operands_of(node, infos));
  check_output_count(node, call);
  return changed;
}

Int largest_output(const Call& call) {
  Int largest = 0;
  for (const TensorType& output : call.outputs) largest = std::max(largest, output.size());
  return largest;
}

Elements elements_of(const Node& node, const Call& call, const Infos& infos) {
  std::vector<const Array*> inputs;
  inputs.reserve(call.inputs.size());
  for (const std::size_t i : call.operand_index) {
    inputs.push_back(infos[node.operands[i]].elements.get());
  }
  Elements elements;
  for (Array& result : evaluate(call, inputs)) {
    elements.push_back(std::make_shared<const Array>(std::move(result)));
  }
  return elements;
}

std::vector<ValueInfo> outputs_of(const Call& call, const Elements& elements) {
  std::vector<ValueInfo> outputs;
  outputs.reserve(call.outputs.size());
  for (std::size_t i = 0; i < call.outputs.size(); ++i) {
    outputs.push_back({call.outputs[i], elements.empty() ? nullptr : elements[i]});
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
