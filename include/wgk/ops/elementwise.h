#pragma once

// Inputs broadcast as in NumPy.

#include <cstdint>
#include <string>
#include <vector>

#include "wgk/call.h"
#include "wgk/ops/generated.h"  // IWYU pragma: export

namespace wgk {

/// The result has the sign of `b`.
inline Tensor mod(const Tensor& a, const Tensor& b) { return call("Mod", {a, b})[0]; }
/// The result has the sign of `a`.
inline Tensor fmod(const Tensor& a, const Tensor& b) {
  return call("Mod", {a, b}, {{"fmod", std::int64_t{1}}})[0];
}

inline Tensor shift_left(const Tensor& x, const Tensor& bits) {
  return call("BitShift", {x, bits}, {{"direction", "LEFT"}})[0];
}
inline Tensor shift_right(const Tensor& x, const Tensor& bits) {
  return call("BitShift", {x, bits}, {{"direction", "RIGHT"}})[0];
}

/// `low` and `high` are scalars. Tensor() leaves that side open.
inline Tensor clip(const Tensor& x, const Tensor& low, const Tensor& high = {}) {
  return call("Clip", {x, low, high})[0];
}

inline Tensor cast(const Tensor& x, DType to) {
  return call("Cast", {x}, {{"to", std::string(name_of(to))}})[0];
}
inline Tensor cast_like(const Tensor& x, const Tensor& like) {
  return call("CastLike", {x, like})[0];
}

inline Tensor gelu(const Tensor& x) { return call("Gelu", {x})[0]; }

inline Tensor gelu_tanh(const Tensor& x) { return call("Gelu", {x}, {{"approximate", "tanh"}})[0]; }
inline Tensor leaky_relu(const Tensor& x, double alpha = 0.01) {
  return call("LeakyRelu", {x}, {{"alpha", alpha}})[0];
}
inline Tensor thresholded_relu(const Tensor& x, double alpha = 1) {
  return call("ThresholdedRelu", {x}, {{"alpha", alpha}})[0];
}
inline Tensor elu(const Tensor& x, double alpha = 1) {
  return call("Elu", {x}, {{"alpha", alpha}})[0];
}
inline Tensor celu(const Tensor& x, double alpha = 1) {
  return call("Celu", {x}, {{"alpha", alpha}})[0];
}
inline Tensor swish(const Tensor& x, double alpha = 1) {
  return call("Swish", {x}, {{"alpha", alpha}})[0];
}
inline Tensor selu(const Tensor& x, double alpha = 1.6732632, double gamma = 1.050701) {
  return call("Selu", {x}, {{"alpha", alpha}, {"gamma", gamma}})[0];
}
inline Tensor hard_sigmoid(const Tensor& x, double alpha = 0.2, double beta = 0.5) {
  return call("HardSigmoid", {x}, {{"alpha", alpha}, {"beta", beta}})[0];
}
inline Tensor shrink(const Tensor& x, double lambd = 0.5, double bias = 0) {
  return call("Shrink", {x}, {{"lambd", lambd}, {"bias", bias}})[0];
}

inline Tensor is_inf(const Tensor& x, bool negative = true, bool positive = true) {
  return call("IsInf", {x},
              {{"detect_negative", std::int64_t{negative}},
               {"detect_positive", std::int64_t{positive}}})[0];
}

}  // namespace wgk
