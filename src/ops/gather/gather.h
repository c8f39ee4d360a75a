#pragma once

#include <vector>

#include "core/op.h"

namespace wgk::gather {

std::size_t axis_of(const Call& call);

/// For GatherElements.
std::vector<Variant> variants();

/// For Gather.
Variant slices_variant();

}  // namespace wgk::gather
