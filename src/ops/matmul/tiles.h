#pragma once

// What the two tile kernels share: how a tile is chosen, and how its loaders and edges are set up.

#include <array>
#include <span>

#include "ops/matmul/dispatch.h"
#include "ops/matmul/tile_copy.h"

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

/// What one workgroup needs for a tile.
struct Workgroup {
  TileCopy a;
  TileCopy b;
  Int threads = 0;
  /// All of its memory, in vectors of 16 bytes.
  Int vectors = 0;
  /// The part of it that edges.wgsl can address.
  Int lent_vectors = 0;
  Access stores = Access::element;

  [[nodiscard]] Int bytes() const { return vectors * 16; }
  [[nodiscard]] bool fits(const Limits& limits) const;
};

/// With both operands as they lie in storage, and `vector` elements in 16 bytes.
Workgroup plain_copies(const Matmul& p, const Tile& tile, Int vector);

/// A kernel's own tunables, and those that add_tiles reads.
std::vector<Tunable> with_cover_tunables(std::vector<Tunable> own);

/// A kernel with a tile loader, a tile multiplier, an epilogue and edges.
struct TileKernel {
  std::string shader;
  Workgroup workgroup;
  /// For A and B, where they have no loader of their own.
  std::array<Loader, 2> plain_loaders;
  /// Sets what the multiplier needs.
  std::function<void(Dispatch&)> complete;
};

/// add_matmul for such a kernel.
void add_tiles(Planner& planner, const Matmul& p, const Cover& by_rule, const TileKernel& kernel);

}  // namespace wgk::matmul
