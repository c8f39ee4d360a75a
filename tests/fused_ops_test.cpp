// What the fused operators must do that random calls seldom reach.

#include <gtest/gtest.h>

#include <cmath>
#include <limits>

#include "api/open.h"
#include "core/rng.h"
#include "ops/registry.h"

namespace wgk {
namespace {

Array noise(Rng& rng, const Shape& shape, DType dtype = DType::float32) {
  Array array({.dtype = dtype, .shape = shape});
  for (Int i = 0; i < array.size(); ++i) {
    array.set_real(i, static_cast<double>(rng.between(-1000, 1000)) / 1000);
  }
  return array;
}

/// Between guards, and into memory that holds NaN.
void expect_reference_result(Engine& gpu, const Op& op, const Attributes& attributes,
                             const std::vector<Array>& arrays, const Choice& choice) {
  const auto result = [&](Engine& engine, const RunOptions& options) {
    std::vector<Value> inputs;
    for (const Array& array : arrays) inputs.push_back(engine.upload(array));
    return engine.download(*engine.call(op, attributes, inputs, options)[0]);
  };
  const Array found = result(gpu, {.choice = choice, .guarded = true});
  const Array expected = result(*make_cpu_engine(), {});
  const double tolerance = found.dtype() == DType::float16 ? 1e-3 : 1e-5;
  for (Int i = 0; i < found.size(); ++i) {
    if (std::isnan(expected.real(i)) && std::isnan(found.real(i))) continue;
    ASSERT_NEAR(found.real(i), expected.real(i), tolerance * (1 + std::fabs(expected.real(i))))
        << to_string(choice) << ", element " << i;
  }
}

TEST(FusedAttention, MasksAsSoftmaxWould) {
  const auto gpu = open_engine("gpu");
  Rng rng(3);
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  // Each query's first 30 keys get one of these, and its last 10 the next.
  const std::vector<double> levels{0,
                                   -kInfinity,
                                   -kInfinity,
                                   0,
                                   std::numeric_limits<float>::lowest(),
                                   std::numeric_limits<float>::lowest()};
  Array mask({.shape = {5, 40}});
  for (Int i = 0; i < mask.size(); ++i) mask.set_real(i, levels[i / 40 + (i % 40 < 30 ? 0 : 1)]);
  for (const Choice& choice : {Choice{"decode"}, Choice{"streamed", {{"LANES", 4}}}}) {
    expect_reference_result(
        *gpu, op_named("FusedAttention"), {},
        {noise(rng, {1, 2, 5, 12}), noise(rng, {1, 2, 40, 12}), noise(rng, {1, 2, 40, 12}), mask},
        choice);
  }
}

TEST(FusedAttention, TakesFloat16AndTheWidestHeadWithinDefaultLimits) {
  Rng rng(4);
  const auto half = [&](Int positions) {
    return noise(rng, {1, 2, positions, 256}, DType::float16);
  };
  expect_reference_result(*open_engine("gpu", {.limits = Limits{}}), op_named("FusedAttention"),
                          {{"scale", 0.125}}, {half(3), half(70), half(70)}, {});
}

}  // namespace
}  // namespace wgk
