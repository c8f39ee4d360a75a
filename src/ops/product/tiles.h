#pragma once

// What the two tile kernels share: how a step is staged, and how a tile is chosen.

#include <span>

#include "ops/product/dispatch.h"

namespace wgk::product {

struct Tile {
  Int m = 0;
  Int n = 0;
  Int k = 0;
  /// What one thread, or one subgroup, keeps of it.
  Int part_m = 0;
  Int part_n = 0;
};

/// A tile with its costs on one core, in microseconds, fitted to timings (see docs/speed.md).
struct RatedTile {
  Tile tile;
  /// For each step along K: where enough workgroups share the core to keep it busy, and alone.
  double busy_step = 0;
  double lone_step = 0;
  /// To start, and to write the results: likewise.
  double busy_ends = 0;
  double lone_ends = 0;
};

/// The tile and the splits that the costs favour. `tiles` must not be empty.
std::pair<Tile, Int> cheapest(std::span<const RatedTile> tiles, const Product& p,
                              const Capabilities& device);

/// One step of a factor in workgroup memory, in runs of 16 bytes.
struct Staging {
  Int lines = 0;
  Int runs = 0;
  /// From line to line. An odd pitch spreads a column of runs over all memory banks.
  Int pitch = 0;

  [[nodiscard]] Int size() const { return lines * pitch; }
};

Staging staging_of(const Factor& factor, Int side, Int tile_k, Int run, bool padded);

/// What factor.wgsl needs.
void set_staging(Dispatch& dispatch, const Tile& tile, Int run, const Staging& a, const Staging& b);

}  // namespace wgk::product
