#pragma once

// A dry run at load, with guesses for the sizes that are left open. It finds each value's dtype,
// and what could not run at any size.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "graph/graph.h"
#include "wgk/error.h"
#include "wgk/model.h"

namespace wgk::graph {

struct Survey {
  /// For each value, with guessed sizes. Empty after a node that refuses those.
  std::vector<std::optional<TensorType>> types;
  /// Each with the name of its node.
  std::vector<std::pair<std::string, Error>> obstacles;
};

/// `inputs` declares the first inputs of `graph.main`. The others count as their constants.
Survey survey(const Graph& graph, std::span<const Port> inputs);

}  // namespace wgk::graph
