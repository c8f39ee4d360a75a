#include "graph/fusion/rules.h"
#include "ops/registry.h"

namespace wgk::graph {
namespace {

bool is_last_axis(Int axis, const TensorType& type) {
  return axis == -1 || axis == type.rank() - 1;
}

/// One value for each place on the last axis of `x`.
bool is_row(const Editor& editor, Wire wire, Wire x) {
  const Shape& shape = editor.type(x).shape;
  return !shape.empty() && editor.type(wire).shape == Shape{shape.back()};
}

/// x, where `wire` is its mean along the last axis.
std::optional<Wire> mean_of(const Editor& editor, Wire wire) {
  const Step* mean = editor.maker(wire, "ReduceMean");
  if (mean == nullptr || !mean->call.has("axes") || !mean->call.flag("keepdims")) return {};
  const Shape& axes = mean->call.integers("axes");
  if (axes.size() != 1 || !is_last_axis(axes[0], mean->call.inputs[0])) return {};
  return mean->inputs[0];
}

bool is_square_of(const Editor& editor, Wire wire, Wire x) {
  const Step* step = editor.maker(wire);
  if (step == nullptr || step->inputs.size() != 2 || step->inputs[0] != x) return false;
  return editor.type(wire) == editor.type(x) &&
         (step->is("Pow") ? editor.number(step->inputs[1]) == 2
                          : step->is("Mul") && step->inputs[1] == x);
}

/// epsilon, where `wire` is sqrt(mean(x * x) + epsilon).
std::optional<double> root_mean_square(const Editor& editor, Wire wire, Wire x) {
  const Step* root = editor.maker(wire, "Sqrt");
  if (root == nullptr) return {};
  for (const auto& [mean, epsilon] : either_way(editor.maker(root->inputs[0], "Add"))) {
    const std::optional<Wire> squares = mean_of(editor, mean);
    if (squares && is_square_of(editor, *squares, x)) return editor.number(epsilon);
  }
  return {};
}

/// Each (x, y) for which `wire` is x / y, or x * (1 / y).
std::vector<std::array<Wire, 2>> quotients(const Editor& editor, Wire wire) {
  if (const Step* division = editor.maker(wire, "Div")) return {either_way(division)[0]};
  std::vector<std::array<Wire, 2>> found;
  for (const auto& [x, inverse] : either_way(editor.maker(wire, "Mul"))) {
    const Step* step = editor.maker(inverse);
    if (step == nullptr) continue;
    if (step->is("Reciprocal") || (step->is("Div") && editor.number(step->inputs[0]) == 1)) {
      found.push_back({x, step->inputs.back()});
    }
  }
  return found;
}

void take_scale(Editor& editor, Step& last, Wire normalized, Wire scale) {
  for (const auto& [x, divisor] : quotients(editor, normalized)) {
    const std::optional<double> epsilon = root_mean_square(editor, divisor, x);
    if (!epsilon || !is_row(editor, scale, x)) continue;
    const Step* centring = editor.maker(x, "Sub");
    const bool centred =
        centring != nullptr && mean_of(editor, centring->inputs[1]) == centring->inputs[0];
    editor.replace(last, op_named(centred ? "LayerNormalization" : "RMSNormalization"),
                   {{"epsilon", *epsilon}}, {centred ? centring->inputs[0] : x, scale});
    return;
  }
}

void take_bias(Editor& editor, Step& last, Wire scaled, Wire bias) {
  const Step* norm = editor.sole_maker(scaled, "LayerNormalization");
  if (norm == nullptr || norm->inputs.size() != 2 || !is_row(editor, bias, scaled)) return;
  editor.replace(last, *norm->call.op, norm->call.attributes,
                 {norm->inputs[0], norm->inputs[1], bias});
}

}  // namespace

void fuse_normalization(Editor& editor, Step& last) {
  if (!last.is("Mul") && !last.is("Add")) return;
  for (const auto& [a, b] : either_way(&last)) {
    if (last.is("Mul")) take_scale(editor, last, a, b);
    if (last.is("Add")) take_bias(editor, last, a, b);
  }
}

void fuse_skip(Editor& editor, Step& last) {
  if (!last.is("LayerNormalization")) return;
  const Wire x = last.inputs[0];
  const Step* sum = editor.sole_maker(x, "Add");
  if (sum == nullptr || !is_last_axis(last.call.integer("axis"), editor.type(x))) return;
  Operands operands{sum->inputs[0], sum->inputs[1]};
  if (sum->call.inputs[0] != sum->call.inputs[1]) return;
  for (std::size_t i = 1; i < last.inputs.size(); ++i) {
    if (!is_row(editor, last.inputs[i], x)) return;
    operands.emplace_back(last.inputs[i]);
  }
  editor.replace(last, op_named("SkipLayerNormalization"), {{"epsilon", last.call.real("epsilon")}},
                 operands);
}

}  // namespace wgk::graph
