#include "ops/attention/attention.h"

#include "graph/rewrite/rules.h"
#include "ops/registry.h"
#include "ops/strided/strided.h"

namespace wgk::graph {
namespace {

Shape permutation_of(const Step& transpose) {
  const std::vector<std::size_t> axes = strided::permutation(transpose.call);
  return {axes.begin(), axes.end()};
}

/// An operand, as a transposition of an earlier value, times a number.
struct Source {
  ValueId value = 0;
  Shape axes;
  double factor = 1;
};

/// The earliest one that has the operand's features as its last axis.
std::optional<Source> source_of(Editor& editor, Source source, bool may_scale) {
  if (editor.type(source.value).rank() != 4) return std::nullopt;
  std::optional<Source> earliest;
  while (true) {
    if (source.axes[3] == 3) earliest = source;
    const Step* step = editor.maker(source.value);
    if (const std::optional<Editor::Scaled> scaled = editor.scaling(step); scaled && may_scale) {
      source.value = scaled->value;
      source.factor *= scaled->factor;
    } else if (step != nullptr && step->is("Transpose")) {
      const Shape permutation = permutation_of(*step);
      for (Int& axis : source.axes) axis = permutation[static_cast<std::size_t>(axis)];
      source.value = step->inputs[0];
    } else {
      return earliest;
    }
  }
}

bool take_scores(Editor& editor, Step& last, ValueId scores, ValueId mask) {
  double scale = 1;
  if (const auto scaled = editor.scaling(editor.maker(scores));
      scaled && editor.uses(scores) == 1) {
    scores = scaled->value;
    scale = scaled->factor;
  }
  const Step* product = editor.sole_maker(scores, "MatMul");
  if (product == nullptr) return false;
  const auto q = source_of(editor, {.value = product->inputs[0], .axes = {0, 1, 2, 3}}, true);
  const auto k = source_of(editor, {.value = product->inputs[1], .axes = {0, 1, 3, 2}}, true);
  const auto v = source_of(editor, {.value = last.inputs[1], .axes = {0, 1, 2, 3}}, false);
  return q && k && v &&
         editor.replace(last, op_named("FusedAttention"),
                        {{"scale", scale * q->factor * k->factor},
                         {"q_axes", q->axes},
                         {"k_axes", k->axes},
                         {"v_axes", v->axes}},
                        {q->value, k->value, v->value, mask});
}

void take_products(Editor& editor, Step& last) {
  const Step* softmax = editor.sole_maker(last.inputs[0], "Softmax");
  if (softmax == nullptr || !softmax->call.has("axis")) return;
  const Int axis = softmax->call.integer("axis");
  const ValueId logits = softmax->inputs[0];
  if ((axis != -1 && axis != 3) || take_scores(editor, last, logits, kNoValue)) return;
  for (const auto& [scores, mask] : either_way(editor.sole_maker(logits, "Add"))) {
    if (take_scores(editor, last, scores, mask)) return;
  }
}

void take_transposition(Editor& editor, Step& last) {
  const Step* step = editor.sole_maker(last.inputs[0], "FusedAttention");
  if (step == nullptr || step->call.has("y_axes")) return;
  Attributes attributes = step->call.attributes;
  attributes["y_axes"] = permutation_of(last);
  if (editor.replace(last, *step->call.op, attributes, step->operands)) {
    last.name = step->name;
  }
}

}  // namespace

void fuse_attention(Editor& editor, Step& last) {
  if (last.is("MatMul")) take_products(editor, last);
  if (last.is("Transpose")) take_transposition(editor, last);
}

}  // namespace wgk::graph
