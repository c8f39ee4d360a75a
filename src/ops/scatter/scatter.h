#pragma once

#include <cstdint>
#include <vector>

#include "core/op.h"

namespace wgk::scatter {

enum class Reduction : std::uint8_t { none, add, mul, max, min, mean };

/// Refuses an unknown one.
Reduction reduction_of(const Call& call);

/// ScatterElements and Scatter name elements along an axis. ScatterND names slices by tuples.
inline bool names_elements(const Call& call) { return call.has("axis"); }

/// Every scatter sends each of its updates, a slice of elements, to a target slice of the data.
struct Updates {
  /// Only those that differ in their place on the middle axis alone can share a target.
  AroundAxis layout{};
  Int slice = 0;

  [[nodiscard]] Int count() const { return layout.outer * layout.size * layout.inner; }
};
Updates updates_of(const Call& call);

void reference(const Call& call, Arrays inputs, std::span<Array> outputs);
Tolerance rounding(const Call& call, Arrays inputs);

std::vector<Variant> variants(bool elements);

}  // namespace wgk::scatter
