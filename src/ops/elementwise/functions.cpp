#include "ops/elementwise/functions.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <unordered_map>

#include "core/text.h"

namespace wgk::elementwise {
namespace {

using Bits = std::uint64_t;
using R = const Reals&;
using W = const Wholes&;
using enum Takes;

constexpr Signature kXy{{"X"}, "Y"};
constexpr Signature kInput{{"input"}, "output"};
constexpr Signature kTest{{"X"}, "Y", true};
constexpr Signature kAb{{"A", "B"}, "C"};
constexpr Signature kCompare{{"A", "B"}, "C", true};
constexpr Signature kXyz{{"X", "Y"}, "Z"};
constexpr Signature kSlope{{"X", "slope"}, "Y"};
constexpr Signature kWhere{{"condition", "X", "Y"}, "output"};
constexpr Signature kLike{{"input", "target_type"}, "output"};
constexpr Signature kClip{{"input", "min", "max"}, "output", false, InputKind::optional};
constexpr Signature kBiased{{"X", "bias"}, "Y", false, InputKind::optional};
constexpr Signature kMin{{"data_0"}, "min", false, InputKind::variadic};
constexpr Signature kMax{{"data_0"}, "max", false, InputKind::variadic};
constexpr Signature kSkipped{{"X", "bias", "skip"}, "Y"};
constexpr Signature kSum{{"data_0"}, "sum", false, InputKind::variadic};
constexpr Signature kMean{{"data_0"}, "mean", false, InputKind::variadic};

constexpr std::optional<Tolerance> kExact;
constexpr Tolerance kRounded;
/// A value near 1 is rounded, and then all but a small part of it cancels.
constexpr Tolerance kCancels{.absolute = 0x1p-21};
/// The error of the logarithm is multiplied by an exponent of up to 128.
constexpr Tolerance kPower{.relative = 0x1p-15};

double larger(double a, double b) { return std::isnan(a) || a > b ? a : b; }
double smaller(double a, double b) { return std::isnan(a) || a < b ? a : b; }
double unit_clamp(double a) { return smaller(larger(a, 0), 1); }
double sigmoid(double a) { return 1 / (1 + std::exp(-a)); }
double softplus(double a) { return a > 50 ? a : std::log1p(std::exp(a)); }

double gelu_tanh(R x) {
  const double z = std::sqrt(2 / std::numbers::pi) * (x.a + 0.044715 * x.a * x.a * x.a);
  return x.a * (1 + std::tanh(z)) / 2;
}

double real_modulo(R x) {
  const double rest = std::fmod(x.a, x.b);
  if (rest == 0) return std::copysign(0, x.b);
  return (rest < 0) == (x.b < 0) ? rest : rest + x.b;
}

bool less(W x, Bits a, Bits b) { return x.has_sign ? Int(a) < Int(b) : a < b; }
bool negative(W x, Bits a) { return less(x, a, 0); }

Bits quotient(W x) {
  if (x.b == 0) return 0;
  if (!x.has_sign) return x.a / x.b;
  // The least int64 over -1 would trap.
  return Int(x.b) == -1 ? 0 - x.a : Bits(Int(x.a) / Int(x.b));
}

Bits remainder(W x) { return x.b == 0 ? 0 : x.a - quotient(x) * x.b; }

Bits whole_modulo(W x) {
  const Bits rest = remainder(x);
  return rest != 0 && negative(x, rest) != negative(x, x.b) ? rest + x.b : rest;
}

Bits whole_power(W x) {
  if (Int(x.b) < 0) return x.a == 1 || Int(x.a) == -1 ? (x.b % 2 == 0 ? 1 : x.a) : 0;
  Bits result = 1;
  for (unsigned bit = 64; bit-- > 0;) result *= (x.b >> bit) % 2 == 0 ? result : result * x.a;
  return result;
}

Bits shift_right(W x) {
  if (x.has_sign) return Bits(Int(x.a) >> std::min<Bits>(x.b, 63));
  return x.b < 64 ? x.a >> x.b : 0;
}

// clang-format off
constexpr Form<Wholes, Bits> kAnd{"$a & $b", [](W x) { return x.a & x.b; }};
constexpr Form<Wholes, Bits> kOr{"$a | $b", [](W x) { return x.a | x.b; }};
constexpr Form<Wholes, Bits> kXor{"$a ^ $b", [](W x) { return x.a ^ x.b; }};

constexpr Function kFunctions[]{
  // Arithmetic
  {"Add", &kAb, numbers, {"$a + $b", [](R x) { return x.a + x.b; }},
   {"add64($a, $b)", [](W x) { return x.a + x.b; }}, kRounded},
  {"Sub", &kAb, numbers, {"$a - $b", [](R x) { return x.a - x.b; }},
   {"whole_subtract($a, $b)", [](W x) { return x.a - x.b; }}, kRounded},
  {"Mul", &kAb, numbers, {"$a * $b", [](R x) { return x.a * x.b; }},
   {"multiply64($a, $b)", [](W x) { return x.a * x.b; }}, kRounded},
  {"Div", &kAb, numbers, {"real_divide($a, $b)", [](R x) { return x.a / x.b; }},
   {"whole_divide($a, $b, $has_sign).quotient", quotient}, kRounded},
  {"Mod", &kAb, numbers, {"real_modulo($a, $b)", real_modulo},
   {"whole_modulo($a, $b, $has_sign)", whole_modulo}, kRounded},
  {"Fmod", nullptr, numbers, {"real_remainder($a, $b)", [](R x) { return std::fmod(x.a, x.b); }},
   {"whole_divide($a, $b, $has_sign).remainder", remainder}, kRounded},
  {"Pow", &kXyz, signed_numbers, {"real_power($a, $b)", [](R x) { return std::pow(x.a, x.b); }},
   {"whole_power($a, $b)", whole_power}, kPower},
  {"CopySign", nullptr, floats, {"with_sign_of($a, $b)", [](R x) { return std::copysign(x.a, x.b); }}},
  {"LowestBit", nullptr, integers, {}, {"$a & ONE", [](W x) { return x.a & 1U; }}},
  {"Neg", &kXy, signed_numbers, {"flip_sign($a, SIGN_BIT)", [](R x) { return -x.a; }},
   {"negate64($a)", [](W x) { return 0 - x.a; }}, kExact},
  {"Abs", &kXy, numbers, {"real_abs($a)", [](R x) { return std::fabs(x.a); }},
   {"whole_abs($a, $has_sign)", [](W x) { return negative(x, x.a) ? 0 - x.a : x.a; }}, kExact},
  {"Sign", &kInput, numbers,
   {"keep_nan($a, f32(sign(rank_of($a))))", [](R x) { return x.a > 0 ? 1 : x.a < 0 ? -1 : std::fabs(x.a); }},
   {"whole_negate_if(whole_truth(any($a != ZERO)), whole_negative($a, $has_sign))",
    [](W x) { return negative(x, x.a) ? ~Bits{0} : Bits{x.a != 0}; }}, kExact},
  {"Min", &kMin, numbers, {"real_min($a, $b)", [](R x) { return smaller(x.a, x.b); }},
   {"select($b, $a, whole_less($a, $b, $has_sign))", [](W x) { return less(x, x.a, x.b) ? x.a : x.b; }}, kExact},
  {"Max", &kMax, numbers, {"real_max($a, $b)", [](R x) { return larger(x.a, x.b); }},
   {"select($a, $b, whole_less($a, $b, $has_sign))", [](W x) { return less(x, x.a, x.b) ? x.b : x.a; }}, kExact},
  {"Reciprocal", &kXy, floats, {"real_divide(1.0, $a)", [](R x) { return 1 / x.a; }}, {}, kRounded},
  {"Sqrt", &kXy, floats, {"real_sqrt($a)", [](R x) { return std::sqrt(x.a); }}, {}, kRounded},
  {"Floor", &kXy, floats, {"rounded_like($a, floor($a))", [](R x) { return std::floor(x.a); }}, {}, kExact},
  {"Ceil", &kXy, floats, {"rounded_like($a, ceil($a))", [](R x) { return std::ceil(x.a); }}, {}, kExact},
  {"Round", &kXy, floats, {"rounded_like($a, round($a))", [](R x) { return std::rint(x.a); }}, {}, kExact},

  // Tests
  {"Equal", &kCompare, comparable, {"real_equal($a, $b)", [](R x) { return double(x.a == x.b); }},
   {"all($a == $b)", [](W x) { return Bits{x.a == x.b}; }}},
  {"Less", &kCompare, numbers, {"real_less($a, $b)", [](R x) { return double(x.a < x.b); }},
   {"whole_less($a, $b, $has_sign)", [](W x) { return Bits{less(x, x.a, x.b)}; }}},
  {"Greater", &kCompare, numbers, {"real_less($b, $a)", [](R x) { return double(x.a > x.b); }},
   {"whole_less($b, $a, $has_sign)", [](W x) { return Bits{less(x, x.b, x.a)}; }}},
  {"LessOrEqual", &kCompare, numbers, {"real_at_most($a, $b)", [](R x) { return double(x.a <= x.b); }},
   {"!whole_less($b, $a, $has_sign)", [](W x) { return Bits{!less(x, x.b, x.a)}; }}},
  {"GreaterOrEqual", &kCompare, numbers, {"real_at_most($b, $a)", [](R x) { return double(x.a >= x.b); }},
   {"!whole_less($a, $b, $has_sign)", [](W x) { return Bits{!less(x, x.a, x.b)}; }}},
  {"IsNaN", &kTest, floats, {"is_nan($a)", [](R x) { return double(std::isnan(x.a)); }}},
  {"IsInf", &kTest, floats, {"is_infinite($a) && select($alpha, $beta, sign_bit($a) == 0u) != 0.0",
   [](R x) { return std::isinf(x.a) ? (x.a < 0 ? x.alpha : x.beta) : 0; }}},

  // Logic and bits
  {"Not", &kXy, bools, {}, {"$a ^ ONE", [](W x) { return Bits{x.a == 0}; }}},
  {"And", &kAb, bools, {}, kAnd},
  {"Or", &kAb, bools, {}, kOr},
  {"Xor", &kAb, bools, {}, kXor},
  {"BitwiseNot", &kXy, integers, {}, {"~$a", [](W x) { return ~x.a; }}},
  {"BitwiseAnd", &kAb, integers, {}, kAnd},
  {"BitwiseOr", &kAb, integers, {}, kOr},
  {"BitwiseXor", &kAb, integers, {}, kXor},
  {"BitShift", &kXyz, integers, {}, {"whole_left($a, shift_count($b))", [](W x) { return x.b < 64 ? x.a << x.b : 0; }}},
  {"ShiftRight", nullptr, integers, {}, {"whole_right($a, shift_count($b), $has_sign)", shift_right}},
  {"Where", &kWhere, bools, {"select($c, $b, $a.x != 0u)", [](R x) { return x.a != 0 ? x.b : x.c; }},
   {"select($c, $b, $a.x != 0u)", [](W x) { return x.a != 0 ? x.b : x.c; }}, kExact},

  // Transcendental functions
  {"Exp", &kInput, floats, {"real_exp($a)", [](R x) { return std::exp(x.a); }}, {}, kRounded},
  {"Log", &kInput, floats, {"real_log($a)", [](R x) { return std::log(x.a); }}, {}, kRounded},
  {"Expm1", &kInput, floats, {"exp_minus_one($a)", [](R x) { return std::expm1(x.a); }}, {}, kRounded},
  {"Log1p", &kInput, floats, {"log_one_plus($a)", [](R x) { return std::log1p(x.a); }}, {}, kRounded},
  {"Erf", &kInput, floats, {"real_erf($a)", [](R x) { return std::erf(x.a); }}, {}, kRounded},
  {"Sin", &kInput, floats, {"real_sin($a)", [](R x) { return std::sin(x.a); }}, {}, kRounded},
  {"Cos", &kInput, floats, {"real_cos($a)", [](R x) { return std::cos(x.a); }}, {}, kRounded},
  {"Tan", &kInput, floats, {"real_tan($a)", [](R x) { return std::tan(x.a); }}, {}, kRounded},
  {"Asin", &kInput, floats, {"real_asin($a)", [](R x) { return std::asin(x.a); }}, {}, kRounded},
  {"Acos", &kInput, floats, {"real_acos($a)", [](R x) { return std::acos(x.a); }}, {}, kRounded},
  {"Atan", &kInput, floats, {"real_atan($a)", [](R x) { return std::atan(x.a); }}, {}, kRounded},
  {"Sinh", &kInput, floats, {"real_sinh($a)", [](R x) { return std::sinh(x.a); }}, {}, kRounded},
  {"Cosh", &kInput, floats, {"real_cosh($a)", [](R x) { return std::cosh(x.a); }}, {}, kRounded},
  {"Tanh", &kInput, floats, {"real_tanh($a)", [](R x) { return std::tanh(x.a); }}, {}, kRounded},
  {"Asinh", &kInput, floats, {"real_asinh($a)", [](R x) { return std::asinh(x.a); }}, {}, kRounded},
  // musl's acosh gives a number for some x below -2, but NaN for 0.
  {"Acosh", &kInput, floats, {"real_acosh($a)", [](R x) { return std::acosh(std::max(x.a, 0.0)); }}, {}, kRounded},
  {"Atanh", &kInput, floats, {"real_atanh($a)", [](R x) { return std::atanh(x.a); }}, {}, kRounded},

  // Activations
  {"Relu", &kXy, signed_numbers, {"real_max($a, 0.0)", [](R x) { return larger(x.a, 0); }},
   {"select($a, ZERO, whole_negative($a, true))", [](W x) { return negative(x, x.a) ? 0 : x.a; }}, kExact},
  {"PRelu", &kSlope, numbers, {"select($a, $a * $b, real_less($a, 0.0))", [](R x) { return x.a < 0 ? x.a * x.b : x.a; }},
   {"select($a, multiply64($a, $b), whole_negative($a, $has_sign))",
    [](W x) { return negative(x, x.a) ? x.a * x.b : x.a; }}, kRounded},
  {"LeakyRelu", &kXy, floats, {"select($a, $a * $alpha, real_less($a, 0.0))",
   [](R x) { return x.a < 0 ? x.a * x.alpha : x.a; }}, {}, kRounded, {{{"alpha", 0.01F}}}},
  {"ThresholdedRelu", &kXy, floats, {"select(0.0, $a, real_less($alpha, $a))",
   [](R x) { return x.a > x.alpha ? x.a : 0; }}, {}, kExact, {{{"alpha", 1}}}},
  {"Shrink", &kInput, floats, {"select(select(0.0, $a - $alpha, real_less($beta, $a)), $a + $alpha, real_less($a, -$beta))",
   [](R x) { return x.a < -x.beta ? x.a + x.alpha : x.a > x.beta ? x.a - x.alpha : 0; }},
   {}, kRounded, {{{"bias", 0}, {"lambd", 0.5}}}},
  {"Elu", &kXy, floats, {"select($a, $alpha * exp_minus_one($a), real_less($a, 0.0))",
   [](R x) { return x.a < 0 ? x.alpha * std::expm1(x.a) : x.a; }}, {}, kRounded, {{{"alpha", 1}}}},
  {"Selu", &kXy, floats, {"$beta * select($a, $alpha * exp_minus_one($a), real_less($a, 0.0))",
   [](R x) { return x.beta * (x.a <= 0 ? x.alpha * std::expm1(x.a) : x.a); }},
   {}, kRounded, {{{"alpha", 1.6732632F}, {"gamma", 1.050701F}}}},
  {"Celu", &kXy, floats, {"select($a, $alpha * exp_minus_one(real_divide($a, $alpha)), real_less($a, 0.0))",
   [](R x) { return larger(x.a, 0) + smaller(x.alpha * std::expm1(x.a / x.alpha), 0); }},
   {}, kRounded, {{{"alpha", 1}}}},
  {"Sigmoid", &kXy, floats, {"real_sigmoid($a)", [](R x) { return sigmoid(x.a); }}, {}, kRounded},
  {"HardSigmoid", &kXy, floats, {"real_min(real_max(fma($alpha, $a, $beta), 0.0), 1.0)",
   [](R x) { return unit_clamp(x.alpha * x.a + x.beta); }}, {}, kCancels, {{{"alpha", 0.2F}, {"beta", 0.5}}}},
  {"HardSwish", &kXy, floats, {"$a * (real_min(real_max($a + 3.0, 0.0), 6.0) * (1.0 / 6.0))",
   [](R x) { return x.a * unit_clamp(x.a / 6 + 0.5); }}, {}, kCancels},
  {"Swish", &kXy, floats, {"$a * real_sigmoid($alpha * $a)", [](R x) { return x.a * sigmoid(x.alpha * x.a); }},
   {}, kCancels, {{{"alpha", 1}}}},
  {"QuickGelu", &kXy, floats, {"$a * real_sigmoid($alpha * $a)", [](R x) { return x.a * sigmoid(x.alpha * x.a); }},
   {}, kCancels, {{{"alpha", 1.702F}}}},
  {"Silu", nullptr, floats, {"$a * real_sigmoid($a)", [](R x) { return x.a * sigmoid(x.a); }}, {}, kCancels},
  {"Softplus", &kXy, floats, {"real_softplus($a)", [](R x) { return softplus(x.a); }}, {}, kRounded},
  {"Softsign", &kInput, floats, {"real_divide($a, 1.0 + real_abs($a))",
   [](R x) { return x.a / (1 + std::fabs(x.a)); }}, {}, kRounded},
  {"Mish", &kXy, floats, {"$a * real_tanh(real_softplus($a))",
   [](R x) { return x.a * std::tanh(softplus(x.a)); }}, {}, kRounded},
  {"Gelu", &kXy, floats, {"real_gelu($a)",
   [](R x) { return x.a * std::erfc(-x.a / std::numbers::sqrt2) / 2; }}, {}, kCancels},
  {"GeluTanh", nullptr, floats, {"real_gelu_tanh($a)", gelu_tanh}, {}, kCancels},

  // Spelled with other steps, in chain.cpp. A Cast step depends on both its dtypes.
  {"Sum", &kSum, floats, {}, {}, kRounded},
  {"Mean", &kMean, floats, {}, {}, kRounded},
  {"BiasAdd", &kSkipped, floats, {}, {}, kRounded},
  {"BiasGelu", &kAb, floats, {}, {}, kCancels},
  {"FastGelu", &kBiased, floats, {}, {}, kCancels},
  {"Clip", &kClip, numbers},
  {"Cast", &kInput, all},
  {"CastLike", &kLike, all},
  {"Literal", nullptr, floats, {"$alpha", [](R x) { return x.alpha; }}},
};
// clang-format on

}  // namespace

std::span<const Function> functions() { return kFunctions; }

const Function& function_named(std::string_view name) {
  static const auto by_name = [] {
    std::unordered_map<std::string_view, const Function*> all;
    for (const Function& function : kFunctions) all.emplace(function.name, &function);
    return all;
  }();
  const auto found = by_name.find(name);
  if (found == by_name.end()) fail(ErrorKind::internal, "no function {}", name);
  return *found->second;
}

}  // namespace wgk::elementwise
