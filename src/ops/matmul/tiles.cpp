#include "ops/matmul/tiles.h"

#include <algorithm>
#include <limits>

#include "core/text.h"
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
    const Int n_threads = std::max(n_threads_by_rule(edge, device, dispatch.threads),
                                   std::min(for_one_round, dispatch.threads / 8));
    const Int blocks = ceil_div(edge.n, n_threads * 4);
    dispatch.uniform(name + "_threads", n_threads).uniform(name + "_blocks", blocks);
    dispatch.groups += lines * blocks;
    return lines * blocks;
  };
  dispatch.uniform("row_edge_groups", add("row_edge", p, tiling.rows));
  add("column_edge", transposed(p), tiling.columns);
}

void add_loader(Planner& planner, Dispatch& dispatch, const Loader& loader, const TileCopy& copy,
                Int sums_per_thread) {
  // An edge spends the registers of a tile's sums on loads in flight. Unaligned loads take too long
  // to compile to have several copies.
  const Int edge_unroll = copy.aligned ? std::clamp<Int>(sums_per_thread / 16, 1, 4) : 1;
  dispatch.set(text("{}.loader", copy.name), loader.shader)
      .set(text("{}.edge_unroll", copy.name), edge_unroll);
  set_tile_copy(dispatch, copy);
  loader.bind(planner, dispatch, copy);
}

}  // namespace

Cover cheapest(std::span<const RatedTile> tiles, const Matmul& p, const Capabilities& device) {
  const std::vector<Int> split_counts = split_k_tunable().values;
  const Int cores = device.counted_cores();
  Cover best{.tile = tiles.front().tile, .microseconds = std::numeric_limits<double>::infinity()};
  for (const RatedTile& rated : tiles) {
    for (const Int splits : split_counts) {
      if (splits > most_splits(p, device) || rated.use == (splits > 1 ? Use::whole : Use::split))
        continue;
      for (Int edges = 0; edges < (is_plain(p) ? 4 : 1); ++edges) {
        Cover cover{.tile = rated.tile, .splits = splits, .edges = edges};
        cover.microseconds = microseconds(rated, cover, p, cores);
        if (cover.microseconds < best.microseconds) best = cover;
      }
    }
  }
  return best;
}

bool Workgroup::fits(const Limits& limits) const {
  return bytes() <= limits.workgroup_bytes && threads <= limits.workgroup_size;
}

Workgroup plain_copies(const Matmul& p, const Tile& tile, Int vector) {
  const auto copy = [&](std::string_view name, const StridedOperand& operand, Int side) {
    return TileCopy{.name = name,
                    .side = side,
                    .k = tile.k,
                    .vector = vector,
                    .along_k = operand.along_k,
                    .aligned = lines_align(operand, vector)};
  };
  return {.a = copy("a", p.a, tile.m), .b = copy("b", p.b, tile.n)};
}

std::vector<Tunable> with_cover_tunables(std::vector<Tunable> own) {
  own.push_back({.name = "BUFFERS", .values = {1, 2}});
  own.push_back({.name = "EDGES", .values = {0, 1, 2, 3}});
  own.push_back(split_k_tunable());
  return own;
}

void add_tiles(Planner& planner, const Matmul& p, const Cover& by_rule, const TileKernel& kernel) {
  const Tile& tile = by_rule.tile;
  const Workgroup& group = kernel.workgroup;
  require(group.threads >= std::max(group.a.slots(), group.b.slots()),
          "too few threads to copy a line of a tile");
  // In every shader that has room for them, so that edges take no pipelines of their own.
  const bool has_edges = is_plain(p) && group.lent_vectors >= group.threads;
  const bool any = edge_of(p.m, tile.m) + edge_of(p.n, tile.n) > 0;
  const Cover cover{.tile = tile,
                    .edges = has_edges && any ? planner.tunable("EDGES", by_rule.edges) : 0};
  const Tiling tiling{.m = tile.m,
                      .n = tile.n,
                      .k = tile.k,
                      .rows = p.m - edge_rows(p, cover),
                      .columns = p.n - edge_columns(p, cover),
                      .splits = planner.tunable("SPLIT_K", by_rule.splits),
                      .stores = group.stores};
  add_matmul(planner, p, kernel.shader, group.threads, tiling, [&](Dispatch& dispatch) {
    dispatch.workgroup_bytes = group.bytes();
    dispatch.set("TILE_M", tile.m)
        .set("TILE_N", tile.n)
        .set("TILE_K", tile.k)
        .set("BUFFERS", tile.buffers)
        .set("EDGES", has_edges);
    if (has_edges) add_edges(dispatch, p, tiling, planner.device());
    const Int sums = tile.m * tile.n / group.threads;
    add_loader(planner, dispatch, p.a.loader.value_or(kernel.plain_loaders[0]), group.a, sums);
    add_loader(planner, dispatch, p.b.loader.value_or(kernel.plain_loaders[1]), group.b, sums);
    kernel.complete(dispatch);
  });
}

}  // namespace wgk::matmul
