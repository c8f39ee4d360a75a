#pragma once

#include <string_view>
#include <vector>

#include "core/op.h"

namespace wgk {

/// Every operator, sorted by name. Each folder here is a family that defines
/// `std::vector<Op> FOLDER::ops()`; the build finds them.
const std::vector<Op>& all_ops();

/// Null where there is none.
const Op* find_op(std::string_view name);

/// Refuses an unknown name.
const Op& op_named(std::string_view name);

}  // namespace wgk
