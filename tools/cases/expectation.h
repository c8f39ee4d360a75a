#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/op.h"

namespace wgk {

/// What one output must hold.
struct Expectation {
  Array values;
  /// Empty asks for the same bits.
  std::optional<Tolerance> tolerance;
  /// For a spot check, which element each of `values` is; the others must only be finite.
  std::vector<Int> positions;
};

/// For a case that states none: the rounding of the result, and of the arithmetic behind it.
std::optional<Tolerance> default_tolerance(const Call& call, Arrays inputs, DType dtype);

/// How `found` falls short: how many elements are wrong, and the worst. Empty where it does not.
std::string mismatch(const Expectation& expected, const Array& found);

}  // namespace wgk
