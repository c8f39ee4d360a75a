#pragma once

#include "graph/trace.h"

namespace wgk::graph {

/// Drops unused steps, and keeps float16 statistics from overflowing. With `fuses`, it also
/// replaces patterns of steps with single ones that `engine` can run.
void rewrite(Trace& trace, Engine& engine, const Unstable& unstable, bool fuses);

}  // namespace wgk::graph
