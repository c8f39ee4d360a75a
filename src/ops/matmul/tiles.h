#pragma once

// What the two tile kernels share: how a tile is chosen, and how its loaders and edges are set up.

#include <array>
#include <span>

#include "ops/matmul/dispatch.h"
#include "ops/matmul/tile_copy.h"

namespace wgk::matmul {

/// Whether it reads and writes plain tensors. Only then can it have edges.
inline bool is_plain(const Matmul& p) { return !p.a.loader && !p.b.loader && !p.epilogue; }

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

/// Whether B is one large matrix, laid out so that low float16 tiles read it at the speed of
/// memory.
bool streams_on_tensor_cores(const Matmul& p, const Capabilities& device);

}  // namespace wgk::matmul
