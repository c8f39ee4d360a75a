#include "ops/attention/dispatch.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "ops/named_inputs.h"

namespace wgk::attention {
namespace {

constexpr Int kMergeThreads = 128;
constexpr Int kScoresThreads = 64;
constexpr Int kMostSplits = 64;
/// The size of partial.wgsl's Partial.
constexpr Int kPartialBytes = 32;

/// As bits, which may be those of a NaN or an infinity.
Int bits_of(double value) { return std::bit_cast<std::uint32_t>(static_cast<float>(value)); }

Int lines_of(const Sizes& sizes) { return sizes.batches * sizes.heads * sizes.queries; }

/// The floats that one split leaves for one query: its largest score and total, then its sums.
Int partial_size(const Sizes& sizes) { return 4 + round_up(sizes.value_features, 4); }

void bind_mask(Dispatch& dispatch, const Mask& mask) {
  const bool is_bias = mask.kind == Mask::Kind::bias;
  const std::string name = is_bias ? "bias" : "mask";
  const Shape& strides = mask.strides;
  const bool aligned =
      strides[3] == 1 && (mask.offset | strides[0] | strides[1] | strides[2]) % 4 == 0;
  constexpr std::array kKinds{"bias", "boolean", "padding", "ranges"};
  dispatch.reads(name, mask.slot, vec4_if(aligned))
      .set(is_bias ? "BIAS" : "MASK", kKinds.at(static_cast<std::size_t>(mask.kind)))
      .set(is_bias ? "BIAS_ALIGNED" : "MASK_ALIGNED", aligned)
      .uniform(name + "_offset", mask.offset)
      .uniforms_for(name, strides);
  if (!is_bias) dispatch.uniform("filler", bits_of(mask.filler));
}

void bind_tables(Dispatch& dispatch, const Attention& a) {
  dispatch.set("INDIRECTION", "").set("BLOCKS", a.blocks.has_value());
  if (a.indirection) {
    const bool beams = a.indirection->kind == Indirection::Kind::beams;
    dispatch.checks_indices |= beams;
    dispatch.reads("table", a.indirection->table)
        .set("INDIRECTION", beams ? "beams" : "pages")
        .uniform("table_columns", a.indirection->columns)
        .uniform(beams ? "beams" : "page_size", a.indirection->size);
  }
  if (!a.blocks) return;
  dispatch.reads("blocks", a.blocks->slot)
      .uniform("block_shift", std::countr_zero(static_cast<std::uint64_t>(a.blocks->size)))
      .uniform("block_rows", a.blocks->rows)
      .uniform("block_columns", a.blocks->columns);
}

/// For masks.wgsl.
void bind_masks(Dispatch& dispatch, const Attention& a) {
  const Sizes& sizes = a.sizes;
  const Int any_distance = sizes.keys + sizes.queries;
  dispatch.set("BIAS", "")
      .set("MASK", "")
      .set("LENGTHS", "")
      .set("SOFTCAP", a.softcap > 0)
      .uniform("keys", a.visible)
      .uniform("longest", sizes.keys)
      .uniform("start", a.start)
      .uniform("behind", std::min(a.behind.value_or(any_distance), any_distance))
      .uniform("ahead", std::min(a.ahead.value_or(any_distance), any_distance))
      .uniform("group_size", sizes.heads / sizes.kv_heads)
      .uniform("features", sizes.features)
      .uniform_real("scale", a.scale)
      .uniform_real("softcap", a.softcap);
  for (const Mask& mask : a.masks) {
    if (mask.slot.bytes > 0) bind_mask(dispatch, mask);
  }
  bind_tables(dispatch, a);
  if (!a.lengths) return;
  const bool packed = a.lengths->kind == Lengths::Kind::packed;
  constexpr std::array kKinds{"last", "count", "packed"};
  dispatch.checks_indices |= !packed;
  dispatch.reads("lengths", a.lengths->slot, vec4_if(packed))
      .set("LENGTHS", kKinds.at(static_cast<std::size_t>(a.lengths->kind)));
}

/// For partial.wgsl. Only a dispatch that `finishes` the softmax takes the sink.
void bind_softmax(Dispatch& dispatch, const Attention& a, bool finishes) {
  dispatch.set("SINK", finishes && a.smooth ? "zero" : "")
      .uniform("heads", a.sizes.heads)
      .uniform("queries", a.sizes.queries)
      .uniform("guarded", a.guarded)
      .uniform("without_keys", bits_of(a.without_keys));
  if (finishes && a.sink) dispatch.reads("sink", *a.sink).set("SINK", "given");
}

/// For result.wgsl, or for the partial results that stand in for it.
void bind_result(Dispatch& dispatch, const Attention& a, bool finishes) {
  bind_softmax(dispatch, a, finishes);
  const bool aligned = is_aligned(a.sizes, 4);
  dispatch.set("ALIGNED", aligned)
      .uniform("value_features", a.sizes.value_features)
      .uniform("partial_size", partial_size(a.sizes));
  if (!finishes) return;
  dispatch.writes("y", a.y.slot, vec4_if(aligned));
  rotary::set_strides(dispatch, "y", a.y);
}

void add_merge(Planner& planner, const Attention& a, const Slot& partials, Int splits) {
  const Int vec4s = ceil_div(a.sizes.value_features, 4);
  const Int lanes = std::min<Int>(ceil_pow2(ceil_div(splits, 4)), 8);
  const Int groups = ceil_div(lines_of(a.sizes) * vec4s, kMergeThreads / lanes);
  Dispatch& dispatch = planner.dispatch("attention/merge.wgsl", kMergeThreads, groups);
  dispatch.workgroup_bytes = kMergeThreads * kPartialBytes;
  dispatch.reads("partials", partials, Access::vec4)
      .uniform("splits", splits)
      .uniform("lanes", lanes)
      .uniform("vec4s", vec4s)
      .uniform("lines", lines_of(a.sizes));
  bind_result(dispatch, a, true);
}

void add_scores(Planner& planner, Attention a, const ScoresOutput& output) {
  using enum ScoresOutput::After;
  if (output.step == product) a.softcap = 0;
  if (output.step < masks) {
    a.masks.clear();
    a.behind = a.ahead = std::nullopt;
    a.lengths.reset();
    a.visible = a.sizes.keys;
  }
  Dispatch& dispatch = planner.dispatch("attention/scores.wgsl", kScoresThreads, lines_of(a.sizes));
  dispatch.workgroup_bytes = (kScoresThreads + (output.step == softmax ? 1 : 0)) * kPartialBytes;
  dispatch.reads("q", a.q.heads.slot, Access::scattered)
      .reads("k", a.k.heads.slot, Access::scattered)
      .writes("scores", output.slot)
      .set("SOFTMAX", output.step == softmax)
      .uniform("columns", a.sizes.keys)
      .uniform("hidden", bits_of(output.hidden));
  rotary::set_strides(dispatch, "q", a.q.heads);
  rotary::set_strides(dispatch, "k", a.k.heads);
  bind_masks(dispatch, a);
  bind_softmax(dispatch, a, output.step == softmax);
}

Heads scratch_like(Planner& planner, const Source& source, const Extent& extent) {
  return rotary::heads_first(planner.scratch(source.heads.slot.dtype, extent.size()), extent);
}

}  // namespace

std::optional<Mask> mask_named(const Planner& planner, std::string_view name) {
  const std::optional<std::size_t> input = planner.call().input_named(name);
  if (!input) return std::nullopt;
  auto [slot, shape] = planner.shaped_input(*input);
  shape.insert(shape.begin(), 4 - shape.size(), 1);
  Shape strides = strides_of(shape);
  for (std::size_t axis = 0; axis < 4; ++axis) strides[axis] *= shape[axis] == 1 ? 0 : 1;
  return Mask{.kind = slot.dtype == DType::boolean ? Mask::Kind::boolean : Mask::Kind::bias,
              .slot = slot,
              .strides = strides};
}

Int rows_of(const Sizes& sizes) {
  return sizes.heads / sizes.kv_heads * ceil_div(sizes.queries, std::max<Int>(sizes.sequences, 1));
}

Int unsplit_groups(const Sizes& sizes, Int tile_rows) {
  return std::max(sizes.batches, sizes.sequences) * sizes.kv_heads *
         ceil_div(rows_of(sizes), tile_rows);
}

bool is_aligned(const Sizes& sizes, Int step) {
  return sizes.features % step == 0 && sizes.value_features % step == 0;
}

void copy_past(Planner& planner, const Attention& a) {
  const Sizes& sizes = a.sizes;
  if (!a.cache || a.cache->in_place || sizes.past == 0 || sizes.new_keys == sizes.capacity) return;
  // Where lengths are data, the new keys may leave a gap at the end, which gets zeros.
  const Int positions = a.lengths ? sizes.capacity : sizes.past;
  const auto copy = [&](const Extent& extent, const Heads& from, const Heads& to) {
    rotary::place(planner, {.extent = extent, .from = {from}, .to = to, .given = sizes.past}, {});
  };
  copy(sizes.k(positions), a.cache->past_k, a.cache->k);
  copy(sizes.v(positions), a.cache->past_v, a.cache->v);
}

Attention prepared(Planner& planner, Attention a) {
  const Sizes& sizes = a.sizes;
  rotary::Placement placement{.start = a.start, .longest = sizes.keys};
  if (a.lengths && a.lengths->kind == Lengths::Kind::last)
    placement.last_positions = a.lengths->slot;
  const auto prepare = [&](Source& source, const Extent& extent, const Heads* cache) {
    if (cache == nullptr && source.is_plain()) return;
    placement.extent = extent;
    placement.given = extent.positions;
    placement.from = source;
    placement.to = cache != nullptr ? *cache : scratch_like(planner, source, extent);
    placement.appends = cache != nullptr;
    rotary::place(planner, placement, a.rotation);
    source = {.heads = placement.to};
  };
  prepare(a.q, sizes.q(), nullptr);
  prepare(a.k, sizes.k(sizes.new_keys), a.cache ? &a.cache->k : nullptr);
  prepare(a.v, sizes.v(sizes.new_keys), a.cache ? &a.cache->v : nullptr);
  return a;
}

Int splits_for(const Attention& a, const Tile& tile, Int wanted, Int least_tiles) {
  const Sizes& sizes = a.sizes;
  const Int window = a.behind && a.ahead ? std::min(*a.behind, a.visible) +
                                               std::min(*a.ahead, a.visible) + sizes.queries + 3
                                         : a.visible;
  const Int tiles = ceil_div(std::min(window, a.visible), tile.keys);
  const Int most =
      std::min({wanted / std::max<Int>(unsplit_groups(sizes, tile.rows), 1), tiles / least_tiles,
                kMostSplits,
                kMaxSplitScratch / std::max<Int>(4 * lines_of(sizes) * partial_size(sizes), 1)});
  // No more than it takes for the longest to be as short as it can.
  return most <= 1 ? 1 : ceil_div(tiles, ceil_div(tiles, most));
}

void bind_heads(Dispatch& dispatch, const Attention& a, bool as_words) {
  for (const auto& [name, heads] :
       {std::pair("q", a.q.heads), {"k", a.k.heads}, {"v", a.v.heads}}) {
    // Without keys nothing is read, but a binding cannot be empty.
    const Slot& slot = heads.slot.bytes > 0 ? heads.slot : a.q.heads.slot;
    dispatch.reads(name, as_words ? slot.as(DType::uint32) : slot, vec4_if(is_aligned(a.sizes, 4)));
    rotary::set_strides(dispatch, name, heads);
  }
}

void add_kernel(Planner& planner, const Attention& a, const std::string& shader, const Tile& tile,
                Int splits, const std::function<void(Dispatch&)>& complete) {
  const Sizes& sizes = a.sizes;
  if (lines_of(sizes) == 0) return;
  const bool split = splits > 1;
  const Slot partials =
      split ? planner.scratch(DType::float32, lines_of(sizes) * splits * partial_size(sizes))
            : Slot{};
  // The most rows that a sequence can leave empty in its last block.
  const Int group = sizes.heads / sizes.kv_heads;
  const Int slack = tile.rows - std::gcd(tile.rows, group);
  const Int blocks =
      (group * sizes.queries + std::max<Int>(sizes.sequences, 1) * slack) / tile.rows;
  require(blocks * tile.rows <= 2 * kMaxElements, "there are too many sequences");
  Dispatch& dispatch =
      planner.dispatch(shader, tile.threads, sizes.batches * sizes.kv_heads * blocks * splits);
  dispatch.workgroup_bytes = tile.workgroup_bytes;
  dispatch.set("ROWS", tile.rows)
      .set("TILE_KEYS", tile.keys)
      .set("SPLIT", split)
      .uniform("splits", splits)
      .uniform("matrices", sizes.batches * sizes.kv_heads)
      .uniform("kv_heads", sizes.kv_heads)
      .uniform("blocks", blocks);
  if (sizes.sequences > 0) dispatch.uniform("sequences", sizes.sequences).uniform("slack", slack);
  complete(dispatch);
  bind_masks(dispatch, a);
  bind_result(dispatch, a, !split);
  if (split) {
    dispatch.writes("partials", partials, Access::vec4);
    add_merge(planner, a, partials, splits);
  }
  if (a.scores && sizes.keys > 0) add_scores(planner, a, *a.scores);
}

}  // namespace wgk::attention
