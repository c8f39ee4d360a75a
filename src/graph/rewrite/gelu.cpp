#include <algorithm>
#include <cmath>
#include <numbers>

#include "graph/rewrite/rules.h"
#include "ops/registry.h"

namespace wgk::graph {
namespace {

/// The operands of a tree of multiplications, in whatever order they were taken.
struct Factors {
  double number = 1;
  std::vector<ValueId> values;
};

void collect(Editor& editor, ValueId value, ValueId whole, int depth, Factors& factors) {
  const Step* step = value != whole && depth > 0 ? editor.maker(value) : nullptr;
  const double second =
      step != nullptr && step->inputs.size() == 2 ? editor.number(step->inputs[1]).value_or(0) : 0;
  if (const std::optional<double> number = editor.number(value)) {
    factors.number *= *number;
  } else if (step != nullptr && step->is("Mul")) {
    for (const ValueId input : step->inputs) collect(editor, input, whole, depth - 1, factors);
  } else if (second != 0 && step->is("Div")) {
    factors.number /= second;
    collect(editor, step->inputs[0], whole, depth - 1, factors);
  } else if (second == 3 && step->is("Pow")) {
    factors.values.insert(factors.values.end(), 3, step->inputs[0]);
  } else {
    factors.values.push_back(value);
  }
}

/// Whether `value` is `number` times the product of `values`, of which the first is not taken
/// apart.
bool is_product(Editor& editor, ValueId value, double number, const std::vector<ValueId>& values) {
  Factors factors;
  collect(editor, value, values[0], 3, factors);
  const double precision = editor.type(value).dtype == DType::float16 ? 0x1p-10 : 0x1p-22;
  return std::ranges::is_permutation(factors.values, values) &&
         std::fabs(factors.number - number) <= precision * number;
}

/// Whether `value` is sqrt(2 / pi) * (x + 0.044715 * x^3).
bool is_cubic(Editor& editor, ValueId value, ValueId x) {
  const std::optional<Editor::Scaled> scaled = editor.scaling(editor.maker(value));
  if (!scaled || !is_product(editor, value, std::sqrt(2 / std::numbers::pi), {scaled->value})) {
    return false;
  }
  return std::ranges::any_of(
      either_way(editor.maker(scaled->value, "Add")), [&](const auto& terms) {
        return terms[0] == x && is_product(editor, terms[1], 0.044715, {x, x, x});
      });
}

/// Gelu's `approximate`, where `gate` is 1 + erf(x / sqrt(2)) or its approximation. Else empty.
std::string gate_kind(Editor& editor, ValueId gate, ValueId x) {
  for (const auto& [curve, one] : either_way(editor.maker(gate, "Add"))) {
    const Step* step = editor.maker(curve);
    if (step == nullptr || editor.number(one) != 1) continue;
    if (step->is("Erf") && is_product(editor, step->inputs[0], 1 / std::numbers::sqrt2, {x})) {
      return "none";
    }
    if (step->is("Tanh") && is_cubic(editor, step->inputs[0], x)) return "tanh";
  }
  return "";
}

}  // namespace

void fuse_gelu(Editor& editor, Step& last) {
  if (!last.is("Mul")) return;
  // x, its gate and a half: two of them meet first.
  for (const auto& [pair, third] : either_way(&last)) {
    const Step* first = editor.maker(pair, "Mul");
    if (first == nullptr) continue;
    std::array values{first->inputs[0], first->inputs[1], third};
    std::ranges::sort(values);
    do {
      const auto [x, gate, half] = values;
      const std::string kind = editor.number(half) == 0.5 ? gate_kind(editor, gate, x) : "";
      if (!kind.empty() && editor.replace(last, op_named("Gelu"), {{"approximate", kind}}, {x})) {
        return;
      }
    } while (std::ranges::next_permutation(values).found);
  }
}

}  // namespace wgk::graph
