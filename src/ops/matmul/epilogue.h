#pragma once

// What happens to finished sums, in whichever kernel finishes them.

#include "core/planner.h"
#include "ops/matmul/matmul.h"

namespace wgk::matmul {

/// The widest stores that Y allows.
Access result_access(const Matmul& p);

/// What epilogue.wgsl needs to write `target`.
void add_epilogue(Dispatch& dispatch, Planner& planner, const Matmul& p, const Slot& target,
                  Access access);

/// The matmul that gives bare sums, for the first pass of a split.
Matmul without_epilogue(Matmul p);

}  // namespace wgk::matmul
