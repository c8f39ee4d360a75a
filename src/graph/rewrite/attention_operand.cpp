#include "graph/rewrite/attention_operand.h"

#include <algorithm>

#include "ops/strided/strided.h"

namespace wgk::graph {
namespace {

/// The heads that `reshape` gives each several times over: exporters add an axis after the heads,
/// stretch it, and join the two.
std::optional<ValueId> repeated_heads(Editor& editor, const Step& reshape) {
  const Step* stretch = editor.maker(reshape.inputs[0]);
  if (stretch == nullptr || !(stretch->is("Expand") || stretch->is("Tile"))) return std::nullopt;
  const Step* view = editor.maker(stretch->inputs[0]);
  if (view == nullptr || !view->is_view()) return std::nullopt;
  const std::vector values{reshape.outputs[0], stretch->outputs[0], view->outputs[0],
                           view->inputs[0]};
  const auto repeats = [](const Assumption::Facts& it) {
    const Shape& x = it.now[3].type.shape;
    const Shape& stretched = it.now[1].type.shape;
    return x.size() == 4 && stretched.size() == 5 &&
           has_shape(it.now[2], {x[0], x[1], 1, x[2], x[3]}) &&
           has_shape(it.now[1], {x[0], x[1], stretched[2], x[2], x[3]}) &&
           has_shape(it.now[0], {x[0], x[1] * stretched[2], x[2], x[3]});
  };
  return editor.assume({values, repeats}) ? std::optional(values[3]) : std::nullopt;
}

/// Moves `operand` to the input of the view that made it. `parted` is the latest value on the way
/// that had its batches and heads apart.
bool pass_view(Editor& editor, const Step& view, const Passes& passes, AttentionOperand& operand,
               ValueId& parted) {
  if (operand.axes.size() != 4) return false;
  const ValueId before = view.inputs[0];
  if (passes.repeats && operand.axes[1] == 1) {
    if (const std::optional<ValueId> heads = repeated_heads(editor, view)) {
      operand.value = *heads;
      return true;
    }
  }
  if (joins_heads(editor, operand.value, before)) {
    parted = operand.value;
  } else if (!joins_heads(editor, before, operand.value) ||
             (parted != kNoValue && !same_batches(editor, parted, before))) {
    return false;
  }
  operand.value = before;
  return true;
}

bool pass_transpose(const Step& transpose, AttentionOperand& operand) {
  Shape permutation = permutation_of(transpose);
  if (permutation.size() < operand.axes.size()) {
    if (permutation[0] != 0) return false;
    permutation = {0, 1, permutation[1] + 1, permutation[2] + 1};
  }
  for (Int& axis : operand.axes) axis = permutation[static_cast<std::size_t>(axis)];
  operand.value = transpose.inputs[0];
  return true;
}

}  // namespace

bool has_shape(const ValueInfo& info, std::initializer_list<Int> sizes) {
  return std::ranges::equal(info.type.shape, sizes);
}

Shape permutation_of(const Step& transpose) {
  const std::vector<std::size_t> axes = strided::permutation(transpose.call);
  return {axes.begin(), axes.end()};
}

bool swaps_heads(const Step* step) {
  return step != nullptr && step->is("Transpose") && permutation_of(*step) == Shape{0, 2, 1, 3};
}

bool joins_heads(Editor& editor, ValueId parted, ValueId joined) {
  const auto joins = [](const Assumption::Facts& it) {
    const Shape& x = it.now[1].type.shape;
    return x.size() == 4 && has_shape(it.now[0], {x[0] * x[1], x[2], x[3]});
  };
  return editor.assume({{joined, parted}, joins});
}

bool same_batches(Editor& editor, ValueId a, ValueId b, Int axis) {
  const auto agree = [](const Assumption::Facts& it) {
    return it.now[0].type.shape[0] == it.now[1].type.shape[it.axis];
  };
  return editor.assume({{a, b}, agree, static_cast<std::size_t>(axis)});
}

std::optional<AttentionOperand> source_of(Editor& editor, AttentionOperand operand,
                                          const Passes& passes) {
  const Int rank = std::ssize(operand.axes);
  std::optional<AttentionOperand> earliest;
  ValueId parted = kNoValue;
  while (true) {
    const TensorType& type = editor.type(operand.value);
    if (type.rank() == rank && type.dtype == passes.dtype && operand.axes.back() == rank - 1) {
      earliest = operand;
    }
    const Step* step = editor.maker(operand.value);
    if (step == nullptr) return earliest;
    if (const auto scaled = passes.scales ? editor.scaling(step) : std::nullopt) {
      operand.value = scaled->value;
      operand.factor *= scaled->factor;
    } else if (step->is("Cast") && type.dtype == DType::float32 && passes.dtype == DType::float16) {
      operand.value = step->inputs[0];
    } else if (!(step->is("Transpose") && pass_transpose(*step, operand)) &&
               !(step->is_view() && pass_view(editor, *step, passes, operand, parted))) {
      return earliest;
    }
  }
}

}  // namespace wgk::graph
