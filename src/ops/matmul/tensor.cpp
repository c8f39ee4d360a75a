// The float16 product on tensor cores, through Dawn's subgroup matrices.

#include <algorithm>
#include <array>

#include "core/text.h"
#include "ops/matmul/epilogue.h"
#include "ops/matmul/padding.h"
#include "ops/matmul/tiles.h"

namespace wgk::matmul {
namespace {

constexpr Int kRun = 8;
/// A subgroup has registers for this many result matrices each way.
constexpr Int kMostMatrices = 4;

/// Of a step, for each ragged factor, whose runs take two loads and a shift.
constexpr double kRaggedStepCost = 0.22;
/// Factors with more elements come from memory rather than the cache, and each step waits for it.
constexpr Int kCachedElements = 12 * kMiB;
constexpr double kMemoryStepMicroseconds = 0.7;

constexpr std::array<RatedTile, 6> kTiles{{
    {{128, 256, 32, 64, 64}, 0.79, 0.78, 5.5, 5.8, Use::whole},
    {{128, 128, 32, 64, 64}, 0.49, 0.51, 1.4, 4.7, Use::whole},
    {{128, 128, 64, 64, 32}, 1.0, 0.92, 2.5, 2.95, Use::either},
    {{64, 64, 64, 32, 32}, 0.36, 0.38, 0.8, 1.7, Use::either},
    {{32, 32, 64, 16, 16}, 0.15, 0.28, 0.3, 0.8, Use::whole},
    {{16, 64, 128, 16, 16}, 0.37, 0.44, 0.42, 1.15, Use::split},
}};

Int ragged_factors(const Matmul& p) {
  return (lines_align(p.a, kRun) ? 0 : 1) + (lines_align(p.b, kRun) ? 0 : 1);
}

Layout layout_of(const Matmul& p, const Tile& tile, const MatrixShape& matrix, Int subgroup_size) {
  const Staging a = staging_of(p.a, tile.m, tile.k, kRun, true, false);
  const Staging b = staging_of(p.b, tile.n, tile.k, kRun, true, false);
  const Int down = tile.m / tile.part_m;
  const Int strip_of_results = down * matrix.m * (tile.n / 4 + 1);
  const Int runs = std::max(tile.buffers * (a.size + b.size), strip_of_results);
  return {.run = kRun,
          .a = a,
          .b = b,
          .threads = down * (tile.n / tile.part_n) * subgroup_size,
          .runs = runs,
          .lent_runs = runs,
          // Quads of results from ragged lines of B are too rare for pipelines of their own.
          .stores = p.b.along_k || b.aligned ? result_access(p) : Access::element};
}

bool suits(const Tile& tile, const Matmul& p, AdapterKind kind) {
  // A software adapter takes ten seconds to compile a large tile, and gains nothing from it.
  if (kind == AdapterKind::software && tile.m > 32) return false;
  // Ragged runs find no registers beside the largest parts, and seldom need the lowest tile.
  if (ragged_factors(p) > 0 && (tile.part_m * tile.part_n >= 64 * 64 || tile.m < 32)) return false;
  // In other layouts, a tile this wide is no faster than two of half the width.
  return tile.n <= 128 || (p.a.along_k && !p.b.along_k && result_access(p) == Access::vec4);
}

std::vector<RatedTile> tiles_for(const Matmul& p, const Capabilities& device,
                                 const MatrixShape& matrix) {
  const double step_cost = 1 + kRaggedStepCost * static_cast<double>(ragged_factors(p));
  const bool cached = count(p.batch) * (p.m + p.n) * p.k <= kCachedElements;
  std::vector<RatedTile> tiles;
  for (RatedTile rated : kTiles) {
    if (!suits(rated.tile, p, device.kind)) continue;
    rated.tile.part_m = std::min(rated.tile.part_m, kMostMatrices * matrix.m);
    rated.tile.part_n = std::min(rated.tile.part_n, kMostMatrices * matrix.n);
    rated.busy_step *= step_cost;
    rated.lone_step *= step_cost;
    rated.least_step = cached ? 0 : kMemoryStepMicroseconds;
    // Splits of these would gain too little for their pipelines.
    if (!p.b.along_k && !lines_align(p.b, kRun) && rated.tile.m >= 128) rated.use = Use::whole;
    if (layout_of(p, rated.tile, matrix, device.subgroup_size).fits(device.limits)) {
      tiles.push_back(rated);
    }
  }
  require(!tiles.empty(), "no tile fits the device");
  return tiles;
}

/// Binds a ragged factor once more, as whole cells of 16 bytes. Its tail is what they leave over.
void add_runs(Dispatch& dispatch, Planner& planner, const std::string& name, const Slot& factor,
              Int k, Int tile_k) {
  constexpr Int kNoStep = 1;
  const Int tail = factor.size() / kRun * kRun;
  // A binding cannot be empty.
  Slot runs = tail > 0 ? factor : planner.scratch(factor.dtype, kRun);
  runs.bytes = std::max(tail, kRun) * 2;
  const Int last_step = (k - 1) / tile_k * tile_k;
  const bool reaches_tail = last_step > 0 && k - last_step < factor.size() - tail;
  dispatch.reads(name + "_runs", runs.as(DType::uint32), Access::vec4)
      .uniform(name + "_tail", tail)
      .uniform(name + "_tail_step", reaches_tail ? last_step - tile_k : kNoStep);
}

void plan(Planner& planner) {
  const Capabilities& device = planner.device();
  const MatrixShape matrix = device.matrix.value_or(MatrixShape{});
  const auto cover_of = [&](const Matmul& p) {
    return cheapest(tiles_for(p, device, matrix), p, device);
  };
  Matmul p = simplified(planner.call());
  std::array factors{planner.input(0), planner.input(1)};
  Cover cover = cover_of(p);
  if (const std::optional<Padding> padding = padding_of(planner.call(), p, kRun, device)) {
    const Cover padded = cover_of(padding->product);
    // Smaller tiles would gain too little for their pipelines.
    const bool pays =
        padded.tile.m >= 128 && padding->microseconds + padded.microseconds < cover.microseconds;
    if (planner.tunable("PAD", pays ? 1 : 0) == 1) {
      factors = add_padding(planner, *padding);
      p = padding->product;
      cover = padded;
    }
  }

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
  add_tiles(planner, p, "matmul/tensor.wgsl", cover, layout, [&](Dispatch& dispatch) {
    dispatch.uses_matrices = true;
    if (!layout.a.aligned) add_runs(dispatch, planner, "a", factors[0], p.k, tile.k);
    if (!layout.b.aligned) add_runs(dispatch, planner, "b", factors[1], p.k, tile.k);
    dispatch.reads("a", factors[0].as(DType::uint32), vec4_if(layout.a.aligned))
        .reads("b", factors[1].as(DType::uint32), vec4_if(layout.b.aligned))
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
                                           {.name = "PART_N", .values = {16, 32, 64}},
                                           {.name = "PAD", .values = {0, 1}}}),
          .judge = judge,
          .plan = plan};
}

}  // namespace wgk::matmul
