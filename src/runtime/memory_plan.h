#pragma once

#include <span>
#include <vector>

#include "core/numbers.h"

namespace wgk {

/// Memory that is needed from one step to another, both included.
struct Lifetime {
  Int bytes = 0;
  std::size_t first = 0;
  std::size_t last = 0;
};

/// WebGPU forbids reading and writing one buffer in a dispatch, so a buffer holds one tensor at a
/// time.
struct MemoryPlan {
  /// Largest first.
  std::vector<Int> buffer_bytes;
  /// For each lifetime.
  std::vector<std::size_t> buffer_of;
};

MemoryPlan plan_memory(std::span<const Lifetime> lifetimes);

}  // namespace wgk
