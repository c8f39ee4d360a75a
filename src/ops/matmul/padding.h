#pragma once

// A tile kernel reads a factor many times, and ragged lines cost it several loads for each run.
// So a large product first copies them to where every line starts a run.

#include <array>
#include <optional>

#include "ops/matmul/dispatch.h"

namespace wgk::matmul {

struct Padding {
  /// On the copies.
  Matmul product;
  /// For A and B, the last axis of the copy, or 0 where the input serves as it is.
  std::array<Int, 2> lengths{};
  double microseconds = 0;
};

/// Empty where the lines are aligned already, or the copies would take too much memory.
std::optional<Padding> padding_of(const Call& call, const Matmul& p, Int run,
                                  const Capabilities& device);

/// Returns where A and B then are.
std::array<Slot, 2> add_padding(Planner& planner, const Padding& padding);

}  // namespace wgk::matmul
