#pragma once

// The family's contracts. Each refuses a wrong call.

#include "core/op.h"

namespace wgk::view {

Shape reshaped(const Call& call);
Shape flattened(const Call& call);
Shape squeezed(const Call& call);
Shape unsqueezed(const Call& call);

Array shape_values(const Call& call);
Array size_value(const Call& call);
Array constant_values(const Call& call);

}  // namespace wgk::view
