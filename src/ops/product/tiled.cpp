// The general product, on ordinary arithmetic units.

#include <algorithm>
#include <array>

#include "ops/product/tiles.h"

namespace wgk::product {
namespace {

constexpr Int kRun = 4;

constexpr std::array<RatedTile, 4> kTiles{{
    {{128, 128, 8, 16, 8}, 0.75, 0.9, 1.0, 2.0},
    {{64, 64, 16, 4, 4}, 0.55, 0.65, 0.3, 1.0},
    {{32, 32, 32, 2, 4}, 0.4, 0.5, 0.1, 0.7},
    {{16, 32, 32, 1, 4}, 0.3, 0.4, 0.1, 0.6},
}};

struct Layout {
  Staging a;
  Staging b;

  [[nodiscard]] Int bytes() const { return (a.size() + b.size()) * 16; }
};

Layout layout_of(const Product& p, const Tile& tile) {
  // Threads read many lines of B at once, but only two neighbouring lines of A.
  return {.a = staging_of(p.a, tile.m, tile.k, kRun, p.a.along_k && tile.k >= 32),
          .b = staging_of(p.b, tile.n, tile.k, kRun, p.b.along_k)};
}

Int threads_of(const Tile& tile) { return tile.m / tile.part_m * (tile.n / tile.part_n); }

std::vector<RatedTile> tiles_for(const Product& p, const Limits& limits) {
  std::vector<RatedTile> tiles;
  for (RatedTile rated : kTiles) {
    // Along M, a thread reads its rows four at a time.
    if (!p.a.along_k) rated.tile.part_m = std::max(rated.tile.part_m, kRun);
    if (layout_of(p, rated.tile).bytes() <= limits.workgroup_bytes) tiles.push_back(rated);
  }
  return tiles;
}

void plan(Planner& planner) {
  const Product p = simplified(planner.call());
  const Limits& limits = planner.device().limits;
  const auto [by_rule, splits] = cheapest(tiles_for(p, limits), p, planner.device());
  const Tile tile{.m = planner.tunable("TILE_M", by_rule.m),
                  .n = planner.tunable("TILE_N", by_rule.n),
                  .k = planner.tunable("TILE_K", by_rule.k),
                  .part_m = planner.tunable("THREAD_M", by_rule.part_m),
                  .part_n = planner.tunable("THREAD_N", by_rule.part_n)};
  require(tile.m >= 2 * tile.part_m && tile.n >= 2 * tile.part_n,
          "a tile needs two threads each way");
  require(p.a.along_k || tile.part_m >= kRun, "with A transposed, THREAD_M must be at least 4");
  require(tile.part_m * tile.part_n <= 128, "a thread has registers for 128 results");
  const Layout layout = layout_of(p, tile);
  const Int buffers =
      planner.tunable("BUFFERS", 2 * layout.bytes() <= limits.workgroup_bytes ? 2 : 1);

  const Tiling tiling{
      .m = tile.m, .n = tile.n, .k = tile.k, .splits = planner.tunable("SPLIT_K", splits)};
  add_product(planner, p, "product/tiled.wgsl", threads_of(tile), tiling, [&](Dispatch& dispatch) {
    dispatch.workgroup_bytes = buffers * layout.bytes();
    set_staging(dispatch, tile, kRun, layout.a, layout.b);
    dispatch.reads("a", planner.input(0), quads_if(lines_align(p.a, kRun)))
        .reads("b", planner.input(1), quads_if(lines_align(p.b, kRun)))
        .set("THREAD_M", tile.part_m)
        .set("THREAD_N", tile.part_n)
        .set("BUFFERS", buffers);
  });
}

}  // namespace

Variant tiled_variant() {
  return {.name = "tiled",
          .summary = "tiles staged in workgroup memory and summed in registers",
          .tunables = {{.name = "TILE_M", .values = {8, 16, 32, 64, 128, 256}},
                       {.name = "TILE_N", .values = {16, 32, 64, 128, 256}},
                       {.name = "TILE_K", .values = {8, 16, 32, 64}},
                       {.name = "THREAD_M", .values = {1, 2, 4, 8, 16}},
                       {.name = "THREAD_N", .values = {4, 8, 16}},
                       {.name = "BUFFERS", .values = {1, 2}},
                       split_k_tunable()},
          .judge =
              [](const Call& call, const Capabilities&) {
                return describe(call).k == 0 ? Verdict::cannot("there is nothing to multiply")
                                             : Verdict::should();
              },
          .plan = plan};
}

}  // namespace wgk::product
