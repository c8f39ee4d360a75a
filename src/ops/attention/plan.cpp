// The three attention kernels, and the rules that choose among them.

#include <algorithm>
#include <array>

#include "core/text.h"
#include "ops/attention/dispatch.h"

namespace wgk::attention {
namespace {

/// The most rows that a workgroup of decode.wgsl keeps in registers.
constexpr Int kMostDecodeRows = 8;
/// The vec4s of a head that one of its threads takes.
constexpr Int kDecodeVec4s = 2;
/// With 256, merging the key groups takes longer: 2,048 keys took 9.6 µs on an H200, against 9.2.
constexpr Int kDecodeThreads = 128;
/// A tile takes about 0.7 µs there, and the dispatch that merges splits about 2.5.
constexpr Int kMostUnsplitTiles = 4;
/// Larger tiles take so many registers that too few workgroups share a core: 64 keys took 1.3 to
/// 1.5 times as long.
constexpr Int kTensorRows = 64;
constexpr Int kTensorKeys = 32;

const Tunable kSplits{.name = "SPLITS", .values = {1, 2, 4, 8, 16, 32, 64}};

bool fits(const Tile& tile, const Limits& limits) {
  return tile.threads <= limits.workgroup_size && tile.workgroup_bytes <= limits.workgroup_bytes;
}

Tile decode_tile(Int rows, Int lanes, Int threads) {
  const Int key_groups = threads / lanes;
  return {.rows = rows,
          .keys = 4 * key_groups,
          .threads = threads,
          .workgroup_bytes = 16 * rows * (threads * kDecodeVec4s + key_groups + 2) +
                             round_up(8 * rows * (key_groups + 1), 16)};
}

/// Whether decode.wgsl can prepare the call's one new position itself, and has the bindings to.
bool appends_within(const Attention& a, const Limits& limits) {
  const Sizes& sizes = a.sizes;
  if (!a.cache) return false;
  const bool is_last = a.lengths ? a.lengths->kind == Lengths::Kind::last
                                 : a.cache->in_place && a.start + 1 == a.visible;
  if (!is_last || sizes.queries != 1 || sizes.new_keys != 1 ||
      sizes.features != sizes.value_features || a.scores ||
      !rotary::is_wide(sizes.features, a.rotation) || (a.rotation && a.rotation->ids)) {
    return false;
  }
  // Q, the result, the lengths with their fault record, and both caches.
  Int bindings = (a.lengths ? 4 : 2) + 2 * segment_count(a.cache->k.slot.bytes, limits);
  bindings += a.k.heads.slot.index == a.q.heads.slot.index ? 0 : 2;
  bindings += a.rotation ? 2 * segment_count(a.rotation->cos.bytes, limits) : 0;
  bindings += (a.q.norm ? 2 : 0) + (a.sink ? 1 : 0) + (a.blocks ? 1 : 0) + std::ssize(a.masks);
  return bindings <= limits.storage_bindings;
}

void bind_appending(Dispatch& dispatch, const Attention& a, const Cache& cache) {
  rotary::bind_source(dispatch, "q", a.q, true);
  rotary::bind_source(dispatch, "new_k", a.k, true);
  rotary::bind_source(dispatch, "new_v", a.v, true);
  if (a.rotation) rotary::bind_rotation(dispatch, *a.rotation, true);
  dispatch.updates("k", cache.k.slot)
      .updates("v", cache.v.slot)
      .set("HALVES", cache.k.slot.dtype == DType::float16);
  rotary::set_strides(dispatch, "k", cache.k);
  rotary::set_strides(dispatch, "v", cache.v);
}

void plan_decode(Planner& planner, Attention a) {
  const Capabilities& device = planner.device();
  const Sizes& sizes = a.sizes;
  const Int vec4s = std::max(sizes.features, sizes.value_features) / 4;
  const Int lanes = std::max(ceil_pow2(ceil_div(vec4s, kDecodeVec4s)), kMostDecodeRows);
  const Int all_rows = rows_of(sizes);
  const Int rows = planner.tunable(
      "ROWS", all_rows <= 1 ? 1 : std::clamp<Int>(ceil_pow2(all_rows), 4, kMostDecodeRows));
  Int threads = kDecodeThreads;
  while (!fits(decode_tile(rows, lanes, threads), device.limits)) threads /= 2;
  const Tile tile = decode_tile(rows, lanes, planner.tunable("THREADS", threads));
  const Int splits = planner.tunable("SPLITS", sizes.keys <= kMostUnsplitTiles * tile.keys
                                                   ? 1
                                                   : splits_for(a, tile, 2 * device.cores(), 1));

  const std::optional<Cache> cache = appends_within(a, device.limits) ? a.cache : std::nullopt;
  if (!cache) a = prepared(planner, a);
  add_kernel(planner, a, "attention/decode.wgsl", tile, splits, [&](Dispatch& dispatch) {
    dispatch.set("LANES", lanes).set("VEC4S", kDecodeVec4s).set("APPEND", cache.has_value());
    if (cache) {
      bind_appending(dispatch, a, *cache);
    } else {
      bind_heads(dispatch, a, false);
    }
  });
}

Verdict judge_decode(const Call& /*call*/, const Sizes& sizes, const Capabilities& /*device*/) {
  if (!is_aligned(sizes, 4)) return Verdict::cannot("a head's size is no multiple of 4");
  if (rows_of(sizes) <= 2 * kMostDecodeRows) return Verdict::should();
  return Verdict::could(text("{} queries share each key", rows_of(sizes)));
}

Tile streamed_tile(Int rows, Int keys, Int down) {
  const Int pitch = 16 * (keys / 4 + 1);
  return {.rows = rows,
          .keys = keys,
          .threads = down * keys / 4,
          .workgroup_bytes = (rows + keys + rows / 4) * pitch + 8 * rows};
}

void plan_streamed(Planner& planner, const Attention& given) {
  const Attention a = prepared(planner, given);
  const Capabilities& device = planner.device();
  const Sizes& sizes = a.sizes;
  // While cores are idle, the time is that of one workgroup, which is shorter with fewer tiles.
  const bool idles = unsplit_groups(sizes, 32) <= device.cores();
  const bool wide =
      (sizes.value_features > 32 || idles) && fits(streamed_tile(32, 64, 8), device.limits);
  const Int keys = planner.tunable("TILE_KEYS", wide ? 64 : 32);
  const Int chunks = ceil_div(sizes.value_features, keys);
  const bool tall = rows_of(sizes) > 32 && unsplit_groups(sizes, 64) >= device.cores() &&
                    fits(streamed_tile(64, keys, 16), device.limits);
  const Int rows = planner.tunable("ROWS", tall ? 64 : 32);
  // Four rows to a thread were a tenth faster than eight, which leave registers for fewer threads.
  const Int down = planner.tunable("DOWN", rows / 4);
  require(rows >= 4 * down, "a thread takes four rows at least");
  const Tile tile = streamed_tile(rows, keys, down);
  // LANES is the name that was released for the workers that share one query's keys.
  const Int lanes = planner.tunable("LANES", 1);
  const bool few_tiles = sizes.keys <= kMostUnsplitTiles * keys;
  const Int splits = planner.tunable(
      "SPLITS", std::max(few_tiles ? 1 : splits_for(a, tile, 3 * device.cores(), 2), lanes));
  const Int unroll = planner.tunable("UNROLL", device.kind == AdapterKind::software ? 1 : 4);
  add_kernel(planner, a, "attention/streamed.wgsl", tile, splits, [&](Dispatch& dispatch) {
    dispatch.set("VALUE_CHUNKS", chunks).set("UNROLL", unroll);
    bind_heads(dispatch, a, false);
  });
}

Verdict judge_streamed(const Call& /*call*/, const Sizes& /*sizes*/,
                       const Capabilities& /*device*/) {
  return Verdict::should();
}

void plan_tensor(Planner& planner, const Attention& given) {
  const Attention a = prepared(planner, given);
  const Capabilities& device = planner.device();
  const MatrixShape matrix = device.matrix.value_or(MatrixShape{});
  const Sizes& sizes = a.sizes;
  const Int features = round_up(sizes.features, matrix.k);
  const Int value_features = round_up(sizes.value_features, matrix.n);
  // An odd number of vectors, which spreads the lines over the banks.
  const Int pitch = (std::max(features, value_features) / 8 + 1) | 1;
  const Int part = planner.tunable("PART", matrix.m);
  require(part >= matrix.m && part <= device.subgroup_size,
          "a subgroup takes a matrix of rows at least, and a row has a thread at least");
  const Int lanes = device.subgroup_size / part;
  const Int least_keys = std::max(lanes * matrix.k, matrix.n);
  const auto tile_of = [&](Int rows, Int keys) {
    return Tile{
        .rows = rows,
        .keys = keys,
        .threads = rows * lanes,
        .workgroup_bytes = 16 * (keys * pitch + rows * (keys / 4 + 1) + 1) + 8 * rows * lanes};
  };

  // A software adapter takes long to compile a large tile, and gains nothing from it.
  const bool small = device.kind == AdapterKind::software;
  Int rows =
      std::max(small ? 16 : std::clamp<Int>(ceil_pow2(rows_of(sizes)), 32, kTensorRows), part);
  Int keys = std::max(small ? 16 : kTensorKeys, least_keys);
  while (!fits(tile_of(rows, keys), device.limits) && keys > least_keys) keys /= 2;
  while (!fits(tile_of(rows, keys), device.limits) && rows > part) rows /= 2;
  const Tile tile = tile_of(planner.tunable("ROWS", rows), planner.tunable("TILE_KEYS", keys));
  require(tile.rows >= part && tile.keys >= least_keys, "the tile is too small for a subgroup");

  // Tiles are so quick here that merging costs more than a few idle cores.
  const bool idles = 2 * unsplit_groups(sizes, tile.rows) <= device.cores();
  const Int splits =
      planner.tunable("SPLITS", idles ? splits_for(a, tile, 3 * device.cores(), 4) : 1);
  add_kernel(planner, a, "attention/tensor.wgsl", tile, splits, [&](Dispatch& dispatch) {
    dispatch.uses_matrices = true;
    dispatch.set("FEATURES", features)
        .set("VALUE_FEATURES", value_features)
        .set("PITCH", pitch)
        .set("STRIP_PITCH", tile.keys / 4 + 1)
        .set("PART", part)
        .set("MATRIX_M", matrix.m)
        .set("MATRIX_N", matrix.n)
        .set("MATRIX_K", matrix.k);
    bind_heads(dispatch, a, true);
  });
}

Verdict judge_tensor(const Call& call, const Sizes& sizes, const Capabilities& device) {
  if (std::ranges::count(call.inputs, DType::float32, &TensorType::dtype) > 0) {
    return Verdict::cannot("float32 is never narrowed to reach tensor cores");
  }
  if (!device.matrix) return Verdict::cannot(text("no tensor cores: {}", device.no_matrix_reason));
  if (!is_aligned(sizes, 8)) return Verdict::cannot("a head's size is no multiple of 8");
  if (device.kind == AdapterKind::software) return Verdict::could("they are only emulated");
  if (rows_of(sizes) > kMostDecodeRows) return Verdict::should();
  return Verdict::could("few queries share each key");
}

}  // namespace

std::vector<Variant> variants(Lowering lowering) {
  const auto variant = [lowering](Variant named, auto judge, auto plan) {
    named.tunables.push_back(kSplits);
    named.judge = [=](const Call& call, const Capabilities& device) {
      return judge(call, lowering.sizes(call), device);
    };
    named.plan = [=](Planner& planner) {
      const Attention a = lowering.lower(planner);
      copy_past(planner, a);
      plan(planner, a);
    };
    return named;
  };
  return {variant({.name = "tensor",
                   .summary = "flash attention on tensor cores, summed in float32",
                   .tunables = {{"ROWS", {16, 32, 64, 128}},
                                {"TILE_KEYS", {16, 32, 64}},
                                {"PART", {16, 32}}}},
                  judge_tensor, plan_tensor),
          variant({.name = "decode",
                   .summary = "few queries stay in registers, and workgroups split the keys",
                   .tunables = {{"ROWS", {1, 2, 4, 8}}, {"THREADS", {64, 128, 256, 512, 1024}}}},
                  judge_decode, plan_decode),
          variant({.name = "streamed",
                   .summary = "flash attention: tiles of keys stream past a tile of queries",
                   .tunables = {{"ROWS", {32, 64}},
                                {"TILE_KEYS", {32, 64}},
                                {"DOWN", {8, 16}},
                                {"UNROLL", {1, 2, 4, 8}},
                                {"LANES", {1, 2, 4}}}},
                  judge_streamed, plan_streamed)};
}

}  // namespace wgk::attention
