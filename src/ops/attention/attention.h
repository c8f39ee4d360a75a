#pragma once

// softmax(scale * Q * K' + bias) * V for each head, without the scores ever reaching memory. Every
// operator of the family describes its call as an Attention, which the same kernels then run.

#include <limits>
#include <optional>

#include "core/planner.h"
#include "ops/rotary/rotary.h"

namespace wgk::attention {

using rotary::Extent;
using rotary::Heads;
using rotary::Source;

constexpr Int kMaxFeatures = 256;
constexpr double kMinusInfinity = -std::numeric_limits<double>::infinity();

/// What an operator's contract finds.
struct Sizes {
  Int batches = 0;
  Int heads = 0;
  /// Each serves heads / kv_heads neighbouring heads of Q.
  Int kv_heads = 0;
  Int queries = 0;
  /// The positions in the call's K and V.
  Int new_keys = 0;
  /// The positions in the cache that the call is given, and in the one that it leaves.
  Int past = 0;
  Int capacity = new_keys;
  /// The most that any sequence has, cached and new together.
  Int keys = capacity;
  Int features = 0;
  Int value_features = features;
  /// Where not 0, there is one batch, whose queries are those of so many sequences, end to end.
  Int sequences = 0;

  [[nodiscard]] Extent q() const { return {batches, heads, queries, features}; }
  [[nodiscard]] Extent y() const { return {batches, heads, queries, value_features}; }
  [[nodiscard]] Extent k(Int positions) const { return {batches, kv_heads, positions, features}; }
  [[nodiscard]] Extent v(Int positions) const {
    return {batches, kv_heads, positions, value_features};
  }
  [[nodiscard]] Shape scores() const { return {batches, heads, queries, keys}; }
};

/// A tensor with an element for each score.
struct Mask {
  enum class Kind : std::uint8_t {
    /// Added to the score.
    bias,
    /// Where it is false, `filler` replaces the score.
    boolean,
    /// Where the int32 is not positive, `filler` is added.
    padding,
    /// The same for keys from a batch's element on, and before the one `offset` further, if not 0.
    ranges,
  };
  Kind kind = Kind::bias;
  Slot slot;
  Int offset = 0;
  /// For [batch, head, query, key].
  Shape strides{0, 0, 0, 0};
  double filler = kMinusInfinity;
};

/// A bias or a boolean mask, by its dtype, from the input `name`, which broadcasts to the scores.
std::optional<Mask> mask_named(const Planner& planner, std::string_view name);

/// Each sequence's number of keys, as data. Its queries stand at its end.
struct Lengths {
  enum class Kind : std::uint8_t {
    /// int32, one less than the number. Queries that outnumber the keys start at the first.
    last,
    /// int64.
    count,
    /// What sequences.wgsl writes for packed sequences.
    packed,
  };
  Kind kind = Kind::last;
  Slot slot;
};

/// Where the new keys and values join earlier ones, at their sequence's end.
struct Cache {
  Heads k;
  Heads v;
  /// Whether it holds the earlier ones already. Otherwise they are copied from these.
  bool in_place = false;
  Heads past_k;
  Heads past_v;
};

/// Where a sequence's keys and values lie, if not one after another.
struct Indirection {
  enum class Kind : std::uint8_t {
    /// K and V are pages of `size` positions, and the table lists each sequence's.
    pages,
    /// Batches come in groups of `size`, and the table says which of them has each earlier key.
    beams,
  };
  Kind kind = Kind::pages;
  /// int32, with a row of `columns` for each sequence.
  Slot table;
  Int columns = 0;
  Int size = 0;
};

/// Hides whole blocks of `size` queries and `size` keys. block_mask.wgsl writes it.
struct BlockMask {
  Slot slot;
  Int size = 0;
  Int rows = 0;
  Int columns = 0;
};

/// The scores as an output, after one of the steps that they go through.
struct ScoresOutput {
  enum class After : std::uint8_t { product, softcap, masks, softmax };
  After step = After::product;
  Slot slot;
  /// What a hidden key shows after `masks`.
  double hidden = kMinusInfinity;
};

struct Attention {
  Sizes sizes;
  Source q;
  Source k;
  Source v;
  Heads y;
  std::optional<rotary::Rotation> rotation;
  std::optional<Cache> cache;
  std::optional<Indirection> indirection;
  std::optional<Lengths> lengths;
  /// Without `lengths`: the position of the first query, and of the first new key.
  Int start = 0;
  /// A query sees keys this far before and after its own position, and none from `visible` on.
  std::optional<Int> behind;
  std::optional<Int> ahead;
  Int visible = sizes.keys;
  double scale = 1;
  /// Where positive, a score s becomes softcap * tanh(s / softcap) before the masks.
  double softcap = 0;
  std::vector<Mask> masks;
  /// Needs lengths of the kind `last`.
  std::optional<BlockMask> blocks;
  /// One more score for each head, of a key whose value is zero. `smooth` alone makes it 0.
  std::optional<Slot> sink;
  bool smooth = false;
  /// The result of a query that sees no key.
  double without_keys = 0;
  /// Whether a query whose weights are NaN gets that result too.
  bool guarded = false;
  std::optional<ScoresOutput> scores;
};

/// How the kernels learn of one operator's calls.
struct Lowering {
  Sizes (*sizes)(const Call&) = nullptr;
  /// May add dispatches that make Q, K and V.
  Attention (*lower)(Planner&) = nullptr;
};

std::vector<Variant> variants(Lowering lowering);

}  // namespace wgk::attention
