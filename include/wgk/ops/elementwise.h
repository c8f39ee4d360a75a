#pragma once

// Inputs broadcast as in NumPy.

#include <cstdint>
#include <string>
#include <vector>

#include "wgk/call.h"

namespace wgk {

inline Tensor add(const Tensor& a, const Tensor& b) { return call("Add", {a, b})[0]; }
inline Tensor sub(const Tensor& a, const Tensor& b) { return call("Sub", {a, b})[0]; }
inline Tensor mul(const Tensor& a, const Tensor& b) { return call("Mul", {a, b})[0]; }
inline Tensor div(const Tensor& a, const Tensor& b) { return call("Div", {a, b})[0]; }
inline Tensor pow(const Tensor& a, const Tensor& b) { return call("Pow", {a, b})[0]; }
inline Tensor equal(const Tensor& a, const Tensor& b) { return call("Equal", {a, b})[0]; }
inline Tensor less(const Tensor& a, const Tensor& b) { return call("Less", {a, b})[0]; }
inline Tensor greater(const Tensor& a, const Tensor& b) { return call("Greater", {a, b})[0]; }
inline Tensor less_or_equal(const Tensor& a, const Tensor& b) {
  return call("LessOrEqual", {a, b})[0];
}
inline Tensor greater_or_equal(const Tensor& a, const Tensor& b) {
  return call("GreaterOrEqual", {a, b})[0];
}
inline Tensor logical_and(const Tensor& a, const Tensor& b) { return call("And", {a, b})[0]; }
inline Tensor logical_or(const Tensor& a, const Tensor& b) { return call("Or", {a, b})[0]; }
inline Tensor logical_xor(const Tensor& a, const Tensor& b) { return call("Xor", {a, b})[0]; }
inline Tensor bitwise_and(const Tensor& a, const Tensor& b) {
  return call("BitwiseAnd", {a, b})[0];
}
inline Tensor bitwise_or(const Tensor& a, const Tensor& b) { return call("BitwiseOr", {a, b})[0]; }
inline Tensor bitwise_xor(const Tensor& a, const Tensor& b) {
  return call("BitwiseXor", {a, b})[0];
}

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

inline Tensor minimum(const std::vector<Tensor>& inputs) { return call("Min", inputs)[0]; }
inline Tensor maximum(const std::vector<Tensor>& inputs) { return call("Max", inputs)[0]; }
inline Tensor sum(const std::vector<Tensor>& inputs) { return call("Sum", inputs)[0]; }
inline Tensor mean(const std::vector<Tensor>& inputs) { return call("Mean", inputs)[0]; }

inline Tensor where(const Tensor& condition, const Tensor& x, const Tensor& y) {
  return call("Where", {condition, x, y})[0];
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

inline Tensor logical_not(const Tensor& x) { return call("Not", {x})[0]; }
inline Tensor bitwise_not(const Tensor& x) { return call("BitwiseNot", {x})[0]; }
inline Tensor is_nan(const Tensor& x) { return call("IsNaN", {x})[0]; }
inline Tensor neg(const Tensor& x) { return call("Neg", {x})[0]; }
inline Tensor abs(const Tensor& x) { return call("Abs", {x})[0]; }
inline Tensor sign(const Tensor& x) { return call("Sign", {x})[0]; }
inline Tensor reciprocal(const Tensor& x) { return call("Reciprocal", {x})[0]; }
inline Tensor sqrt(const Tensor& x) { return call("Sqrt", {x})[0]; }
inline Tensor floor(const Tensor& x) { return call("Floor", {x})[0]; }
inline Tensor ceil(const Tensor& x) { return call("Ceil", {x})[0]; }
inline Tensor round(const Tensor& x) { return call("Round", {x})[0]; }

inline Tensor exp(const Tensor& x) { return call("Exp", {x})[0]; }
inline Tensor log(const Tensor& x) { return call("Log", {x})[0]; }
inline Tensor expm1(const Tensor& x) { return call("Expm1", {x})[0]; }
inline Tensor log1p(const Tensor& x) { return call("Log1p", {x})[0]; }
inline Tensor erf(const Tensor& x) { return call("Erf", {x})[0]; }
inline Tensor sin(const Tensor& x) { return call("Sin", {x})[0]; }
inline Tensor cos(const Tensor& x) { return call("Cos", {x})[0]; }
inline Tensor tan(const Tensor& x) { return call("Tan", {x})[0]; }
inline Tensor asin(const Tensor& x) { return call("Asin", {x})[0]; }
inline Tensor acos(const Tensor& x) { return call("Acos", {x})[0]; }
inline Tensor atan(const Tensor& x) { return call("Atan", {x})[0]; }
inline Tensor sinh(const Tensor& x) { return call("Sinh", {x})[0]; }
inline Tensor cosh(const Tensor& x) { return call("Cosh", {x})[0]; }
inline Tensor tanh(const Tensor& x) { return call("Tanh", {x})[0]; }
inline Tensor asinh(const Tensor& x) { return call("Asinh", {x})[0]; }
inline Tensor acosh(const Tensor& x) { return call("Acosh", {x})[0]; }
inline Tensor atanh(const Tensor& x) { return call("Atanh", {x})[0]; }

inline Tensor relu(const Tensor& x) { return call("Relu", {x})[0]; }
inline Tensor sigmoid(const Tensor& x) { return call("Sigmoid", {x})[0]; }
inline Tensor hard_swish(const Tensor& x) { return call("HardSwish", {x})[0]; }
inline Tensor softplus(const Tensor& x) { return call("Softplus", {x})[0]; }
inline Tensor softsign(const Tensor& x) { return call("Softsign", {x})[0]; }
inline Tensor mish(const Tensor& x) { return call("Mish", {x})[0]; }
inline Tensor gelu(const Tensor& x) { return call("Gelu", {x})[0]; }

inline Tensor gelu_tanh(const Tensor& x) { return call("Gelu", {x}, {{"approximate", "tanh"}})[0]; }
inline Tensor prelu(const Tensor& x, const Tensor& slope) { return call("PRelu", {x, slope})[0]; }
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
