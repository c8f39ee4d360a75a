#include <algorithm>
#include <utility>

#include "graph/rewrite/rules.h"
#include "ops/registry.h"

namespace wgk::graph {
namespace {

bool is_last_axis(Int axis, const TensorType& type) {
  return axis == -1 || axis == type.rank() - 1;
}

/// One value for each place on the last axis of `x`.
bool is_row(Editor& editor, ValueId value, ValueId x) {
  const TensorType& row = editor.type(value);
  const TensorType& whole = editor.type(x);
  return row.rank() > 0 && row.rank() <= whole.rank() && row.shape.back() == whole.shape.back() &&
         row.size() == row.shape.back();
}

/// x, where `value` is its mean along the last axis.
std::optional<ValueId> mean_of(Editor& editor, ValueId value) {
  const Step* mean = editor.maker(value, "ReduceMean");
  if (mean == nullptr || !mean->call.has("axes") || !mean->call.flag("keepdims")) return {};
  const Shape& axes = mean->call.integers("axes");
  if (axes.size() != 1 || !is_last_axis(axes[0], mean->call.inputs[0])) return {};
  return mean->inputs[0];
}

bool is_square_of(Editor& editor, ValueId value, ValueId x) {
  const Step* step = editor.maker(value);
  if (step == nullptr || step->inputs.size() != 2 || step->inputs[0] != x) return false;
  return editor.type(value) == editor.type(x) &&
         (step->is("Pow") ? editor.number(step->inputs[1]) == 2
                          : step->is("Mul") && step->inputs[1] == x);
}

/// x, where `value` is x to the power of `exponent`, which is 0.5 or -0.5.
std::optional<ValueId> base_of(Editor& editor, ValueId value, double exponent) {
  const Step* step = editor.maker(value);
  if (step == nullptr) return {};
  if (step->is("Pow") && editor.number(step->inputs[1]) == exponent) return step->inputs[0];
  if (exponent > 0) return step->is("Sqrt") ? std::optional(step->inputs[0]) : std::nullopt;
  const bool inverts =
      step->is("Reciprocal") || (step->is("Div") && editor.number(step->inputs[0]) == 1);
  return inverts ? base_of(editor, step->inputs.back(), -exponent) : std::nullopt;
}

/// Where `last` gives x * (mean(x * x) + epsilon) ^ -0.5, and `root` is what it applies to x.
bool take_quotient(Editor& editor, Step& last, ValueId x, ValueId root) {
  const std::optional<ValueId> base = base_of(editor, root, last.is("Div") ? 0.5 : -0.5);
  if (!base) return false;
  for (const auto& [mean, small] : either_way(editor.maker(*base, "Add"))) {
    const std::optional<ValueId> squares = mean_of(editor, mean);
    const std::optional<double> epsilon = editor.number(small);
    if (!squares || !epsilon || !is_square_of(editor, *squares, x)) continue;
    const Step* centring = editor.maker(x, "Sub");
    const bool centred =
        centring != nullptr && mean_of(editor, centring->inputs[1]) == centring->inputs[0];
    return editor.replace(last, op_named(centred ? "LayerNormalization" : "RMSNormalization"),
                          {{"epsilon", *epsilon}}, {centred ? centring->inputs[0] : x});
  }
  return false;
}

/// The normalisation that gives only `value`, if it has this many inputs so far.
const Step* open_normalization(Editor& editor, ValueId value, std::size_t inputs) {
  const Step* step = editor.sole_maker(value, "LayerNormalization");
  if (step == nullptr && inputs == 1) step = editor.sole_maker(value, "RMSNormalization");
  return step != nullptr && step->inputs.size() == inputs && step->outputs.size() == 1 ? step
                                                                                       : nullptr;
}

/// A scale is the second input, and a bias the third.
bool take_row(Editor& editor, Step& last, ValueId normalized, ValueId row) {
  const Step* norm = open_normalization(editor, normalized, last.is("Mul") ? 1 : 2);
  if (norm == nullptr || !is_row(editor, row, normalized)) return false;
  std::vector<ValueId> operands = norm->inputs;
  operands.push_back(row);
  return editor.replace(last, *norm->op, norm->call.attributes, operands);
}

/// The kernels compute in float32 anyway, so exporters' casts to it and back can go.
void take_casts(Editor& editor, Step& last) {
  const Step* norm = open_normalization(editor, last.inputs[0], 1);
  const Step* cast = norm != nullptr ? editor.maker(norm->inputs[0], "Cast") : nullptr;
  if (cast == nullptr || cast->call.inputs[0].dtype != DType::float16) return;
  editor.replace(last, *norm->op, norm->call.attributes, {cast->inputs[0]});
}

/// The fused call takes the place of the sum, whose other readers may come before `last`.
void take_shared_sum(Editor& editor, Step& last, Step& sum, Node fused) {
  const auto is_early = [&](ValueId value) { return editor.is_constant(value); };
  if (!std::all_of(last.inputs.begin() + 1, last.inputs.end(), is_early)) return;
  TensorType statistics{.dtype = DType::float32, .shape = sum.call.outputs[0].shape};
  statistics.shape.back() = 1;
  const ValueId y = editor.add_output(last.call.outputs[0]);
  fused.outputs = {y, editor.add_output(statistics), editor.add_output(statistics), sum.outputs[0]};
  fused.attributes.emplace(kOutputCount, std::ssize(fused.outputs));
  if (editor.split(sum, {std::move(fused)})) editor.replace(last, op_named("Identity"), {}, {y});
}

}  // namespace

void fuse_normalization(Editor& editor, Step& last) {
  if (last.is("Cast")) return take_casts(editor, last);
  if (last.is("Div")) take_quotient(editor, last, last.inputs[0], last.inputs[1]);
  if (!last.is("Mul") && !last.is("Add")) return;
  for (const auto& [a, b] : either_way(&last)) {
    if ((last.is("Mul") && take_quotient(editor, last, a, b)) || take_row(editor, last, a, b))
      return;
  }
}

void fuse_skip(Editor& editor, Step& last) {
  if (!last.is("LayerNormalization") || last.outputs.size() > 1) return;
  const ValueId x = last.inputs[0];
  Step* sum = editor.maker(x, "Add");
  if (sum == nullptr || !is_last_axis(last.call.integer("axis"), editor.type(x))) return;
  std::vector<ValueId> operands{sum->inputs[0], sum->inputs[1]};
  if (sum->call.inputs[0] != sum->call.inputs[1]) return;
  operands.insert(operands.end(), last.operands.begin() + 1, last.operands.end());
  const Op& skip = op_named("SkipLayerNormalization");
  const Attributes attributes{{"epsilon", last.call.real("epsilon")}};
  if (editor.uses(x) == 1) {
    editor.replace(last, skip, attributes, operands);
  } else {
    take_shared_sum(editor, last, *sum, {last.name, &skip, attributes, operands});
  }
}

}  // namespace wgk::graph
