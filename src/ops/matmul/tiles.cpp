#include "ops/matmul/tiles.h"

#include <algorithm>
#include <limits>

#include "ops/matmul/epilogue.h"

namespace wgk::matmul {
namespace {

constexpr double kSingleStoreCost = 1.6;

// What other passes cost: to start, and for each core in a microsecond.
constexpr double kSumPassMicroseconds = 2.2;
constexpr double kPartialSumsPerMicrosecond = 6000;
constexpr double kEdgeMicroseconds = 0.5;
constexpr double kEdgeElementsPerMicrosecond = 8000;

/// What a side holds beyond its whole tiles, if that is few enough for edges.wgsl.
Int edge_of(Int side, Int tile) {
  return side > tile && side % tile <= kBestRows ? side % tile : 0;
}

Int edge_rows(const Matmul& p, const Cover& cover) {
  return cover.edges % 2 * edge_of(p.m, cover.tile.m);
}

/// A column is written in single stores.
Int edge_columns(const Matmul& p, const Cover& cover) {
  return result_access(p) == Access::vec4 ? 0 : cover.edges / 2 * edge_of(p.n, cover.tile.n);
}

double edge_microseconds(Int results, const Matmul& p, Int cores) {
  const auto elements = static_cast<double>(count(p.batch) * results * p.k);
  return kEdgeMicroseconds + elements / (kEdgeElementsPerMicrosecond * static_cast<double>(cores));
}

double microseconds(const RatedTile& rated, const Cover& cover, const Matmul& p, Int cores) {
  const Tile& tile = rated.tile;
  const Int rows = p.m - edge_rows(p, cover);
  const Int columns = p.n - edge_columns(p, cover);
  const Int groups =
      count(p.batch) * ceil_div(rows, tile.m) * ceil_div(columns, tile.n) * cover.splits;
  const auto steps = static_cast<double>(ceil_div(ceil_div(p.k, cover.splits), tile.k));
  const auto more_groups = static_cast<double>(ceil_div(groups, cores) - 1);
  const double ends = rated.lone_ends + more_groups * rated.busy_ends;
  const double step = std::max(rated.lone_step + more_groups * rated.busy_step, rated.least_step);
  double total = ends * (result_access(p) == Access::vec4 ? 1 : kSingleStoreCost) + steps * step;
  if (cover.splits > 1) {
    const auto sums = static_cast<double>(count(p.batch) * p.m * p.n * cover.splits);
    total +=
        kSumPassMicroseconds + sums / (kPartialSumsPerMicrosecond * static_cast<double>(cores));
  }
  const Int on_edges = p.m * p.n - rows * columns;
  return on_edges > 0 ? total + edge_microseconds(on_edges, p, cores) : total;
}

/// Adds the workgroups of edges.wgsl to a grid of tiles.
void add_edges(Dispatch& dispatch, const Matmul& p, const Tiling& tiling,
               const Capabilities& device) {
  const Int matrices = count(p.batch) * tiling.shares_of(p.k);
  dispatch.leading_uniform("tile_groups", dispatch.groups)
      .uniform("edge_row", tiling.rows)
      .uniform("edge_column", tiling.columns);
  const auto add = [&](const std::string& name, Matmul edge, Int covered) {
    edge.k = ceil_div(p.k, tiling.shares_of(p.k));
    edge.batch = {matrices};
    const Int lines = matrices * (edge.m - covered);
    // A large tile leaves no room beside it, so all of an edge should fit in one round.
    const Int for_one_round = ceil_pow2(ceil_div(lines * ceil_div(edge.n, 4), device.cores()));
    const Int teams = std::max(teams_by_rule(edge, device, dispatch.threads),
                               std::min(for_one_round, dispatch.threads / 8));
    const Int blocks = ceil_div(edge.n, teams * 4);
    dispatch.uniform(name + "_teams", teams).uniform(name + "_blocks", blocks);
    dispatch.groups += lines * blocks;
    return lines * blocks;
  };
  dispatch.uniform("row_edge_groups", add("row_edge", p, tiling.rows));
  add("column_edge", transposed(p), tiling.columns);
}

}  // namespace

Cover cheapest(std::span<const RatedTile> tiles, const Matmul& p, const Capabilities& device) {
  const std::vector<Int> split_counts = split_k_tunable().values;
  Cover best{.tile = tiles.front().tile, .microseconds = std::numeric_limits<double>::infinity()};
  for (const RatedTile& rated : tiles) {
    for (const Int splits : split_counts) {
      if (splits > most_splits(p, device) || rated.use == (splits > 1 ? Use::whole : Use::split))
        continue;
      for (Int edges = 0; edges < 4; ++edges) {
        Cover cover{.tile = rated.tile, .splits = splits, .edges = edges};
        cover.microseconds = microseconds(rated, cover, p, device.cores());
        if (cover.microseconds < best.microseconds) best = cover;
      }
    }
  }
  return best;
}

bool Layout::fits(const Limits& limits) const {
  return bytes() <= limits.workgroup_bytes && threads <= limits.workgroup_size;
}

Staging staging_of(const Factor& factor, Int side, Int tile_k, Int run, bool padded, bool turned) {
  const bool along_k = factor.along_k && !turned;
  const Int pitch = ((along_k ? tile_k : side) / run) | (padded ? 1 : 0);
  return {.runs = (factor.along_k ? tile_k : side) / run,
          .aligned = lines_align(factor, run),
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

void add_tiles(Planner& planner, const Matmul& p, std::string shader, const Cover& by_rule,
               const Layout& layout, const std::function<void(Dispatch&)>& complete) {
  const Tile& tile = by_rule.tile;
  const bool singly =
      (layout.a.turned && !layout.a.aligned) || (layout.b.turned && !layout.b.aligned);
  require(layout.threads >= std::max({layout.a.runs, layout.b.runs, singly ? tile.k : 0}),
          "too few threads to copy a line of a tile");
  // In every shader that has room for them, so that edges take no pipelines of their own.
  const bool has_edges = layout.lent_runs >= layout.threads;
  const bool any = edge_of(p.m, tile.m) + edge_of(p.n, tile.n) > 0;
  const Cover cover{.tile = tile,
                    .edges = has_edges && any ? planner.tunable("EDGES", by_rule.edges) : 0};
  const Tiling tiling{.m = tile.m,
                      .n = tile.n,
                      .k = tile.k,
                      .rows = p.m - edge_rows(p, cover),
                      .columns = p.n - edge_columns(p, cover),
                      .splits = planner.tunable("SPLIT_K", by_rule.splits),
                      .stores = layout.stores};
  add_product(planner, p, std::move(shader), layout.threads, tiling, [&](Dispatch& dispatch) {
    dispatch.workgroup_bytes = layout.bytes();
    dispatch.set("TILE_M", tile.m)
        .set("TILE_N", tile.n)
        .set("TILE_K", tile.k)
        .set("BUFFERS", tile.buffers)
        .set("EDGES", has_edges)
        .set("RUN", layout.run)
        .set("A_ALIGNED", layout.a.aligned)
        .set("B_ALIGNED", layout.b.aligned)
        .set("A_TURNED", layout.a.turned)
        .set("B_TURNED", layout.b.turned)
        .set("A_PITCH", layout.a.pitch)
        .set("B_PITCH", layout.b.pitch);
    if (has_edges) add_edges(dispatch, p, tiling, planner.device());
    complete(dispatch);
  });
}

}  // namespace wgk::matmul
