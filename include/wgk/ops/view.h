#pragma once

// None of these runs a kernel. On a GPU, a tensor under another shape shares its input's buffer.

#include <cstdint>
#include <vector>

#include "wgk/call.h"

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

inline Tensor identity(const Tensor& input) { return call("Identity", {input})[0]; }

/// Shape and Size: int64 tensors that the host knows too, so that they can decide other shapes.
inline Tensor shape_of(const Tensor& data) { return call("Shape", {data})[0]; }
inline Tensor element_count(const Tensor& data) { return call("Size", {data})[0]; }

}  // namespace wgk
