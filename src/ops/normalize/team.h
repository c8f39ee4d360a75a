#pragma once

// What the family's variants share: teams of threads, each of which takes a line or a piece.

#include "core/planner.h"
#include "ops/normalize/normalize.h"

namespace wgk::normalize {

/// What team.wgsl needs.
inline void add_teams(Dispatch& dispatch, Int members) {
  // A seat for each thread, and an eighth as many in each further round.
  const Int seat_quads = dispatch.threads / 4 + dispatch.threads / 32 + 6;
  dispatch.workgroup_bytes = 3 * seat_quads * 16;
  dispatch.set("SEAT_QUADS", seat_quads).uniform("members", members);
}

/// lavapipe ends a thread's loops after 65,535 turns in all, and a kernel has up to three.
inline void require_few_turns(Int turns, const Capabilities& device) {
  require(device.kind != AdapterKind::software || turns < 20'000,
          "a line is too long for a software adapter");
}

}  // namespace wgk::normalize
