#include "ops/product/tiles.h"

#include <algorithm>
#include <limits>

#include "ops/product/epilogue.h"

namespace wgk::product {
namespace {

constexpr double kSingleStoreCost = 1.7;

// What other passes cost: to start, and for each core in a microsecond.
constexpr double kSumPassMicroseconds = 2.2;
constexpr double kPartialSumsPerMicrosecond = 5000;
constexpr double kEdgePassMicroseconds = 3.5;
constexpr double kEdgeElementsPerMicrosecond = 5000;

/// What a side holds beyond a multiple of every tile, if that is few enough for few_rows.wgsl.
Int edge_of(Int side) { return side > 16 && side % 16 <= kBestRows ? side % 16 : 0; }
Int edge_rows(const Product& p, Int edges) { return edges % 2 * edge_of(p.m); }
Int edge_columns(const Product& p, Int edges) { return edges / 2 * edge_of(p.n); }

double edge_microseconds(Int other_side, const Product& p, Int cores) {
  const Int lines = count(p.batch) * other_side;
  return kEdgePassMicroseconds + static_cast<double>(lines * p.k) / kEdgeElementsPerMicrosecond /
                                     static_cast<double>(std::min(cores, ceil_div(lines, 8)));
}

double microseconds(const RatedTile& rated, const Cover& cover, const Product& p, Int cores) {
  const Tile& tile = rated.tile;
  const Int rows = p.m - edge_rows(p, cover.edges);
  const Int columns = p.n - edge_columns(p, cover.edges);
  const Int groups =
      count(p.batch) * ceil_div(rows, tile.m) * ceil_div(columns, tile.n) * cover.splits;
  const auto steps = static_cast<double>(ceil_div(ceil_div(p.k, cover.splits), tile.k));
  const auto more_groups = static_cast<double>(ceil_div(groups, cores) - 1);
  const double ends = rated.lone_ends + more_groups * rated.busy_ends;
  double total = ends * (result_step(p) == Step::quad ? 1 : kSingleStoreCost) +
                 steps * (rated.lone_step + more_groups * rated.busy_step);
  if (cover.splits > 1) {
    const auto sums = static_cast<double>(count(p.batch) * p.m * p.n * cover.splits);
    total +=
        kSumPassMicroseconds + sums / (kPartialSumsPerMicrosecond * static_cast<double>(cores));
  }
  if (rows < p.m) total += edge_microseconds(p.n, p, cores);
  if (columns < p.n) total += edge_microseconds(p.m, p, cores);
  return total;
}

}  // namespace

Cover cheapest(std::span<const RatedTile> tiles, const Product& p, const Capabilities& device) {
  const std::vector<Int> split_counts = split_k_tunable().values;
  Cover best{.tile = tiles.front().tile};
  double least = std::numeric_limits<double>::infinity();
  for (const RatedTile& rated : tiles) {
    for (const Int splits : split_counts) {
      if (splits > most_splits(p, device) || rated.use == (splits > 1 ? Use::whole : Use::split))
        continue;
      for (Int edges = 0; edges < 4; ++edges) {
        const Cover cover{.tile = rated.tile, .splits = splits, .edges = edges};
        const double cost = microseconds(rated, cover, p, device.cores());
        if (cost >= least) continue;
        least = cost;
        best = cover;
      }
    }
  }
  return best;
}

bool runs_align(const Product& p, Int run) {
  return lines_align(p.a, run) && lines_align(p.b, run) && result_step(p) == Step::quad;
}

bool Layout::fits(const Limits& limits) const {
  return bytes() <= limits.workgroup_bytes && threads <= limits.workgroup_size;
}

Staging staging_of(const Factor& factor, Int side, Int tile_k, Int run, bool padded, bool turned) {
  const bool along_k = factor.along_k && !turned;
  const Int pitch = ((along_k ? tile_k : side) / run) | (padded ? 1 : 0);
  return {.runs = (factor.along_k ? tile_k : side) / run,
          .turned = turned,
          .pitch = pitch,
          .size = (along_k ? side : tile_k) * pitch};
}

std::vector<Tunable> with_cover_tunables(std::vector<Tunable> own) {
  own.push_back({.name = "BUFFERS", .values = {1, 2}});
  own.push_back({.name = "EDGES", .values = {0, 1, 2, 3}});
  own.push_back(split_k_tunable());
  return own;
}

void add_tiles(Planner& planner, const Product& p, std::string shader, const Cover& by_rule,
               const Layout& layout, const std::function<void(Dispatch&)>& complete) {
  const Tile& tile = by_rule.tile;
  const bool singly = (layout.a.turned || layout.b.turned) && !runs_align(p, layout.run);
  require(layout.threads >= std::max({layout.a.runs, layout.b.runs, singly ? tile.k : 0}),
          "too few threads to copy a line of a tile");
  const Int edges = edge_of(p.m) + edge_of(p.n) > 0 ? planner.tunable("EDGES", by_rule.edges) : 0;
  const Tiling tiling{.m = tile.m,
                      .n = tile.n,
                      .k = tile.k,
                      .rows = p.m - edge_rows(p, edges),
                      .columns = p.n - edge_columns(p, edges),
                      .splits = planner.tunable("SPLIT_K", by_rule.splits),
                      .stores = result_step(p)};
  add_product(planner, p, std::move(shader), layout.threads, tiling, [&](Dispatch& dispatch) {
    dispatch.workgroup_bytes = layout.bytes();
    dispatch.set("TILE_M", tile.m)
        .set("TILE_N", tile.n)
        .set("TILE_K", tile.k)
        .set("BUFFERS", tile.buffers)
        .set("RUN", layout.run)
        .set("ALIGNED", runs_align(p, layout.run))
        .set("A_TURNED", layout.a.turned)
        .set("B_TURNED", layout.b.turned)
        .set("A_PITCH", layout.a.pitch)
        .set("B_PITCH", layout.b.pitch);
    complete(dispatch);
  });
  if (tiling.rows < p.m) add_last_rows(planner, p, p.m - tiling.rows);
  if (tiling.columns < p.n) add_last_rows(planner, transposed(p), p.n - tiling.columns);
}

}  // namespace wgk::product
