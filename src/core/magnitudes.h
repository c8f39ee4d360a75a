#pragma once

// How large an array's finite values are, which is what error bounds scale with.

#include "core/array.h"

namespace wgk {

double largest_finite(const Array& array);
double root_mean_square(const Array& array);

}  // namespace wgk
