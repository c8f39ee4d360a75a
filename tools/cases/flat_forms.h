#pragma once

// Upstream's stand-ins for If, Loop, Scan and SplitToSequence, which have no subgraphs and no
// sequences. They are not ONNX's operators, so only case files can call them.

#include <string_view>
#include <vector>

#include "core/op.h"

namespace wgk {

const std::vector<Op>& flat_forms();

/// As find_op and op_named, but with the flat forms too.
const Op* find_case_op(std::string_view name);
const Op& case_op_named(std::string_view name);

}  // namespace wgk
