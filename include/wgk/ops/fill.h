#pragma once

#include <cstdint>
#include <span>

#include "wgk/call.h"
#include "wgk/device.h"

namespace wgk {

namespace detail {

template <class T>
TensorAttribute scalar(T value) {
  const auto bytes = std::as_bytes(std::span(&value, 1));
  return {.dtype = dtype_of<T>(), .shape = {}, .bytes = {bytes.begin(), bytes.end()}};
}

}  // namespace detail

template <class T>
Tensor constant_of_shape(const Device& device, const Shape& shape, T value) {
  return device.call("ConstantOfShape", {},
                     {{"input", shape}, {"value", detail::scalar(value)}})[0];
}

/// From `start` up to, but not including, `limit`.
template <class T>
Tensor range(const Device& device, T start, T limit, T delta = T(1)) {
  return device.call("Range", {},
                     {{"start", detail::scalar(start)},
                      {"limit", detail::scalar(limit)},
                      {"delta", detail::scalar(delta)}})[0];
}

/// Zeros below, or above, diagonal `k` of each matrix: an int64 scalar, or Tensor() for 0.
inline Tensor triu(const Tensor& input, const Tensor& k = {}) {
  return call("Trilu", {input, k})[0];
}
inline Tensor tril(const Tensor& input, const Tensor& k = {}) {
  return call("Trilu", {input, k}, {{"upper", std::int64_t{0}}})[0];
}

}  // namespace wgk
