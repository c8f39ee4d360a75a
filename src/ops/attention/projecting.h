#pragma once

// The projection of an input to queries, keys and values, by the weights and the bias that follow
// it.

#include "ops/attention/contract.h"

namespace wgk::attention {

/// Checks the weights, which have two axes, and the bias. Gives the columns of Q, K and V.
Shape projection_widths(const Call& call);
/// Adds the product, and says where Q, K, V and Y lie.
Attention lower_projection(Planner& planner, const Sizes& sizes);
/// For references: Q, K and V side by side.
Array projected(const Call& call, Arrays inputs);
Op quantized_op();
Distribution projecting_distribution(const Call& call, std::size_t input);

/// The same steps for QAttention, whose input and weights are integers.
void check_quantized_projection(const Call& call);
Slot add_quantized_projection(Planner& planner);
/// Input 0 or 1.
Array dequantized(const Call& call, Arrays inputs, std::size_t input);

}  // namespace wgk::attention
