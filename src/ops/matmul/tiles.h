#pragma once

// What the two tile kernels share: how a step is staged, and how a tile is chosen.

#include <span>

#include "ops/matmul/dispatch.h"

namespace wgk::matmul {

struct Tile {
  Int m = 0;
  Int n = 0;
  Int k = 0;
  /// What one thread, or one subgroup, keeps of it.
  Int part_m = 0;
  Int part_n = 0;
  /// Steps that workgroup memory holds.
  Int buffers = 1;
  /// Which factors that run along K are transposed as they are staged: 1 for A, 2 for both.
  Int turn = 0;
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

struct Cover {
  Tile tile;
  Int splits = 1;
  /// 1 leaves the last few rows to edges.wgsl, where they would start another row of tiles; 2 does
  /// so for columns, and 3 for both.
  Int edges = 0;
  /// By the costs.
  double microseconds = 0;
};

/// What the costs favour. `tiles` must not be empty.
Cover cheapest(std::span<const RatedTile> tiles, const Matmul& p, const Capabilities& device);

/// One step of a factor in workgroup memory, in runs of 16 bytes.
struct Staging {
  /// In one line as it lies in storage.
  Int runs = 0;
  /// Whether each is one load.
  bool aligned = false;
  bool turned = false;
  /// From line to line. An odd pitch spreads a column of runs over all memory banks.
  Int pitch = 0;
  Int size = 0;
};

struct Layout {
  Int run = 0;
  Staging a;
  Staging b;
  Int threads = 0;
  /// All of the workgroup's memory.
  Int runs = 0;
  /// The part of it that edges.wgsl can address.
  Int lent_runs = 0;
  Access stores = Access::element;

  [[nodiscard]] Int bytes() const { return runs * 16; }
  [[nodiscard]] bool fits(const Limits& limits) const;
};

Staging staging_of(const Factor& factor, Int side, Int tile_k, Int run, bool padded, bool turned);

/// A kernel's own tunables, and those that add_tiles reads.
std::vector<Tunable> with_cover_tunables(std::vector<Tunable> own);

/// add_product for a shader that includes copies.wgsl and edges.wgsl.
void add_tiles(Planner& planner, const Matmul& p, std::string shader, const Cover& by_rule,
               const Layout& layout, const std::function<void(Dispatch&)>& complete);

}  // namespace wgk::matmul
