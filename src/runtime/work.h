#pragma once

// Operating systems reset a GPU that stays busy with one submit for about two seconds, and Metal
// sooner. So work is estimated, in floating-point operations, and each submit gets only so much.

#include "core/call.h"
#include "core/capabilities.h"
#include "core/plan.h"

namespace wgk {

/// What the slowest device of this sort finishes well within a second.
double work_per_submit(const Capabilities& device);

/// Errs on the high side: as if `dispatch` did all of the call's arithmetic, and touched every
/// byte that it binds.
double work_of(const Dispatch& dispatch, const Call& call);

/// How many of the workgroups that share `work` may go into one launch.
Int groups_per_launch(Int groups, double work, const Capabilities& device);

}  // namespace wgk
