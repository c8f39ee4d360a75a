#pragma once

// None of these runs a kernel. On a GPU, a tensor under another shape shares its input's buffer.

#include <cstdint>
#include <vector>

#include "wgk/call.h"
#include "wgk/ops/generated.h"  // IWYU pragma: export

namespace wgk {

/// One size may be -1, to be worked out. A 0 keeps the input's size, unless `allowzero`.
inline Tensor reshape(const Tensor& data, const Shape& shape, bool allowzero = false) {
  return call("Reshape", {data}, {{"shape", shape}, {"allowzero", std::int64_t{allowzero}}})[0];
}

/// A matrix whose rows run over the axes before `axis`.
inline Tensor flatten(const Tensor& input, std::int64_t axis = 1) {
  return call("Flatten", {input}, {{"axis", axis}})[0];
}

/// With no `axes`, drops every axis of size 1.
inline Tensor squeeze(const Tensor& data, const std::vector<std::int64_t>& axes = {}) {
  return call("Squeeze", {data}, {{"axes", axes}})[0];
}

inline Tensor unsqueeze(const Tensor& data, const std::vector<std::int64_t>& axes) {
  return call("Unsqueeze", {data}, {{"axes", axes}})[0];
}

/// An int64 tensor that the host knows too, like element_count's, so that it can decide other
/// shapes.
inline Tensor shape_of(const Tensor& data) { return call("Shape", {data})[0]; }

}  // namespace wgk
