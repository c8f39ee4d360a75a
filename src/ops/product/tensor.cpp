// The float16 product on tensor cores, through Dawn's subgroup matrices.

#include <algorithm>
#include <array>

#include "core/text.h"
#include "ops/product/tiles.h"

namespace wgk::product {
namespace {

constexpr Int kRun = 8;
/// A subgroup has registers for this many result matrices each way.
constexpr Int kMostMatrices = 4;

constexpr std::array<RatedTile, 5> kTiles{{
    {{128, 128, 32, 64, 64}, 0.4, 0.72, 1.67, 3.7, Use::whole},
    {{128, 128, 64, 64, 32}, 1.2, 1.15, 1.4, 2.7, Use::whole},
    {{64, 128, 64, 32, 32}, 0.81, 0.79, 1.1, 1.85, Use::either},
    {{32, 32, 64, 16, 16}, 0.2, 0.31, 0.14, 0.75, Use::whole},
    {{16, 64, 128, 16, 16}, 0.42, 0.57, 0.5, 0.9, Use::split},
}};

Layout layout_of(const Product& p, const Tile& tile, const MatrixShape& matrix, Int subgroup_size) {
  const Staging a = staging_of(p.a, tile.m, tile.k, kRun, true, false);
  const Staging b = staging_of(p.b, tile.n, tile.k, kRun, true, false);
  const Int down = tile.m / tile.part_m;
  const Int strip_of_results = down * matrix.m * (tile.n / 4 + 1);
  return {.run = kRun,
          .a = a,
          .b = b,
          .threads = down * (tile.n / tile.part_n) * subgroup_size,
          .runs = std::max(tile.buffers * (a.size + b.size), strip_of_results)};
}

std::vector<RatedTile> tiles_for(const Product& p, const Capabilities& device,
                                 const MatrixShape& matrix) {
  std::vector<RatedTile> tiles;
  for (RatedTile rated : kTiles) {
    rated.tile.part_m = std::min(rated.tile.part_m, kMostMatrices * matrix.m);
    rated.tile.part_n = std::min(rated.tile.part_n, kMostMatrices * matrix.n);
    // A software adapter takes ten seconds to compile a large tile, and gains nothing from it.
    if (device.kind == AdapterKind::software && rated.tile.m > 32) continue;
    if (layout_of(p, rated.tile, matrix, device.subgroup_size).fits(device.limits)) {
      tiles.push_back(rated);
    }
  }
  require(!tiles.empty(), "no tile fits the device");
  return tiles;
}

void plan(Planner& planner) {
  const Product p = simplified(planner.call());
  const Capabilities& device = planner.device();
  const MatrixShape matrix = device.matrix.value_or(MatrixShape{});
  Cover cover = cheapest(tiles_for(p, device, matrix), p, device);
  const Tile by_rule = cover.tile;
  const Tile tile{.m = planner.tunable("TILE_M", by_rule.m),
                  .n = planner.tunable("TILE_N", by_rule.n),
                  .k = planner.tunable("TILE_K", by_rule.k),
                  .part_m = planner.tunable("PART_M", std::min(by_rule.part_m, tile.m)),
                  .part_n = planner.tunable("PART_N", std::min(by_rule.part_n, tile.n)),
                  .buffers = planner.tunable("BUFFERS", by_rule.buffers)};
  require(tile.part_m <= tile.m && tile.part_n <= tile.n, "a part must fit in its tile");
  require(matrix.m * tile.part_n >= 4 * device.subgroup_size, "a part is too small for a subgroup");
  const Layout layout = layout_of(p, tile, matrix, device.subgroup_size);

  cover.tile = tile;
  add_tiles(planner, p, "product/tensor.wgsl", cover, layout, [&](Dispatch& dispatch) {
    dispatch.uses_matrices = true;
    dispatch.reads("a", planner.input(0).as(DType::uint32), quads_if(runs_align(p, kRun)))
        .reads("b", planner.input(1).as(DType::uint32), quads_if(runs_align(p, kRun)))
        .set("B_START", layout.a.size)
        .set("PAGE_RUNS", layout.a.size + layout.b.size)
        .set("TILE_RUNS", layout.runs)
        .set("PART_M", tile.part_m)
        .set("PART_N", tile.part_n)
        .set("MATRIX_M", matrix.m)
        .set("MATRIX_N", matrix.n)
        .set("MATRIX_K", matrix.k);
  });
}

Verdict judge(const Call& call, const Capabilities& device) {
  if (call.inputs[0].dtype != DType::float16) {
    return Verdict::cannot("float32 is never narrowed to reach tensor cores");
  }
  if (!device.matrix) return Verdict::cannot(text("no tensor cores: {}", device.no_matrix_reason));
  if (describe(call).k == 0) return Verdict::cannot("there is nothing to multiply");
  return Verdict::should();
}

}  // namespace

Variant tensor_variant() {
  return {.name = "tensor",
          .summary = "float16 tiles on tensor cores, summed in float32",
          .tunables = with_cover_tunables({{.name = "TILE_M", .values = {16, 32, 64, 128, 256}},
                                           {.name = "TILE_N", .values = {16, 32, 64, 128, 256}},
                                           {.name = "TILE_K", .values = {16, 32, 64, 128, 256}},
                                           {.name = "PART_M", .values = {16, 32, 64}},
                                           {.name = "PART_N", .values = {16, 32, 64}}}),
          .judge = judge,
          .plan = plan};
}

}  // namespace wgk::product
