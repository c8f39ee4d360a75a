// The float16 matmul on tensor cores, through Dawn's subgroup matrices.

#include <algorithm>
#include <array>

#include "core/text.h"
#include "ops/matmul/epilogue.h"
#include "ops/matmul/padding.h"
#include "ops/matmul/tiles.h"

namespace wgk::matmul {
namespace {

/// The elements in 16 bytes of workgroup memory.
constexpr Int kHalfVector = 8;
/// A subgroup has registers for this many result matrices each way.
constexpr Int kMostMatrices = 4;

/// Of a step, for each unaligned operand, whose vectors take two loads and a shift.
constexpr double kUnalignedStepCost = 0.22;
/// Operands with more elements come from memory rather than the cache, and each step waits for it.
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

/// For a few rows times a large matrix, where only the reading of B counts. These are from an H200.
constexpr std::array<RatedTile, 2> kLowTiles{{
    {{16, 64, 128, 16, 16}, 0.5, 0.47, 0.32, 2.76, Use::split},
    {{32, 128, 128, 32, 32}, 1.29, 0.9, 1.3, 3.41},
}};

Int unaligned_operands(const Matmul& p) {
  return (lines_align(p.a, kHalfVector) ? 0 : 1) + (lines_align(p.b, kHalfVector) ? 0 : 1);
}

Workgroup workgroup_for(const Matmul& p, const Tile& tile, const MatrixShape& matrix,
                        Int subgroup_size) {
  Workgroup group = plain_copies(p, tile, kHalfVector);
  group.a.odd_pitch = true;
  group.b.odd_pitch = true;
  const Int down = tile.m / tile.part_m;
  const Int strip_of_results = down * matrix.m * (tile.n / 4 + 1);
  group.threads = down * (tile.n / tile.part_n) * subgroup_size;
  group.vectors = std::max(tile.buffers * (group.a.size() + group.b.size()), strip_of_results);
  group.lent_vectors = group.vectors;
  // Wide stores of results from unaligned lines of B are too rare for pipelines of their own.
  group.stores = p.b.along_k || group.b.aligned ? result_access(p) : Access::element;
  return group;
}

bool suits(const Tile& tile, const Matmul& p, AdapterKind kind) {
  // A software adapter takes ten seconds to compile a large tile, and gains nothing from it.
  if (kind == AdapterKind::software && tile.m > 32) return false;
  // Unaligned loads find no registers beside the largest parts, and seldom need the lowest tile.
  if (unaligned_operands(p) > 0 && (tile.part_m * tile.part_n >= 64 * 64 || tile.m < 32))
    return false;
  // In other layouts, a tile this wide is no faster than two of half the width.
  return tile.n <= 128 || (p.a.along_k && !p.b.along_k && result_access(p) == Access::vec4);
}

std::span<const RatedTile> candidates(const Matmul& p, const Capabilities& device) {
  if (!p.tiles.empty()) return p.tiles;
  if (p.m <= kLowTiles.back().tile.m && streams_on_tensor_cores(p, device)) return kLowTiles;
  return kTiles;
}

std::vector<RatedTile> tiles_for(const Matmul& p, const Capabilities& device,
                                 const MatrixShape& matrix) {
  const double step_cost = 1 + kUnalignedStepCost * static_cast<double>(unaligned_operands(p));
  const bool cached = count(p.batch) * (p.m + p.n) * p.k <= kCachedElements;
  std::vector<RatedTile> tiles;
  for (RatedTile rated : candidates(p, device)) {
    if (!suits(rated.tile, p, device.kind)) continue;
    rated.tile.part_m = std::min(rated.tile.part_m, kMostMatrices * matrix.m);
    rated.tile.part_n = std::min(rated.tile.part_n, kMostMatrices * matrix.n);
    // Compiling emulated matrices takes time that grows with the square of a step's length.
    if (device.kind == AdapterKind::software) rated.tile.k = 2 * matrix.k;
    rated.busy_step *= step_cost;
    rated.lone_step *= step_cost;
    rated.least_step = cached ? 0 : kMemoryStepMicroseconds;
    // Splits of these would gain too little for their pipelines.
    if (!p.b.along_k && !lines_align(p.b, kHalfVector) && rated.tile.m >= 128)
      rated.use = Use::whole;
    if (workgroup_for(p, rated.tile, matrix, device.subgroup_size).fits(device.limits)) {
      tiles.push_back(rated);
    }
  }
  require(!tiles.empty(), "no tile fits the device");
  return tiles;
}

/// Binds an unaligned tensor once more, as whole vectors. Its tail is what they leave over.
void add_vectors(Planner& planner, Dispatch& dispatch, const TileCopy& copy, const Slot& tensor,
                 Int k) {
  constexpr Int kNoStep = 1;
  const Int tail = tensor.size() / kHalfVector * kHalfVector;
  // A binding cannot be empty.
  Slot vectors = tail > 0 ? tensor : planner.scratch(tensor.dtype, kHalfVector);
  vectors.bytes = std::max(tail, kHalfVector) * 2;
  const Int last_step = (k - 1) / copy.k * copy.k;
  const bool reaches_tail = last_step > 0 && k - last_step < tensor.size() - tail;
  dispatch.reads(text("{}_vectors", copy.name), vectors.as(DType::uint32), Access::vec4)
      .uniform(text("{}_tail", copy.name), tail)
      .uniform(text("{}_tail_step", copy.name), reaches_tail ? last_step - copy.k : kNoStep);
}

Loader half_loader(const Slot& tensor, bool aligned, Int k) {
  return {.shader = aligned ? "matmul/half_loader.wgsl" : "matmul/unaligned_half_loader.wgsl",
          .bind = [=](Planner& planner, Dispatch& dispatch, const TileCopy& copy) {
            if (!aligned) add_vectors(planner, dispatch, copy, tensor, k);
            dispatch.reads(copy.name, tensor.as(DType::uint32), vec4_if(aligned));
          }};
}

void plan(Planner& planner, Matmul p) {
  const Capabilities& device = planner.device();
  const MatrixShape matrix = device.matrix.value_or(MatrixShape{});
  const auto cover_of = [&](const Matmul& each) {
    return cheapest(tiles_for(each, device, matrix), each, device);
  };
  std::array operands{planner.input(p.a.input), planner.input(p.b.input)};
  Cover cover = cover_of(p);
  if (const std::optional<Padding> padding = padding_of(planner.call(), p, kHalfVector, device)) {
    const Cover padded = cover_of(padding->matmul);
    // Smaller tiles would gain too little for their pipelines.
    const bool pays =
        padded.tile.m >= 128 && padding->microseconds + padded.microseconds < cover.microseconds;
    if (planner.tunable("PAD", pays ? 1 : 0) == 1) {
      operands = add_padding(planner, *padding);
      p = padding->matmul;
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
  const Workgroup group = workgroup_for(p, tile, matrix, device.subgroup_size);
  const auto set_multiplier = [&](Dispatch& dispatch) {
    dispatch.uses_matrices = true;
    dispatch.set("TILE_VECTORS", group.vectors)
        .set("PART_M", tile.part_m)
        .set("PART_N", tile.part_n)
        .set("MATRIX_M", matrix.m)
        .set("MATRIX_N", matrix.n)
        .set("MATRIX_K", matrix.k);
  };

  cover.tile = tile;
  add_tiles(planner, p, cover,
            {.shader = "matmul/tensor.wgsl",
             .workgroup = group,
             .plain_loaders = {half_loader(operands[0], group.a.aligned, p.k),
                               half_loader(operands[1], group.b.aligned, p.k)},
             .complete = set_multiplier});
}

Verdict judge(const Call& call, AsMatmul as_matmul, const Capabilities& device) {
  if (call.inputs[0].dtype != DType::float16) {
    return Verdict::cannot("float32 is never narrowed to reach tensor cores");
  }
  if (!device.matrix) return Verdict::cannot(text("no tensor cores: {}", device.no_matrix_reason));
  if (as_matmul(call).k == 0) return Verdict::cannot("there is nothing to multiply");
  if (device.kind == AdapterKind::software) {
    return Verdict::could("a software adapter emulates them, and takes seconds to compile that");
  }
  return Verdict::should();
}

}  // namespace

bool streams_on_tensor_cores(const Matmul& p, const Capabilities& device) {
  constexpr Int kLeastSide = 512;
  // What the lowest tile takes.
  constexpr Int kLeastWorkgroupBytes = 24 * kKiB;
  return device.matrix && device.kind != AdapterKind::software &&
         device.limits.workgroup_bytes >= kLeastWorkgroupBytes && !p.a.loader && !p.b.loader &&
         count(p.batch) == 1 && std::min(p.k, p.n) >= kLeastSide && p.a.along_k && !p.b.along_k &&
         unaligned_operands(p) == 0;
}

Variant tensor_variant(AsMatmul as_matmul) {
  return {
      .name = "tensor",
      .summary = "float16 tiles on tensor cores, summed in float32",
      .tunables = with_cover_tunables({{.name = "TILE_M", .values = {16, 32, 64, 128, 256}},
                                       {.name = "TILE_N", .values = {16, 32, 64, 128, 256}},
                                       {.name = "TILE_K", .values = {16, 32, 64, 128, 256}},
                                       {.name = "PART_M", .values = {16, 32, 64}},
                                       {.name = "PART_N", .values = {16, 32, 64}},
                                       {.name = "PAD", .values = {0, 1}}}),
      .judge = [as_matmul](const Call& call,
                           const Capabilities& device) { return judge(call, as_matmul, device); },
      .plan = [as_matmul](Planner& planner) { plan(planner, as_matmul(planner.call())); }};
}

}  // namespace wgk::matmul
