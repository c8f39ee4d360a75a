#pragma once

// How ONNX's domains and operator sets map to wgk's operators.

#include "onnx/network.h"

namespace wgk::onnx {

/// Refuses a model, with every operator in it that wgk lacks.
void check_support(const Outline& outline);

/// Null where wgk has none.
const Op* op_for(const Node& node);

/// Adds the attributes that a node's operator set and its outputs imply.
void adapt(Network::Operation& operation, Int opset);

}  // namespace wgk::onnx
