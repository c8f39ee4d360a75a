#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/op.h"

namespace wgk::reduce {

/// What happens to each element first.
enum class Before : std::uint8_t { nothing, abs, square };
/// How the elements meet.
enum class Merge : std::uint8_t { sum, product, greatest, least, log_sum_exp };
/// What happens to the total. `position` gives the place of the greatest or least instead.
enum class After : std::uint8_t { nothing, mean, sqrt, log, position };

/// One row of the family's table: what differs between its operators. Integers wrap, but a mean or
/// a root is of a 64-bit total, and is rounded toward zero. Any NaN is the greatest and the least.
struct Reduction {
  std::string_view op;
  Before before = Before::nothing;
  Merge merge = Merge::sum;
  After after = After::nothing;

  /// Whether the result is one of the elements, or its position.
  [[nodiscard]] bool picks() const { return merge == Merge::greatest || merge == Merge::least; }
  [[nodiscard]] bool locates() const { return after == After::position; }
};

const Reduction& reduction_of(const Call& call);

/// For each axis of the input, whether it is reduced.
std::vector<bool> reduced_axes(const Call& call);

/// How many inputs meet in each output.
Int reduced_count(const Call& call);

void reference(const Call& call, Arrays inputs, std::span<Array> outputs);

std::vector<Variant> variants();

}  // namespace wgk::reduce
