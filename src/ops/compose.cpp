#include "ops/compose.h"

#include "core/text.h"
#include "ops/registry.h"

namespace wgk {
namespace {

void check_holds(const Slot& slot, const TensorType& type, std::string_view op) {
  if (slot.dtype == type.dtype && slot.bytes >= type.bytes()) return;
  fail(ErrorKind::internal, "{} takes {} {}, but its slot holds {} of {}", op, type.dtype,
       type.shape, slot.size(), slot.dtype);
}

}  // namespace

std::vector<ShapedSlot> compose(Planner& planner, std::string_view op, const Attributes& attributes,
                                const std::vector<std::optional<ShapedSlot>>& inputs,
                                std::vector<Slot> outputs) {
  std::vector<TensorType> types(inputs.size());
  std::vector<Operand> operands(inputs.size());
  std::vector<Slot> slots;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const std::optional<ShapedSlot>& input = inputs[i];
    if (!input) continue;
    types[i] = {.dtype = input->slot.dtype, .shape = input->shape};
    operands[i].type = &types[i];
    check_holds(slots.emplace_back(input->slot), types[i], op);
  }
  const Call call = make_call(op_named(op), attributes, operands);
  if (call.op->origin != Origin::kernels) {
    fail(ErrorKind::internal, "{} has no kernel; give a slot another shape with `shaped`", op);
  }
  std::vector<ShapedSlot> results;
  for (std::size_t i = 0; i < call.outputs.size(); ++i) {
    const TensorType& type = call.outputs[i];
    if (i == outputs.size()) outputs.push_back(planner.scratch(type.dtype, type.size()));
    check_holds(outputs[i], type, op);
    results.push_back(outputs[i].shaped(type.shape));
  }
  planner.include(call, slots, outputs);
  return results;
}

}  // namespace wgk
