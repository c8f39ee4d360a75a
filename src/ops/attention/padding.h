#pragma once

// What Microsoft's MultiHeadAttention and Attention share: a mask of padded keys, an
// attention_bias, `unidirectional`, and a cache that grows or has a fixed capacity.

#include "ops/attention/contract.h"
#include "ops/attention/reference.h"

namespace wgk::attention {

std::vector<AttributeSpec> padded_attributes();

/// Sets how many keys there are, from the `past` and `new_keys` of `sizes`, and checks the input
/// `mask` and the attention_bias against them.
Sizes with_padding(const Call& call, std::string_view mask, Sizes sizes);

/// The keys that come before the new ones. A cache of fixed capacity may have room for more.
inline Int earlier_keys(const Sizes& sizes) { return sizes.keys - sizes.new_keys; }

void lower_padding(const Planner& planner, std::string_view mask, Attention& a);
void formula_padding(const Call& call, Arrays inputs, std::string_view mask, Formula& formula);
double padding_bias(const Call& call, Arrays inputs, std::string_view mask);

Attributes sample_padded_attributes(Rng& rng, const Sizes& sizes);
TensorType sample_padding(Rng& rng, const Sizes& sizes);
Distribution padding_distribution(const TensorType& mask, const Sizes& sizes);

}  // namespace wgk::attention
