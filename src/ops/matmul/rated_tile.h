#pragma once

#include <cstdint>

#include "core/numbers.h"

namespace wgk::matmul {

struct Tile {
  Int m = 0;
  Int n = 0;
  Int k = 0;
  /// What one thread, or one subgroup, keeps of it.
  Int part_m = 0;
  Int part_n = 0;
  /// Buffer stages: the steps along K that workgroup memory holds.
  Int buffers = 1;
  /// Which operands that run along K are transposed in workgroup memory: 1 for A, 2 for both.
  Int transposes = 0;
  /// The teams of threads that each sum the whole tile over a slice of every step.
  Int slices = 1;
  /// The most values of K in one turn of the innermost loop. A shorter loop runs slower, but it
  /// takes less time to load, which counts where other kernels run in between.
  Int unroll = 32;
};

/// Whether the rules take a tile for all of K, or for splits of it. Each takes its own pipelines.
enum class Use : std::uint8_t { whole, split, either };

/// A tile with its costs on one core, in microseconds, fitted to timings (see docs/speed.md).
struct RatedTile {
  Tile tile;
  /// For each step along K: where enough workgroups share the core to keep it busy, and alone.
  double busy_step = 0;
  double lone_step = 0;
  /// To start, and to write the results: likewise.
  double busy_ends = 0;
  double lone_ends = 0;
  Use use = Use::either;
  /// However few workgroups share the core.
  double least_step = 0;
};

}  // namespace wgk::matmul
