// The general matmul, on ordinary arithmetic units.

#include <algorithm>
#include <array>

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

/// For a model's usual layer. Their many sizes let the last round of tiles fill the cores. The
/// costs are those inside a model, where neither the weights nor the shader's code are in a cache.
constexpr std::array<RatedTile, 12> kLayerTiles{{
    {{128, 256, 16, 16, 8, 1, 2}, 2.821, 2.855, 2.87, 18.44},
    {{112, 256, 16, 14, 8, 2}, 2.557, 2.493, 2.12, 14.04},
    {{96, 256, 16, 12, 8, 2, 1}, 2.185, 2.145, 1.86, 11.75},
    {{80, 256, 16, 10, 8, 2}, 1.885, 1.87, 2.31, 7.73},
    {{128, 128, 16, 8, 8, 2, 2}, 1.593, 1.534, 1.64, 6.2},
    {{96, 64, 16, 6, 4, 2}, 0.69, 0.6, 0.3, 3.4, Use::either, 0.74},
    {{40, 128, 32, 10, 8, 2, 0, 4}, 1.083, 0.993, 2.07, 7.96},
    {{32, 64, 16, 4, 4, 2}, 0.251, 0.293, 0.2, 3.89, Use::either, 0.54},
    {{24, 64, 32, 6, 8, 2, 0, 4}, 0.377, 0.342, 0.5, 3.44, Use::either, 0.68},
    {{32, 32, 128, 4, 4, 1, 0, 4}, 1.039, 1.055, 1.21, 4.22},
    {{16, 32, 32, 1, 4, 2}, 0.187, 0.312, 0.14, 3.19, Use::either, 0.52},
    {{16, 16, 128, 4, 4, 1, 0, 4, 16}, 0.47, 0.412, 0.27, 3.69, Use::either, 0.89},
}};

/// Aligned rows of A, times an aligned B.
bool is_usual_layer(const Matmul& p) {
  return p.a.along_k && lines_align(p.a, kFloatVector) && lines_align(p.b, kFloatVector) &&
         result_access(p) == Access::vec4;
}

bool suits_any_layout(const Tile& tile) {
  return tile.slices == 1 && (tile.part_m < kFloatVector || tile.part_m % kFloatVector == 0);
}

std::span<const RatedTile> candidates(const Matmul& p, bool usual) {
  if (!p.tiles.empty()) return p.tiles;
  // A batch of matrices is no layer: both operands have just been computed, and are cached.
  if (usual && is_plain(p) && count(p.batch) == 1) return kLayerTiles;
  return kTiles;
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
  group.threads = tile.m / tile.part_m * (tile.n / tile.part_n) * tile.slices;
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

std::vector<RatedTile> tiles_for(const Planner& planner, const Matmul& p) {
  const Limits& limits = planner.device().limits;
  const DType dtype = planner.output().dtype;
  // Tunables that are forced go best with the rest of a plain tile.
  const bool usual = is_usual_layer(p) && !planner.is_tuned();
  std::vector<RatedTile> tiles;
  for (RatedTile rated : candidates(p, usual)) {
    if (!usual && !suits_any_layout(rated.tile)) continue;
    // A software adapter takes long to compile a long loop, and gains nothing from it.
    if (planner.device().kind == AdapterKind::software) rated.tile.unroll = kFloatVector;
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
  return tiles;
}

Tile tuned(Planner& planner, const Tile& by_rule) {
  return {.m = planner.tunable("TILE_M", by_rule.m),
          .n = planner.tunable("TILE_N", by_rule.n),
          .k = planner.tunable("TILE_K", by_rule.k),
          .part_m = planner.tunable("THREAD_M", by_rule.part_m),
          .part_n = planner.tunable("THREAD_N", by_rule.part_n),
          .buffers = planner.tunable("BUFFERS", by_rule.buffers),
          .transposes = planner.tunable("TURN", by_rule.transposes),
          .slices = planner.tunable("SLICES", by_rule.slices),
          .unroll = planner.tunable("UNROLL", by_rule.unroll)};
}

void check(const Tile& tile, const Matmul& p) {
  require(tile.m >= 2 * tile.part_m && tile.n >= 2 * tile.part_n,
          "a tile needs two threads each way");
  require(is_pow2_times(tile.m, tile.part_m) && is_pow2_times(tile.n, tile.part_n),
          "a tile's threads must be a power of two each way");
  require((p.a.along_k && tile.transposes == 0) || tile.part_m % kFloatVector == 0,
          "with A transposed, or with TURN, THREAD_M must be a multiple of 4");
  require(tile.part_m * tile.part_n <= 128, "a thread has registers for 128 results");
  require(tile.k % (tile.slices * kFloatVector) == 0, "a slice needs four values of K");
  require(tile.part_m * tile.part_n % (tile.slices * kFloatVector) == 0,
          "the slices must share a thread's results evenly");
}

void set_multiplier(Dispatch& dispatch, const Tile& tile, const Workgroup& group) {
  const Int room = std::max<Int>(group.lent_vectors / group.threads, 1);
  const Int writes = tile.part_m * tile.part_n / kFloatVector / tile.slices;
  // A loop of about four turns keeps a large tile's code short.
  Int at_once = std::max<Int>(writes / 4, 4);
  while (writes % at_once != 0) --at_once;
  dispatch.set("THREAD_M", tile.part_m)
      .set("THREAD_N", tile.part_n)
      .set("SLICES", tile.slices)
      .set("PART_K", std::min(tile.unroll, tile.k / tile.slices))
      .set("JOINED", std::min(floor_pow2(room), tile.slices))
      .set("WRITES_AT_ONCE", at_once)
      // As constants, these would let a compiler unroll the loops again.
      .uniform("tile_k", tile.k)
      .uniform("writes", writes);
}

void plan(Planner& planner, const Matmul& p) {
  Cover cover = cheapest(tiles_for(planner, p), p, planner.device());
  cover.tile = tuned(planner, cover.tile);
  check(cover.tile, p);
  const Workgroup group = workgroup_for(p, cover.tile);
  require(cover.tile.slices == 1 || group.lent_vectors >= group.threads,
          "B's tile has no room to add up the slices");
  add_tiles(planner, p, cover,
            {.shader = "matmul/tiled.wgsl",
             .workgroup = group,
             .plain_loaders = {float_loader(planner.input(p.a.input)),
                               float_loader(planner.input(p.b.input))},
             .complete = [&](Dispatch& dispatch) { set_multiplier(dispatch, cover.tile, group); }});
}

}  // namespace

Variant tiled_variant(AsMatmul as_matmul) {
  return {.name = "tiled",
          .summary = "tiles staged in workgroup memory and summed in registers",
          .tunables = with_cover_tunables(
              {{.name = "TILE_M", .values = {8, 16, 24, 32, 40, 48, 64, 80, 96, 112, 128, 256}},
               {.name = "TILE_N", .values = {16, 32, 48, 64, 96, 128, 192, 256}},
               {.name = "TILE_K", .values = {8, 16, 32, 64, 128}},
               {.name = "THREAD_M", .values = {1, 2, 4, 6, 8, 10, 12, 14, 16}},
               {.name = "THREAD_N", .values = {4, 8, 12, 16}},
               {.name = "TURN", .values = {0, 1, 2}},
               {.name = "SLICES", .values = {1, 2, 4, 8}},
               {.name = "UNROLL", .values = {4, 8, 16, 32}}}),
          .judge =
              [as_matmul](const Call& call, const Capabilities&) {
                return as_matmul(call).k == 0 ? Verdict::cannot("there is nothing to multiply")
                                              : Verdict::should();
              },
          .plan = [as_matmul](Planner& planner) { plan(planner, as_matmul(planner.call())); }};
}

}  // namespace wgk::matmul
