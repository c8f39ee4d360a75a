#include "wgk/call.h"

#include "api/access.h"
#include "core/text.h"
#include "ops/registry.h"

namespace wgk {

std::vector<Tensor> call(std::string_view op, const std::vector<Tensor>& inputs,
                         const Attributes& attributes) {
  const Op& known = op_named(op);
  std::vector<Value> operands;
  operands.reserve(inputs.size());
  for (const Tensor& input : inputs) operands.push_back(TensorAccess::value(input));
  if (operands.empty() || !operands[0]) {
    refuse("{}: input 0 ({}) is missing", op, known.inputs[0].name);
  }
  std::vector<Tensor> outputs;
  for (Value& output : operands[0]->engine->call(known, attributes, operands)) {
    outputs.push_back(TensorAccess::wrap(std::move(output)));
  }
  return outputs;
}

}  // namespace wgk
