#pragma once

#include <vector>

#include "core/op.h"

namespace wgk {

/// Lets the operators on float16 take bfloat16 too. An elementwise chain converts it in registers.
/// Any other operator gets the variant `widened`, which runs the float32 call between casts.
void add_bfloat16(std::vector<Op>& ops);

}  // namespace wgk
