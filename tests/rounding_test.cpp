// Quotients and roots are IEEE 754's to the bit, though WGSL promises less.

#include <cmath>

#include "api/open.h"
#include "cases/expectation.h"
#include "core/rng.h"
#include "support.h"

namespace wgk {
namespace {

constexpr Int kRoundedValues = 1 << 15;

/// Numbers of up to `digits` binary digits, whose products and quotients are normal.
Array numbers_of_digits(Rng& rng, int digits) {
  Array array({.shape = {kRoundedValues}});
  for (Int i = 0; i < array.size(); ++i) {
    const auto significand = static_cast<double>(rng.between(1, (Int{1} << digits) - 1));
    array.set_real(i, std::ldexp(significand, static_cast<int>(rng.between(-60, 36))));
  }
  return array;
}

/// Rounding to float64 on the way does no harm to a float32 product, quotient or root.
Array each_pair(const Array& a, const Array& b, double (*function)(double, double)) {
  Array result(a.type());
  for (Int i = 0; i < a.size(); ++i) result.set_real(i, function(a.real(i), b.real(i)));
  return result;
}

std::string bits_that_differ(std::string_view op, const std::vector<Array>& arrays,
                             const Array& expected) {
  const auto gpu = open_engine("gpu");
  std::vector<Value> inputs;
  for (const Array& array : arrays) inputs.push_back(gpu->upload(array));
  return mismatch({.values = expected}, gpu->download(*gpu->call(op_named(op), {}, inputs)[0]));
}

TEST(Rounding, ExactQuotientsAndRootsAreExact) {
  Rng rng(1);
  const Array a = numbers_of_digits(rng, 12);
  const Array b = numbers_of_digits(rng, 12);
  const auto times = [](double x, double y) { return x * y; };
  EXPECT_EQ(bits_that_differ("Div", {each_pair(a, b, times), b}, a), "");
  EXPECT_EQ(bits_that_differ("Sqrt", {each_pair(a, a, times)}, a), "");
}

TEST(Rounding, OthersAreTheNearestFloat) {
  Rng rng(2);
  const Array a = numbers_of_digits(rng, 24);
  const Array b = numbers_of_digits(rng, 24);
  const Array quotients = each_pair(a, b, [](double x, double y) { return x / y; });
  const Array inverses = each_pair(a, a, [](double x, double) { return 1 / x; });
  const Array roots = each_pair(a, a, [](double x, double) { return std::sqrt(x); });
  EXPECT_EQ(bits_that_differ("Div", {a, b}, quotients), "");
  EXPECT_EQ(bits_that_differ("Reciprocal", {a}, inverses), "");
  EXPECT_EQ(bits_that_differ("Sqrt", {a}, roots), "");
}

}  // namespace
}  // namespace wgk
