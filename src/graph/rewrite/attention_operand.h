#pragma once

// Finds where an attention block's Q, K and V come from, so that its kernel reads them in place.

#include "graph/rewrite/editor.h"

namespace wgk::graph {

/// An operand, as a transposition of an earlier value, times a number. Where the value has one axis
/// fewer than `axes`, its first holds both the batches and the heads.
struct AttentionOperand {
  ValueId value = 0;
  Shape axes;
  double factor = 1;
};

/// What a search may pass besides Transposes, and Reshapes that join or part batches and heads.
struct Passes {
  bool scales = false;
  /// Heads that are each repeated, to serve several heads of queries.
  bool repeats = false;
  /// Casts to a wider type than this one.
  DType dtype = DType::float32;
};

/// The earliest source of `passes.dtype` that has all of `axes`, with the features last.
std::optional<AttentionOperand> source_of(Editor& editor, AttentionOperand operand,
                                          const Passes& passes);

/// Whether `joined` is, and stays, `parted` with its first two axes as one.
bool joins_heads(Editor& editor, ValueId parted, ValueId joined);
/// Whether the first axis of `a` is, and stays, as long as `axis` of `b`.
bool same_batches(Editor& editor, ValueId a, ValueId b, Int axis = 0);

/// For assumptions, which run for every layer at every new size: it allocates nothing.
bool has_shape(const ValueInfo& info, std::initializer_list<Int> sizes);

Shape permutation_of(const Step& transpose);
/// Whether `step` is a Transpose that exchanges the heads and the positions.
bool swaps_heads(const Step* step);

}  // namespace wgk::graph
