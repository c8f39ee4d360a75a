#pragma once

// Heads on their way to attention: given a bias, normalised, rotated by their positions, and put in
// their place. RotaryEmbedding is that alone, and the attention family fills its caches with it.

#include <optional>
#include <string>

#include "core/planner.h"

namespace wgk::rotary {

/// The sizes of a tensor seen as [batch, head, position, feature].
struct Extent {
  Int batches = 0;
  Int heads = 0;
  Int positions = 0;
  Int features = 0;

  [[nodiscard]] Int size() const { return batches * heads * positions * features; }
};

/// Where such a tensor lies. Features are neighbours in memory.
struct Heads {
  Slot slot;
  Int offset = 0;
  Int batch = 0;
  Int head = 0;
  Int position = 0;
};

/// For a tensor stored as [batch, head, position, feature].
Heads heads_first(const Slot& slot, const Extent& extent);
/// For one stored as [batch, position, column], whose rows have `width` columns.
Heads positions_first(const Slot& slot, const Extent& extent, Int width, Int offset = 0);

struct Source {
  Heads heads;
  /// A number for each feature of each head, from `bias_offset` on.
  std::optional<Slot> bias;
  Int bias_offset = 0;
  /// The weights of an RMS normalisation of each head.
  std::optional<Slot> norm;
  double epsilon = 0;
  bool rotated = false;

  [[nodiscard]] bool is_plain() const { return !bias && !norm && !rotated; }
};

struct Rotation {
  Slot cos;
  Slot sin;
  /// How many pairs of features turn, which is the length of the tables' rows.
  Int pairs = 0;
  bool interleaved = false;
  /// The rows are twice as long instead, with a number for each feature. Never with `interleaved`.
  bool whole_rows = false;
  /// The tables' row for each [batch, position], or with `consecutive` only the very first. Without
  /// ids, it is the position in the sequence, after `batch_rows` for each earlier batch.
  std::optional<Slot> ids;
  bool consecutive = false;
  Int batch_rows = 0;
  /// How many rows the tables have.
  Int rows = 0;
};

struct Placement {
  Extent extent;
  Source from;
  Heads to;
  /// The positions that `from` has. Any after them become zeros.
  Int given = extent.positions;
  /// How many positions of the sequence come before these. Where `last_positions` has the last one
  /// of each sequence, which is below `longest`, they end there instead.
  Int start = 0;
  std::optional<Slot> last_positions;
  Int longest = 0;
  /// Whether `to` holds the whole sequence, rather than these positions alone.
  bool appends = false;
  /// Where given, an int32 for each position: its place in `to`, or -1 to drop it.
  std::optional<Slot> places;
};

/// Adds one dispatch, unless there is nothing to place.
void place(Planner& planner, const Placement& placement, const std::optional<Rotation>& rotation);

/// The only variant of an operator that `plan` gives to `place`.
Variant pairs_variant(void (*plan)(Planner&));
Op fused_op();

/// Whether prepare.wgsl can take four features at once.
bool is_wide(Int features, const std::optional<Rotation>& rotation);

// What the macros of prepare.wgsl need.
void bind_source(Dispatch& dispatch, const std::string& name, const Source& source, bool wide);
void bind_rotation(Dispatch& dispatch, const Rotation& rotation, bool wide);
void set_strides(Dispatch& dispatch, const std::string& name, const Heads& heads);

/// Of an embedding operator's first input, whose tables have the shape `table`.
Extent extent_of(const Call& call, const Shape& table);
/// How many pairs of each head's features it turns.
Int pairs_of(const Call& call, const Extent& extent);
/// Writes that input, rotated, to the output.
void rotate_input(Planner& planner, const Extent& extent, const Rotation& rotation);

Op gemma_op();
Op multimodal_op();

/// For references: rotates the start of `head` by the angles from element `at` of the tables on.
void rotate(std::span<double> head, const Array& cos, const Array& sin, Int at, Int pairs,
            bool interleaved);
/// For references: `position`, which must lie in [0, size).
Int checked_position(const Call& call, Int position, Int size);

}  // namespace wgk::rotary
