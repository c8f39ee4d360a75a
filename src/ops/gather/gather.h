#pragma once

#include <vector>

#include "core/op.h"

namespace wgk::gather {

std::size_t axis_of(const Call& call);

std::vector<Variant> variants();

}  // namespace wgk::gather
