#include "wgk/call.h"

#include "api/access.h"
#include "core/text.h"
#include "ops/registry.h"

namespace wgk {

std::vector<Tensor> call_on(Engine& engine, const Op& op, const std::vector<Tensor>& inputs,
                            const Attributes& attributes) {
  std::vector<Value> operands;
  operands.reserve(inputs.size());
  for (const Tensor& input : inputs) operands.push_back(TensorAccess::value(input));
  std::vector<Tensor> outputs;
  for (Value& output : engine.call(op, attributes, operands)) {
    outputs.push_back(TensorAccess::wrap(std::move(output)));
  }
  return outputs;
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
