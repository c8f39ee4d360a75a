#pragma once

// TopK. With k as long as the axis it is a stable sort, which is how other operators compose one.

#include <vector>

#include "core/op.h"

namespace wgk::sort {

AroundAxis sorted_axis(const Call& call);

std::vector<Variant> variants();

}  // namespace wgk::sort
