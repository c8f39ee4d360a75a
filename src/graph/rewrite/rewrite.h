#pragma once

#include "graph/trace.h"

namespace wgk::graph {

/// Drops unused steps, and keeps float16 statistics from overflowing. With `fuses`, it also
/// replaces patterns of steps with single ones that `engine` can run. `folds` says that steps on
/// weights alone will run only once.
void rewrite(Trace& trace, Engine& engine, const Unstable& unstable, bool fuses, bool folds);

}  // namespace wgk::graph
