#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/op.h"

namespace wgk {

/// Every operator, sorted by name. Each folder here is a family that defines
/// `std::vector<Op> FOLDER::ops()`; the build finds them.
const std::vector<Op>& all_ops();

/// By its name, or as DOMAIN.TYPE. Null where there is none.
const Op* find_op(std::string_view name);

/// Refuses an unknown name.
const Op& op_named(std::string_view name);

/// The operator of a model's node, or null. An empty domain is ONNX's.
const Op* find_op(std::string_view domain, std::string_view type, Int opset);

/// Throws ErrorKind::unsupported for an operator set whose meaning wgk does not know.
void check_opset(std::string_view domain, Int opset);

/// Adds the attributes that a node's operator set and its outputs imply. An empty name leaves an
/// input or an output out. Returns how many outputs, from the first on, the call must give.
std::size_t adapt_node(const Op& op, Int opset, std::span<const std::string_view> inputs,
                       std::span<const std::string_view> outputs, Attributes& attributes);

/// "trans_a" for transA, and "rms_normalization" for RMSNormalization.
std::string snake_case(std::string_view name);

}  // namespace wgk
