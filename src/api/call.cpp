#include "wgk/call.h"

#include "api/access.h"
#include "core/text.h"
#include "ops/registry.h"

namespace wgk {

std::vector<Value> values_of(const std::vector<Tensor>& tensors) {
  std::vector<Value> values;
  values.reserve(tensors.size());
  for (const Tensor& tensor : tensors) values.push_back(TensorAccess::value(tensor));
  return values;
}

std::vector<Tensor> tensors_of(std::span<const Value> values) {
  std::vector<Tensor> tensors;
  for (const Value& value : values) tensors.push_back(TensorAccess::wrap(value));
  return tensors;
}

std::vector<Tensor> call_on(Engine& engine, const Op& op, const std::vector<Tensor>& inputs,
                            const Attributes& attributes) {
  return tensors_of(engine.call(op, attributes, values_of(inputs)));
}

std::vector<Tensor> call(std::string_view op, const std::vector<Tensor>& inputs,
                         const Attributes& attributes) {
  const Op& known = op_named(op);
  for (const Tensor& input : inputs) {
    if (const Value& value = TensorAccess::value(input)) {
      return call_on(*value->engine, known, inputs, attributes);
    }
  }
  if (known.inputs.empty() || known.inputs[0].kind == InputKind::attribute) {
    refuse("{}: no input tells which Device to run on; use Device::call", op);
  }
  refuse("{}: input 0 ({}) is missing", op, known.inputs[0].name);
}

}  // namespace wgk
