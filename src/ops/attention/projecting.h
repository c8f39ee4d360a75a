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

}  // namespace wgk::attention
