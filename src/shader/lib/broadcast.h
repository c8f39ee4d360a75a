#pragma once

#include <span>

#include "core/plan.h"
#include "core/shape.h"

namespace wgk {

/// The walk over `shape` that reads each of `inputs` as if broadcast to it, in at least one axis.
Walk broadcast_walk(std::span<const TensorType> inputs, const Shape& shape);

/// What broadcast.wgsl needs to find the walk's inputs that `broadcasts` lists.
void set_broadcasts(Dispatch& dispatch, const Walk& walk, const std::vector<Int>& broadcasts);

}  // namespace wgk
