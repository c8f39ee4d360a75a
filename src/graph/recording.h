#pragma once

#include <functional>
#include <span>
#include <vector>

#include "graph/graph.h"

namespace wgk::graph {

/// The calls that `function` makes on stand-ins for `examples`, which must all be on `engine`.
Graph record(Engine& engine, std::span<const Value> examples,
             const std::function<std::vector<Value>(std::span<const Value>)>& function);

}  // namespace wgk::graph
