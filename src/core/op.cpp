#include "core/op.h"

#include <algorithm>

#include "core/dtype.h"
#include "core/text.h"

namespace wgk {

bool stays_on_host(const TensorType& type) {
  // Resize's roi has two floats for each axis.
  const Int most = is_float(type.dtype) ? 2 * kMaxRank : 1;
  return type.rank() <= 1 && type.size() <= (is_signed_integer(type.dtype) ? kMaxHostValues : most);
}

const AttributeSpec* Op::attribute(std::string_view called) const {
  const auto found = std::ranges::find(attributes, called, &AttributeSpec::name);
  return found == attributes.end() ? nullptr : &*found;
}

std::string_view Op::node_type() const {
  const std::string_view bare = name.substr(name.rfind('.') + 1);
  return bare.substr(0, bare.find('-'));
}

bool Op::has_function() const { return domain != kWgk && name.ends_with(node_type()); }

bool Op::gives_list() const {
  // Where the count falls back to 1, it asks for optional outputs.
  const AttributeSpec* count = attribute(kOutputCount);
  return count != nullptr ? count->fallback != Attribute(Int{1}) : outputs.size() > 1;
}

void expect_same_dtype(const Call& call, std::size_t a, std::size_t b) {
  if (call.inputs[a].dtype == call.inputs[b].dtype) return;
  const auto name = [&](std::size_t input) {
    const std::size_t position = call.operand_index[input];
    const InputSpec& spec = call.op->inputs[std::min(position, call.op->inputs.size() - 1)];
    return spec.kind == InputKind::variadic ? text("input {}", position) : std::string(spec.name);
  };
  refuse("{} is {} but {} is {}; they must have one dtype", name(a), call.inputs[a].dtype, name(b),
         call.inputs[b].dtype);
}

void refuse_index(std::string_view op, Int index, Int size) {
  refuse("{}: index {} is out of range for an axis of size {}; expected {} to {}", op, index, size,
         -size, size - 1);
}

void refuse_count(std::string_view op, Int given, Int found) {
  refuse("{}: count is {}, but {} elements are selected; expected that number", op, given, found);
}

void refuse_position(std::string_view op, Int position, Int size) {
  refuse("{}: the position or length {} is out of range; expected 0 to {}", op, position, size - 1);
}

std::vector<std::size_t> updated_inputs(const Call& call) {
  const std::vector<InputSpec>& specs = call.op->inputs;
  std::vector<std::size_t> updated;
  for (std::size_t i = 0; i < call.inputs.size() && call.operand_index[i] < specs.size(); ++i) {
    if (specs[call.operand_index[i]].updated) updated.push_back(i);
  }
  return updated;
}

std::vector<Array> evaluate(const Call& call, Arrays inputs) {
  std::vector<Array> outputs(call.outputs.begin(), call.outputs.end());
  for (const std::size_t input : updated_inputs(call)) outputs.push_back(*inputs[input]);
  if (!call.yields_nothing()) call.op->reference(call, inputs, outputs);
  return outputs;
}

std::string output_name(const Call& call, std::size_t index) {
  const std::vector<std::string_view>& names = call.op->outputs;
  if (call.outputs.size() <= names.size()) return std::string(names[index]);
  return text("{}_{}", names.back(), index);
}

}  // namespace wgk
