#include <algorithm>
#include <cmath>
#include <numbers>

#include "graph/fusion/rules.h"
#include "ops/registry.h"

namespace wgk::graph {
namespace {

/// The operands of a tree of multiplications, in whatever order they were taken.
struct Factors {
  double number = 1;
  std::vector<Wire> wires;
};

void collect(const Editor& editor, Wire wire, Wire whole, int depth, Factors& factors) {
  const Step* step = wire != whole && depth > 0 ? editor.maker(wire) : nullptr;
  const double second =
      step != nullptr && step->inputs.size() == 2 ? editor.number(step->inputs[1]).value_or(0) : 0;
  if (const std::optional<double> number = editor.number(wire)) {
    factors.number *= *number;
  } else if (step != nullptr && step->is("Mul")) {
    for (const Wire input : step->inputs) collect(editor, input, whole, depth - 1, factors);
  } else if (second != 0 && step->is("Div")) {
    factors.number /= second;
    collect(editor, step->inputs[0], whole, depth - 1, factors);
  } else if (second == 3 && step->is("Pow")) {
    factors.wires.insert(factors.wires.end(), 3, step->inputs[0]);
  } else {
    factors.wires.push_back(wire);
  }
}

/// Whether `wire` is `number` times the product of `wires`, of which the first is not taken apart.
bool is_product(const Editor& editor, Wire wire, double number, const std::vector<Wire>& wires) {
  Factors factors;
  collect(editor, wire, wires[0], 3, factors);
  const double precision = editor.type(wire).dtype == DType::float16 ? 0x1p-10 : 0x1p-22;
  return std::ranges::is_permutation(factors.wires, wires) &&
         std::fabs(factors.number - number) <= precision * number;
}

/// Whether `wire` is sqrt(2 / pi) * (x + 0.044715 * x^3).
bool is_cubic(const Editor& editor, Wire wire, Wire x) {
  const std::optional<Editor::Scaled> scaled = editor.scaling(editor.maker(wire));
  if (!scaled || !is_product(editor, wire, std::sqrt(2 / std::numbers::pi), {scaled->wire})) {
    return false;
  }
  return std::ranges::any_of(either_way(editor.maker(scaled->wire, "Add")), [&](const auto& terms) {
    return terms[0] == x && is_product(editor, terms[1], 0.044715, {x, x, x});
  });
}

/// Gelu's `approximate`, where `gate` is 1 + erf(x / sqrt(2)) or its approximation. Else empty.
std::string gate_kind(const Editor& editor, Wire gate, Wire x) {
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
    std::array wires{first->inputs[0], first->inputs[1], third};
    std::ranges::sort(wires);
    do {
      const auto [x, gate, half] = wires;
      const std::string kind = editor.number(half) == 0.5 ? gate_kind(editor, gate, x) : "";
      if (!kind.empty() && editor.replace(last, op_named("Gelu"), {{"approximate", kind}}, {x})) {
        return;
      }
    } while (std::ranges::next_permutation(wires).found);
  }
}

}  // namespace wgk::graph
