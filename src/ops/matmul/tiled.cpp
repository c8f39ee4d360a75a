// The general matmul, on ordinary arithmetic units.

#include <algorithm>
#include <array>
#include <iterator>

#include "ops/matmul/epilogue.h"
#include "ops/matmul/tiles.h"

namespace wgk::matmul {
namespace {

/// The elements in 16 bytes of workgroup memory.
constexpr Int kFloatVector = 4;

constexpr std::array<RatedTile, 5> kTiles{{
    {{128, 256, 16, 16, 8, 1, 2}, 2.82, 2.9, 5.6, 4.8, Use::whole},
    {{128, 128, 16, 8, 8, 2, 2}, 1.54, 1.6, 3.0, 2.1, Use::either},
    {{64, 64, 16, 4, 4, 2}, 0.48, 0.53, 0.4, 1.05, Use::whole},
    {{32, 64, 16, 4, 4, 2}, 0.26, 0.35, 0.65, 0.6, Use::either},
    {{16, 32, 32, 1, 4, 2}, 0.23, 0.3, 0.2, 0.55, Use::whole},
}};

/// Sizes between those above, for products whose last round of tiles would leave many cores idle.
/// They are rated only for a model's usual layer: aligned rows of float32 times aligned rows.
constexpr std::array<RatedTile, 3> kInBetweenTiles{{
    {{128, 192, 16, 8, 12, 2, 2}, 2.28, 2.285, 3.9, 4.3, Use::whole},
    {{80, 256, 16, 10, 8, 2}, 1.84, 1.86, 3.7, 4.7, Use::whole},
    {{128, 96, 16, 8, 12, 2, 2}, 1.23, 1.22, 2.3, 4.7, Use::whole},
}};

bool is_usual_layer(const Matmul& p, DType dtype) {
  return dtype == DType::float32 && is_plain(p) && p.a.along_k && !p.b.along_k &&
         lines_align(p.a, kFloatVector) && lines_align(p.b, kFloatVector) &&
         result_access(p) == Access::vec4;
}

bool is_pow2_times(Int whole, Int part) { return whole == part * ceil_pow2(whole / part); }

Workgroup workgroup_for(const Matmul& p, const Tile& tile) {
  Workgroup group = plain_copies(p, tile, kFloatVector);
  group.a.transposed = p.a.along_k && tile.transposes >= 1;
  group.b.transposed = p.b.along_k && tile.transposes >= 2;
  // Threads read many lines of B at once, but only two neighbouring lines of A.
  group.a.odd_pitch = group.a.transposed || (p.a.along_k && tile.k >= 32);
  group.b.odd_pitch = p.b.along_k;
  // Where Y takes single stores, a thread owns columns that lie apart, and fetches them one by one.
  group.stores = result_access(p);
  group.b.interleaved = group.stores == Access::element;
  if (group.b.interleaved && !p.b.along_k) group.b.aligned = false;
  group.threads = tile.m / tile.part_m * (tile.n / tile.part_n);
  group.vectors = tile.buffers * (group.a.size() + group.b.size());
  group.lent_vectors = tile.n * tile.k / kFloatVector;
  return group;
}

Loader float_loader(const Slot& tensor) {
  return {.shader = "matmul/float_loader.wgsl",
          .bind = [tensor](Planner&, Dispatch& dispatch, const TileCopy& copy) {
            dispatch.reads(copy.name, tensor, vec4_if(copy.aligned));
          }};
}

std::vector<RatedTile> tiles_for(const Matmul& p, DType dtype, const Limits& limits) {
  std::vector<RatedTile> tiles;
  for (RatedTile rated : p.tiles.empty() ? kTiles : p.tiles) {
    // Halves wait in half the registers, which leaves room for A's vectors along K.
    Tile as_stored = rated.tile;
    as_stored.buffers = 2;
    as_stored.transposes = 0;
    if (dtype == DType::float16 && rated.tile.buffers == 1 &&
        workgroup_for(p, as_stored).fits(limits)) {
      rated.tile = as_stored;
    }
    // Unaligned lines are read fastest when they are transposed.
    const bool unaligned =
        !lines_align(p.a, kFloatVector) || (p.b.along_k && !lines_align(p.b, kFloatVector));
    if (unaligned && rated.tile.part_m >= kFloatVector) rated.tile.transposes = 2;
    // Along M, a thread reads its rows four at a time.
    if (!p.a.along_k) rated.tile.part_m = std::max(rated.tile.part_m, kFloatVector);
    if (!workgroup_for(p, rated.tile).fits(limits)) rated.tile.buffers = 1;
    if (workgroup_for(p, rated.tile).fits(limits)) tiles.push_back(rated);
  }
  if (is_usual_layer(p, dtype)) {
    std::ranges::copy_if(kInBetweenTiles, std::back_inserter(tiles), [&](const RatedTile& rated) {
      return workgroup_for(p, rated.tile).fits(limits);
    });
  }
  return tiles;
}

void plan(Planner& planner, const Matmul& p) {
  const Limits& limits = planner.device().limits;
  Cover cover = cheapest(tiles_for(p, planner.output().dtype, limits), p, planner.device());
  const Tile by_rule = cover.tile;
  const Tile tile{.m = planner.tunable("TILE_M", by_rule.m),
                  .n = planner.tunable("TILE_N", by_rule.n),
                  .k = planner.tunable("TILE_K", by_rule.k),
                  .part_m = planner.tunable("THREAD_M", by_rule.part_m),
                  .part_n = planner.tunable("THREAD_N", by_rule.part_n),
                  .buffers = planner.tunable("BUFFERS", by_rule.buffers),
                  .transposes = planner.tunable("TURN", by_rule.transposes)};
  require(tile.m >= 2 * tile.part_m && tile.n >= 2 * tile.part_n,
          "a tile needs two threads each way");
  require(is_pow2_times(tile.m, tile.part_m) && is_pow2_times(tile.n, tile.part_n),
          "a tile's threads must be a power of two each way");
  require(is_plain(p) || is_pow2_times(tile.m * tile.n, 1),
          "this operator's tiles must be a power of two each way");
  require((p.a.along_k && tile.transposes == 0) || tile.part_m % kFloatVector == 0,
          "with A transposed, or with TURN, THREAD_M must be a multiple of 4");
  require(tile.part_m * tile.part_n <= 128, "a thread has registers for 128 results");

  cover.tile = tile;
  add_tiles(planner, p, cover,
            {.shader = "matmul/tiled.wgsl",
             .workgroup = workgroup_for(p, tile),
             .plain_loaders = {float_loader(planner.input(p.a.input)),
                               float_loader(planner.input(p.b.input))},
             .complete = [&](Dispatch& dispatch) {
               dispatch.set("THREAD_M", tile.part_m).set("THREAD_N", tile.part_n);
             }});
}

}  // namespace

Variant tiled_variant(AsMatmul as_matmul) {
  return {.name = "tiled",
          .summary = "tiles staged in workgroup memory and summed in registers",
          .tunables =
              with_cover_tunables({{.name = "TILE_M", .values = {8, 16, 32, 64, 80, 96, 128, 256}},
                                   {.name = "TILE_N", .values = {16, 32, 64, 96, 128, 192, 256}},
                                   {.name = "TILE_K", .values = {8, 16, 32, 64}},
                                   {.name = "THREAD_M", .values = {1, 2, 4, 8, 10, 12, 16}},
                                   {.name = "THREAD_N", .values = {4, 8, 12, 16}},
                                   {.name = "TURN", .values = {0, 1, 2}}}),
          .judge =
              [as_matmul](const Call& call, const Capabilities&) {
                return as_matmul(call).k == 0 ? Verdict::cannot("there is nothing to multiply")
                                              : Verdict::should();
              },
          .plan = [as_matmul](Planner& planner) { plan(planner, as_matmul(planner.call())); }};
}

}  // namespace wgk::matmul
