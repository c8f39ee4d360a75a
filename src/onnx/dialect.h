#pragma once

// Which of wgk's operators a model's nodes are.

#include "core/op.h"
#include "onnx/file.h"

namespace wgk::onnx {

/// Refuses a model, with every operator in it that wgk lacks.
void check_support(const Outline& outline);

/// Null where wgk has none.
const Op* op_for(const Outline& outline, const Node& node);

}  // namespace wgk::onnx
