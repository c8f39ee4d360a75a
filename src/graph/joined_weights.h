#pragma once

#include "graph/graph.h"

namespace wgk::graph {

/// Larger products fill the cores by themselves, and joined weights may be a second copy.
constexpr Int kMostJoinedBytes = 16 * kMiB;

/// Stores side by side the weights of the products that seem to give an attention's Q, K and V from
/// one input, and makes each a Slice of that. One product can then take all, with no second copy.
void join_weights(Graph& graph, Engine& engine);

}  // namespace wgk::graph
