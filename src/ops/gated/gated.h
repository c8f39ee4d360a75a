#pragma once

// Operators that scale values by a gate.

#include <vector>

#include "core/op.h"

namespace wgk::gated {

/// How many outputs the call asks for, where a second one needs the optional `input`.
std::size_t outputs_given(const Call& call, std::string_view input);

/// SwiGLU, GatedAdd and LinearAttentionGate, which are chains of elementwise steps.
std::vector<Op> chain_ops();
/// GatedRMSNorm and EngramGate, which first sum over each row.
std::vector<Op> row_ops();

}  // namespace wgk::gated
