#pragma once

// Operators whose values follow from an element's position.

#include "core/planner.h"

namespace wgk::fill {

Op range_op();
Op constant_of_shape_op();
Op trilu_op();
Op one_hot_op();
Op eye_like_op();

/// The variant whose `plan` calls add_vec4s.
Variant vec4s_variant(void (*plan)(Planner&));

/// A thread for each four elements of the output, which is bound as `y` and seen as `dtype`.
Dispatch& add_vec4s(Planner& planner, std::string shader, DType dtype);

}  // namespace wgk::fill
