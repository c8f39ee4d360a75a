#pragma once

// softmax(scale * Q * K' + mask) * V for each head, without the scores ever reaching memory.
// Transposing Q by `q_axes` gives [batch, head, query, feature], and so on for K and V; the result
// is that form transposed by `y_axes`.

#include "core/op.h"

namespace wgk::attention {

/// The contract. Each strides are for [batch, head, position]; features are neighbours in memory.
struct Attention {
  Int batches = 0;
  Int heads = 0;
  Int queries = 0;
  Int keys = 0;
  Int features = 0;
  Shape q;
  Shape k;
  Shape v;
  Shape y;
  /// For [batch, head, query, key]. Empty where there is no mask.
  Shape mask;
  Shape result_shape;
};

Attention describe(const Call& call);
void reference(const Call& call, Arrays inputs, std::span<Array> outputs);
Variant flash_variant();

}  // namespace wgk::attention
