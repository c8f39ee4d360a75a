#pragma once

#include <string>

#include "core/op.h"
#include "core/plan.h"

namespace wgk {

/// An output that consists of runs of `length` elements, which lie `step` apart in the input.
struct Runs {
  Int length = 0;
  Int step = 1;
  /// Every run starts at a multiple of four in the input.
  bool aligned = false;
};

/// Dispatches `shader`, which defines `run_start` and includes shader/lib/runs.wgsl.
Dispatch& dispatch_runs(Planner& planner, std::string shader, const Slot& x, const Slot& y,
                        const Runs& runs);

/// The variant whose `plan` calls dispatch_runs.
Variant runs_variant(void (*plan)(Planner&));

}  // namespace wgk
