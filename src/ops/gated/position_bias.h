#pragma once

#include "core/op.h"

namespace wgk::gated {

Op position_bias_op();

}  // namespace wgk::gated
