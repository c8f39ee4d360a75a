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

constexpr std::array<RatedTile, 4> kTiles{{
    {{128, 128, 32, 64, 64}, 0.45, 0.6, 1.0, 2.0},
    {{64, 64, 64, 32, 32}, 0.35, 0.5, 0.3, 1.0},
    {{32, 32, 64, 16, 16}, 0.18, 0.4, 0.1, 0.7},
    {{16, 32, 64, 16, 16}, 0.13, 0.4, 0.1, 0.6},
}};

struct Layout {
  Staging a;
  Staging b;
  /// The same memory later holds a strip of the results.
  Int runs;
  Int threads;
};

Layout layout_of(const Product& p, const Tile& tile, const MatrixShape& matrix, Int subgroup_size) {
  const Staging a = staging_of(p.a, tile.m, tile.k, kRun, true);
  const Staging b = staging_of(p.b, tile.n, tile.k, kRun, true);
  const Int down = tile.m / tile.part_m;
  return {.a = a,
          .b = b,
          .runs = std::max(a.size() + b.size(), down * matrix.m * (tile.n / 4 + 1)),
          .threads = down * (tile.n / tile.part_n) * subgroup_size};
}

std::vector<RatedTile> tiles_for(const Product& p, const Capabilities& device,
                                 const MatrixShape& matrix) {
  std::vector<RatedTile> tiles;
  for (RatedTile rated : kTiles) {
    rated.tile.part_m = std::min(rated.tile.part_m, kMostMatrices * matrix.m);
    rated.tile.part_n = std::min(rated.tile.part_n, kMostMatrices * matrix.n);
    const Layout layout = layout_of(p, rated.tile, matrix, device.subgroup_size);
    if (layout.runs * 16 <= device.limits.workgroup_bytes &&
        layout.threads <= device.limits.workgroup_size) {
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
  const auto [by_rule, splits] = cheapest(tiles_for(p, device, matrix), p, device);
  const Tile tile{.m = planner.tunable("TILE_M", by_rule.m),
                  .n = planner.tunable("TILE_N", by_rule.n),
                  .k = planner.tunable("TILE_K", by_rule.k),
                  .part_m = planner.tunable("PART_M", std::min(by_rule.part_m, tile.m)),
                  .part_n = planner.tunable("PART_N", std::min(by_rule.part_n, tile.n))};
  require(tile.part_m <= tile.m && tile.part_n <= tile.n, "a part must fit in its tile");
  require(matrix.m * tile.part_n >= 4 * device.subgroup_size, "a part is too small for a subgroup");
  const Layout layout = layout_of(p, tile, matrix, device.subgroup_size);

  const Tiling tiling{
      .m = tile.m, .n = tile.n, .k = tile.k, .splits = planner.tunable("SPLIT_K", splits)};
  add_product(planner, p, "product/tensor.wgsl", layout.threads, tiling, [&](Dispatch& dispatch) {
    dispatch.uses_matrices = true;
    dispatch.workgroup_bytes = layout.runs * 16;
    set_staging(dispatch, tile, kRun, layout.a, layout.b);
    dispatch.reads("a", planner.input(0).as(DType::uint32), quads_if(lines_align(p.a, kRun)))
        .reads("b", planner.input(1).as(DType::uint32), quads_if(lines_align(p.b, kRun)))
        .set("A_ALIGNED", lines_align(p.a, kRun))
        .set("B_ALIGNED", lines_align(p.b, kRun))
        .set("B_START", layout.a.size())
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
          .tunables = {{.name = "TILE_M", .values = {16, 32, 64, 128, 256}},
                       {.name = "TILE_N", .values = {16, 32, 64, 128, 256}},
                       {.name = "TILE_K", .values = {16, 32, 64, 128, 256}},
                       {.name = "PART_M", .values = {16, 32, 64}},
                       {.name = "PART_N", .values = {16, 32, 64}},
                       split_k_tunable()},
          .judge = judge,
          .plan = plan};
}

}  // namespace wgk::product
