#pragma once

#include <vector>

#include "core/op.h"

namespace wgk {

/// Lets the elementwise operators and the common layers take bfloat16. An elementwise chain
/// converts it in registers. A layer gets the variant `widened`, which runs the float32 call
/// between casts.
void add_bfloat16(std::vector<Op>& ops);

}  // namespace wgk
