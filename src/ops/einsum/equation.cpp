#include <algorithm>
#include <cmath>
#include <optional>

#include "core/text.h"
#include "ops/einsum/einsum.h"

namespace wgk::einsum {
namespace {

/// Choosing their order takes the cube of this.
constexpr std::size_t kMostOperands = 64;
constexpr std::string_view kEllipsis = "...";
/// The labels of an ellipsis are the last of these, so that it broadcasts from the right.
constexpr std::string_view kHidden = "\1\2\3\4\5\6\7\10";

bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

/// `rank` is an input's. The output's ellipsis has `widest` axes.
Labels labels_of(const std::string& term, std::optional<Int> rank, std::size_t& widest) {
  Labels labels = term;
  const std::size_t dots = labels.find(kEllipsis);
  if (dots != Labels::npos) labels.erase(dots, kEllipsis.size());
  if (!std::ranges::all_of(labels, is_letter)) {
    refuse("the equation has the term \"{}\"; expected letters, and at most one ellipsis", term);
  }
  const Int spare = rank ? *rank - std::ssize(labels) : 0;
  if (spare < 0 || (spare > 0 && dots == Labels::npos)) {
    refuse("the term \"{}\" names {} axes, but its input has {}", term, labels.size(), *rank);
  }
  if (dots == Labels::npos) return labels;
  const std::size_t hidden = rank ? static_cast<std::size_t>(spare) : widest;
  widest = std::max(widest, hidden);
  return labels.insert(dots, kHidden.substr(kHidden.size() - hidden));
}

void add_input(Equation& equation, const Labels& labels, const Shape& shape) {
  Labels& kept = equation.inputs.emplace_back();
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const char label = labels[axis];
    Int& size = equation.sizes[static_cast<unsigned char>(label)];
    // The axes of a diagonal do not broadcast.
    const Int first = shape[labels.find(label)];
    if (first != shape[axis] || (size != 1 && first != 1 && size != first)) {
      refuse("{} has the sizes {} and {}; expected one size",
             is_letter(label) ? text("\"{}\"", label) : "an axis of the ellipsis",
             first != shape[axis] ? first : size, shape[axis]);
    }
    if (first == 1) continue;
    size = first;
    kept += label;
  }
}

Labels filtered(const Labels& labels, const Labels& others, bool among) {
  Labels kept;
  for (const char label : labels) {
    const bool found = others.find(label) != Labels::npos;
    if (found == among && kept.find(label) == Labels::npos) kept += label;
  }
  return kept;
}

}  // namespace

Labels common(const Labels& labels, const Labels& others) { return filtered(labels, others, true); }
Labels without(const Labels& labels, const Labels& others) {
  return filtered(labels, others, false);
}

Shape Equation::shape_of(const Labels& labels) const {
  Shape shape;
  for (const char label : labels) shape.push_back(size_of(label));
  return shape;
}

double Equation::count_of(const Labels& labels) const {
  double product = 1;
  for (const char label : labels) product *= static_cast<double>(size_of(label));
  return product;
}

Equation equation_of(const Call& call) {
  if (call.inputs.size() > kMostOperands) {
    fail(ErrorKind::unsupported, "it has {} inputs; the limit is {}", call.inputs.size(),
         kMostOperands);
  }
  std::string written = call.string("equation");
  std::erase(written, ' ');
  const std::size_t arrow = written.find("->");
  std::string left = written.substr(0, arrow) + ',';
  if (const auto terms = std::ranges::count(left, ','); terms != std::ssize(call.inputs)) {
    refuse("the equation \"{}\" has {} terms, but there are {} inputs", written, terms,
           call.inputs.size());
  }
  Equation equation;
  equation.sizes.fill(1);
  std::size_t widest = 0;
  Labels all;
  for (const TensorType& input : call.inputs) {
    const Labels labels = labels_of(left.substr(0, left.find(',')), input.rank(), widest);
    left.erase(0, left.find(',') + 1);
    add_input(equation, labels, input.shape);
    all += labels;
  }
  Labels output(kHidden.substr(kHidden.size() - widest));
  if (arrow != std::string::npos) output = labels_of(written.substr(arrow + 2), {}, widest);
  for (char label = 'A'; label <= 'z' && arrow == std::string::npos; ++label) {
    if (std::ranges::count(all, label) == 1) output += label;
  }
  if (common(output, all) != output) {
    refuse("the equation is \"{}\"; expected each letter of the output once, and in an input",
           written);
  }
  equation.result_shape = equation.shape_of(output);
  std::erase_if(output, [&](char label) { return equation.size_of(label) == 1; });
  equation.output = output;
  return equation;
}

std::vector<Contraction> contractions(const Equation& equation) {
  std::vector<Labels> operands;
  for (const Labels& input : equation.inputs) operands.push_back(without(input, ""));
  std::vector<Contraction> order;
  while (operands.size() > 1) {
    std::array<Int, 128> uses{};
    for (const char label : equation.output + join(operands, {}, "")) {
      ++uses[static_cast<unsigned char>(label)];
    }
    Contraction best;
    double least = HUGE_VAL;
    for (std::size_t b = 1; b < operands.size(); ++b) {
      for (std::size_t a = 0; a < b; ++a) {
        const Labels both = operands[a] + operands[b];
        Labels needed = without(both, "");
        std::erase_if(needed, [&](char label) {
          return uses[static_cast<unsigned char>(label)] == std::ranges::count(both, label);
        });
        const double growth = equation.count_of(needed) - equation.count_of(operands[a]) -
                              equation.count_of(operands[b]);
        if (b > 1 && growth >= least) continue;
        least = growth;
        const Labels summed = without(common(operands[a], operands[b]), needed);
        best = {a, b, needed, equation.count_of(needed + summed)};
      }
    }
    for (const std::size_t gone : {best.b, best.a}) {
      operands.erase(operands.begin() + static_cast<std::ptrdiff_t>(gone));
    }
    operands.push_back(order.emplace_back(best).needed);
  }
  return order;
}

}  // namespace wgk::einsum
