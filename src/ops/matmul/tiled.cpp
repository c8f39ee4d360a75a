// The general product, on ordinary arithmetic units.

#include <algorithm>
#include <array>

#include "ops/matmul/epilogue.h"
#include "ops/matmul/tiles.h"

namespace wgk::matmul {
namespace {

constexpr Int kRun = 4;

constexpr std::array<RatedTile, 5> kTiles{{
    {{128, 256, 16, 16, 8, 1, 2}, 2.82, 2.9, 5.6, 4.8, Use::whole},
    {{128, 128, 16, 8, 8, 2, 2}, 1.54, 1.6, 3.0, 2.1, Use::either},
    {{64, 64, 16, 4, 4, 2}, 0.48, 0.53, 0.4, 1.05, Use::whole},
    {{32, 64, 16, 4, 4, 2}, 0.26, 0.35, 0.65, 0.6, Use::either},
    {{16, 32, 32, 1, 4, 2}, 0.23, 0.3, 0.2, 0.55, Use::whole},
}};

/// Where Y takes single stores, a thread owns columns that lie apart.
bool spreads(const Matmul& p) { return result_access(p) == Access::element; }

Layout layout_of(const Matmul& p, const Tile& tile) {
  const bool turn_a = p.a.along_k && tile.turn >= 1;
  const bool turn_b = p.b.along_k && tile.turn >= 2;
  // Threads read many lines of B at once, but only two neighbouring lines of A.
  const bool pad_a = turn_a || (p.a.along_k && tile.k >= 32);
  const Staging a = staging_of(p.a, tile.m, tile.k, kRun, pad_a, turn_a);
  Staging b = staging_of(p.b, tile.n, tile.k, kRun, p.b.along_k, turn_b);
  // Spread columns are fetched one by one.
  if (spreads(p) && !p.b.along_k) b.aligned = false;
  return {.run = kRun,
          .a = a,
          .b = b,
          .threads = tile.m / tile.part_m * (tile.n / tile.part_n),
          .runs = tile.buffers * (a.size + b.size),
          .lent_runs = tile.n * tile.k / kRun,
          .stores = result_access(p)};
}

std::vector<RatedTile> tiles_for(const Matmul& p, DType dtype, const Limits& limits) {
  std::vector<RatedTile> tiles;
  for (RatedTile rated : kTiles) {
    // Halves wait in half the registers, which leaves room for A's unturned runs.
    Tile unturned = rated.tile;
    unturned.buffers = 2;
    unturned.turn = 0;
    if (dtype == DType::float16 && rated.tile.buffers == 1 && layout_of(p, unturned).fits(limits)) {
      rated.tile = unturned;
    }
    // Ragged lines are read fastest when they are turned.
    const bool ragged = !lines_align(p.a, kRun) || (p.b.along_k && !lines_align(p.b, kRun));
    if (ragged && rated.tile.part_m >= kRun) rated.tile.turn = 2;
    // Along M, a thread reads its rows four at a time.
    if (!p.a.along_k) rated.tile.part_m = std::max(rated.tile.part_m, kRun);
    if (!layout_of(p, rated.tile).fits(limits)) rated.tile.buffers = 1;
    if (layout_of(p, rated.tile).fits(limits)) tiles.push_back(rated);
  }
  return tiles;
}

void plan(Planner& planner) {
  const Matmul p = simplified(planner.call());
  const Limits& limits = planner.device().limits;
  Cover cover = cheapest(tiles_for(p, planner.input(0).dtype, limits), p, planner.device());
  const Tile by_rule = cover.tile;
  const Tile tile{.m = planner.tunable("TILE_M", by_rule.m),
                  .n = planner.tunable("TILE_N", by_rule.n),
                  .k = planner.tunable("TILE_K", by_rule.k),
                  .part_m = planner.tunable("THREAD_M", by_rule.part_m),
                  .part_n = planner.tunable("THREAD_N", by_rule.part_n),
                  .buffers = planner.tunable("BUFFERS", by_rule.buffers),
                  .turn = planner.tunable("TURN", by_rule.turn)};
  require(tile.m >= 2 * tile.part_m && tile.n >= 2 * tile.part_n,
          "a tile needs two threads each way");
  require((p.a.along_k && tile.turn == 0) || tile.part_m >= kRun,
          "with A transposed or turned, THREAD_M must be at least 4");
  require(tile.part_m * tile.part_n <= 128, "a thread has registers for 128 results");
  const Layout layout = layout_of(p, tile);

  cover.tile = tile;
  add_tiles(planner, p, "matmul/tiled.wgsl", cover, layout, [&](Dispatch& dispatch) {
    dispatch.reads("a", planner.input(0), vec4_if(layout.a.aligned))
        .reads("b", planner.input(1), vec4_if(layout.b.aligned))
        .set("THREAD_M", tile.part_m)
        .set("THREAD_N", tile.part_n)
        .set("SPREAD", spreads(p));
  });
}

}  // namespace

Variant tiled_variant() {
  return {.name = "tiled",
          .summary = "tiles staged in workgroup memory and summed in registers",
          .tunables = with_cover_tunables({{.name = "TILE_M", .values = {8, 16, 32, 64, 128, 256}},
                                           {.name = "TILE_N", .values = {16, 32, 64, 128, 256}},
                                           {.name = "TILE_K", .values = {8, 16, 32, 64}},
                                           {.name = "THREAD_M", .values = {1, 2, 4, 8, 16}},
                                           {.name = "THREAD_N", .values = {4, 8, 16}},
                                           {.name = "TURN", .values = {0, 1, 2}}}),
          .judge =
              [](const Call& call, const Capabilities&) {
                return describe(call).k == 0 ? Verdict::cannot("there is nothing to multiply")
                                             : Verdict::should();
              },
          .plan = plan};
}

}  // namespace wgk::matmul
