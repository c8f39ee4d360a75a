#pragma once

// A tile kernel reads an operand many times, and unaligned lines cost it several loads for each
// vector. So a large matmul first copies them to where every line starts a vector.

#include <array>
#include <optional>

#include "ops/matmul/dispatch.h"

namespace wgk::matmul {

struct Padding {
  /// On the copies.
  Matmul matmul;
  /// For A and B, the length of the copy's lines, or 0 where the input serves as it is.
  std::array<Int, 2> lengths{};
  double microseconds = 0;
};

/// Empty where the lines are aligned already, or the copies would take too much memory.
std::optional<Padding> padding_of(const Call& call, const Matmul& p, Int vector,
                                  const Capabilities& device);

/// Returns where A and B then are.
std::array<Slot, 2> add_padding(Planner& planner, const Padding& padding);

}  // namespace wgk::matmul
