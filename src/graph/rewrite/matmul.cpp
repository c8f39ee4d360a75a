#include <algorithm>

#include "core/text.h"
#include "graph/rewrite/rules.h"
#include "ops/elementwise/fusion.h"
#include "ops/registry.h"
#include "ops/strided/strided.h"

namespace wgk::graph {
namespace {

/// Any of the family's steps, in the terms of FusedProduct.
struct Draft {
  Attributes attributes;
  std::vector<ValueId> operands;

  explicit Draft(const Step& step) : attributes(step.call.attributes), operands(step.inputs) {
    if (operands.size() == 2) attributes.erase("beta");
    attributes.erase(std::string(kOpset));
  }

  bool put(Editor& editor, Step& place) const {
    return editor.replace(place, op_named("FusedProduct"), attributes, operands);
  }
};

double alpha_of(const Step& step) { return step.call.has("alpha") ? step.call.real("alpha") : 1; }

/// With an alpha of 0, the family's members differ on NaN.
bool is_product(const Step& step) { return step.op->family == "matmul" && alpha_of(step) != 0; }

/// The product that gives `value` and nothing else, if it has no activation yet.
Step* open_product(Editor& editor, ValueId value) {
  Step* step = editor.maker(value);
  const bool open = step != nullptr && editor.uses(value) == 1 && is_product(*step) &&
                    !step->call.has("activation");
  return open ? step : nullptr;
}

void take_transposition(Editor& editor, Step& step, std::size_t input) {
  const Step* transpose = editor.maker(step.inputs[input], "Transpose");
  const auto is_set = [&](const char* flag) { return step.call.has(flag) && step.call.flag(flag); };
  if (transpose == nullptr || is_set("transBatchA") || is_set("transBatchB")) return;
  std::vector<std::size_t> axes = strided::permutation(transpose->call);
  if (axes.size() < 2) return;
  std::swap(axes.back(), axes.end()[-2]);
  if (!std::ranges::is_sorted(axes)) return;
  const char* flag = input == 0 ? "transA" : "transB";
  Draft draft(step);
  draft.attributes[flag] = Int{is_set(flag) ? 0 : 1};
  draft.operands[input] = transpose->inputs[0];
  draft.put(editor, step);
}

void take_scale(Editor& editor, Step& last, const Editor::Scaled& scaled) {
  const Step* step = open_product(editor, scaled.value);
  if (step == nullptr || step->inputs.size() > 2 || !scaled.exact) return;
  // Two factors would round once where the nodes round twice.
  if (!is_power_of_two(alpha_of(*step)) && !is_power_of_two(scaled.factor)) return;
  Draft draft(*step);
  draft.attributes["alpha"] = alpha_of(*step) * scaled.factor;
  if (draft.put(editor, last)) last.name = step->name;
}

void take_bias(Editor& editor, Step& last, std::string_view activation = "") {
  for (const auto& [sums, bias] : either_way(&last)) {
    const Step* step = open_product(editor, sums);
    // Any more than a row would keep the planner from folding batches into M.
    const Shape& shape = editor.type(bias).shape;
    const bool one_row = shape.empty() || shape.back() == count(shape);
    if (step == nullptr || step->inputs.size() > 2 || !one_row) continue;
    Draft draft(*step);
    draft.operands.emplace_back(bias);
    if (!activation.empty()) draft.attributes["activation"] = std::string(activation);
    if (!draft.put(editor, last)) continue;
    last.name = step->name;
    return;
  }
}

/// Exporters put a Reshape between a Gemm and its activation, so the product stays where it is.
void take_activation(Editor& editor, Step& last, std::string_view activation) {
  ValueId value = last.inputs[0];
  while (editor.uses(value) == 1 && editor.maker(value) != nullptr &&
         editor.maker(value)->is_view()) {
    value = editor.maker(value)->inputs[0];
  }
  Step* step = open_product(editor, value);
  if (step == nullptr) return;
  Draft draft(*step);
  draft.attributes["activation"] = std::string(activation);
  if (!draft.put(editor, *step)) return;
  if (!editor.replace(last, op_named("Identity"), {}, {last.inputs[0]})) {
    fail(ErrorKind::internal, "an activation was fused, but could not be removed");
  }
}

}  // namespace

void fuse_matmul(Editor& editor, Step& last) {
  if (is_product(last)) {
    for (const std::size_t input : {0U, 1U}) take_transposition(editor, last, input);
  } else if (const std::optional<Editor::Scaled> scaled = editor.scaling(&last)) {
    take_scale(editor, last, *scaled);
  } else if (last.is("Add")) {
    take_bias(editor, last);
  } else if (last.inputs.size() == 2 && (last.is("BiasGelu") || last.is("FastGelu"))) {
    take_bias(editor, last, last.is("BiasGelu") ? "Gelu" : "GeluTanh");
  } else if (const std::string_view name = elementwise::activation_name(last.call); !name.empty()) {
    take_activation(editor, last, name);
  }
}

}  // namespace wgk::graph
