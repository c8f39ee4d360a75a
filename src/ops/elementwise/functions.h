#pragma once

// The family's table: each function's contract, its WGSL and its reference.

#include <array>
#include <span>
#include <string_view>

#include "core/op.h"

namespace wgk::elementwise {

/// The dtypes that a function takes.
enum class Takes : std::uint8_t {
  floats,
  numbers,
  signed_numbers,
  integers,
  bools,
  comparable,
  all
};

/// ONNX's names for an operator's tensors.
struct Signature {
  std::array<std::string_view, 3> inputs;
  std::string_view output;
  /// The result is a bool.
  bool tests = false;
  /// How the inputs after the first are given, or for `variadic`, the first.
  InputKind rest = InputKind::required;
};

/// A float attribute, which the function knows as alpha or beta.
struct Constant {
  std::string_view name;
  double fallback = 0;
};

struct Reals {
  double a = 0;
  double b = 0;
  double c = 0;
  double alpha = 0;
  double beta = 0;
};

/// Integers and bools, extended to 64 bits.
struct Wholes {
  std::uint64_t a = 0;
  std::uint64_t b = 0;
  std::uint64_t c = 0;
  bool has_sign = false;
};

/// `wgsl` is an expression of $a, $b, $c, $alpha, $beta and $has_sign, over functions.wgsl.
template <class Operands, class Result>
struct Form {
  std::string_view wgsl;
  Result (*reference)(const Operands&) = nullptr;
};

struct Function {
  std::string_view name;
  /// Null for a step that only serves other operators.
  const Signature* signature = nullptr;
  Takes takes = Takes::floats;
  Form<Reals, double> real;
  Form<Wholes, std::uint64_t> whole;
  /// Beyond the rounding of a float result. Empty where the result is exact.
  std::optional<Tolerance> error;
  std::array<Constant, 2> constants;
};

std::span<const Function> functions();
const Function& function_named(std::string_view name);

}  // namespace wgk::elementwise
