#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "core/planner.h"

namespace wgk::einsum {

/// A character for each axis. Those of an ellipsis are control characters.
using Labels = std::string;

struct Equation {
  /// Without their axes of size 1, which broadcast by being left out.
  std::vector<Labels> inputs;
  Labels output;
  Shape result_shape;
  /// By label.
  std::array<Int, 128> sizes{};

  [[nodiscard]] Int size_of(char label) const { return sizes[static_cast<unsigned char>(label)]; }
  [[nodiscard]] Shape shape_of(const Labels& labels) const;
  /// In floating point, since no tensor may have so many elements.
  [[nodiscard]] double count_of(const Labels& labels) const;
};

/// Refuses an equation that is malformed, or does not fit the inputs.
Equation equation_of(const Call& call);

/// Those of `labels` that are among `others`, or are not, each once and in their order.
Labels common(const Labels& labels, const Labels& others);
Labels without(const Labels& labels, const Labels& others);

/// Two operands are replaced by their product, which comes after all the others.
struct Contraction {
  std::size_t a = 0;
  std::size_t b = 0;
  /// The labels that the output or another operand has.
  Labels needed;
  double products = 0;
};

/// Each is the one that leaves the fewest elements. `a` is less than `b`.
std::vector<Contraction> contractions(const Equation& equation);

void reference(const Call& call, Arrays inputs, std::span<Array> outputs);
void plan(Planner& planner);

Sample sample(const Op& op, Rng& rng);
Tolerance rounding(const Call& call, Arrays inputs);

}  // namespace wgk::einsum
