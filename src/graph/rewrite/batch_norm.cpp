#include "graph/rewrite/batch_norm.h"

#include <string>
#include <utility>

#include "ops/registry.h"

namespace wgk::graph {

bool is_affine(const Step& step) {
  return step.is("BatchNormalization") && !step.call.flag("training_mode") &&
         step.call.flag("spatial");
}

Affine affine_of(Editor& editor, const Step& step) {
  const auto wide = [&](std::size_t input) {
    return cast_to(editor, step, DType::float32, step.inputs[input]);
  };
  Array epsilon;
  epsilon.set_real(0, step.call.real("epsilon"));
  const ValueId variance =
      editor.insert(step, op_named("Add"), {}, {wide(4), editor.add_constant(std::move(epsilon))});
  const ValueId deviation = editor.insert(step, op_named("Sqrt"), {}, {variance});
  return {.mean = wide(3),
          .factor = editor.insert(step, op_named("Div"), {}, {wide(1), deviation}),
          .offset = wide(2)};
}

ValueId apply_affine(Editor& editor, const Step& next, const Affine& affine, ValueId x) {
  ValueId y = cast_to(editor, next, DType::float32, x);
  y = editor.insert(next, op_named("Sub"), {}, {y, affine.mean});
  y = editor.insert(next, op_named("Mul"), {}, {y, affine.factor});
  y = editor.insert(next, op_named("Add"), {}, {y, affine.offset});
  return cast_to(editor, next, editor.type(x).dtype, y);
}

ValueId cast_to(Editor& editor, const Step& next, DType dtype, ValueId value) {
  if (editor.type(value).dtype == dtype) return value;
  return editor.insert(next, op_named("Cast"), {{"to", std::string(name_of(dtype))}}, {value});
}

}  // namespace wgk::graph
