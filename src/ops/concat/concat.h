#pragma once

#include <vector>

#include "core/op.h"

namespace wgk::concat {

/// Seen from the axis, the output is rows, and each input fills some columns of every row.
/// These are each input's bytes in one row.
std::vector<Int> row_bytes(const Call& call);

std::vector<Variant> variants();

}  // namespace wgk::concat
