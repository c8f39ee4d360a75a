#pragma once

#include "graph/trace.h"

namespace wgk::graph {

/// Replaces patterns of steps with single ones that `engine` can run, and drops unused steps.
void fuse(Trace& trace, Engine& engine);

}  // namespace wgk::graph
