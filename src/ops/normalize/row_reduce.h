#pragma once

// What the family's variants share: threads that reduce a row, or a split of one, together.

#include "core/planner.h"
#include "ops/normalize/normalize.h"

namespace wgk::normalize {

/// What row_reduce.wgsl needs.
inline void add_row_reduce(Dispatch& dispatch, Int threads_per_row, Int totals) {
  // A slot for each thread, and an eighth as many in each further round.
  const Int slot_vec4s = dispatch.threads / 4 + dispatch.threads / 32 + 6;
  dispatch.workgroup_bytes = totals * slot_vec4s * 16;
  dispatch.set("SLOT_VEC4S", slot_vec4s)
      .set("TOTALS", totals)
      .uniform("threads_per_row", threads_per_row);
}

/// lavapipe ends a thread's loops after 65,535 iterations in all, and a kernel has up to three.
inline void require_few_iterations(Int iterations, const Capabilities& device) {
  require(device.kind != AdapterKind::software || iterations < 20'000,
          "a row is too long for a software adapter");
}

}  // namespace wgk::normalize
