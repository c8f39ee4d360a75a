// Chains of elementwise calls as one kernel.

#include <cmath>
#include <deque>

#include "api/open.h"
#include "cases/expectation.h"
#include "cases/random_values.h"
#include "core/planner.h"
#include "ops/elementwise/fusion.h"
#include "support.h"

namespace wgk {
namespace {

/// Runs each call by its own reference, and all of them as one on the GPU.
class Fusion : public testing::Test {
 protected:
  std::size_t input(DType dtype, const Shape& shape) {
    types_.push_back({.dtype = dtype, .shape = shape});
    values_.push_back(random_values(types_.back(), {.kind = Domain::Kind::numbers}, types_.size()));
    return values_.size() - 1;
  }

  std::size_t link(std::string_view op, const std::vector<std::size_t>& operands,
                   const Attributes& attributes = {}) {
    std::vector<TensorType> types;
    std::vector<const Array*> arrays;
    for (const std::size_t operand : operands) {
      types.push_back(values_[operand].type());
      arrays.push_back(&values_[operand]);
    }
    const Call& call = calls_.emplace_back(call_on_types(op, types, attributes));
    EXPECT_TRUE(elementwise::can_fuse(call));
    links_.push_back({.call = &call, .operands = operands});
    values_.push_back(evaluate(call, arrays)[0]);
    return values_.size() - 1;
  }

  void expect_one_kernel_to_agree(std::optional<Tolerance> tolerance) {
    const Call fused = elementwise::fuse(types_, links_);
    std::vector<Value> inputs;
    for (std::size_t i = 0; i < types_.size(); ++i) inputs.push_back(gpu_->upload(values_[i]));
    EXPECT_EQ(gpu_->plan(fused, {}).dispatches.size(), 1);
    const Array found = gpu_->download(*gpu_->run(fused, inputs, {.guarded = true})[0]);
    ASSERT_EQ(found.type(), values_.back().type());
    EXPECT_EQ(mismatch({.values = values_.back(), .tolerance = tolerance}, found), "");
  }

 private:
  std::shared_ptr<Engine> gpu_ = open_engine("gpu");
  std::vector<TensorType> types_;
  std::vector<Array> values_;
  std::deque<Call> calls_;
  std::vector<elementwise::Link> links_;
};

TEST_F(Fusion, BroadcastsAndCastsBetweenLinks) {
  const std::size_t scores = input(DType::float32, {2, 3, 5});
  const std::size_t mask = input(DType::int64, {2, 1, 5});
  const std::size_t scale = input(DType::float32, {});
  const std::size_t scaled = link("Mul", {link("Cast", {mask}, {{"to", "float32"}}), scale});
  const std::size_t clipped = link("Clip", {scaled}, {{"min", -2.0}, {"max", 3.0}});
  const std::size_t sum = link("Sum", {scores, clipped, scores});
  link("Where", {link("Less", {scores, scale}), link("Elu", {sum}, {{"alpha", 2.0}}), scores});
  expect_one_kernel_to_agree(Tolerance{.absolute = 1e-6, .relative = 1e-6});
}

TEST_F(Fusion, WrapsNarrowIntegersAfterEveryLink) {
  const std::size_t a = input(DType::int8, {4, 8});
  const std::size_t b = input(DType::int8, {8});
  link("Cast", {link("Div", {link("Mul", {a, b}), b})}, {{"to", "int64"}});
  expect_one_kernel_to_agree(std::nullopt);
}

TEST_F(Fusion, KeepsTheRoundingOfACast) {
  const std::size_t x = input(DType::float32, {64});
  link("Cast", {link("Cast", {x}, {{"to", "float16"}})}, {{"to", "float32"}});
  expect_one_kernel_to_agree(std::nullopt);
}

TEST(Activations, AreTheFunctionsOfOneFloatWithNoConstants) {
  const auto name = [](std::string_view op, DType dtype, const Attributes& attributes = {}) {
    return elementwise::activation_name(call_on_types(op, {{.dtype = dtype}}, attributes));
  };
  EXPECT_EQ(name("Gelu", DType::float16, {{"approximate", "tanh"}}), "GeluTanh");
  EXPECT_EQ(name("Relu", DType::int32), "");
  EXPECT_EQ(name("Elu", DType::float32), "");
  EXPECT_EQ(name("IsNaN", DType::float32), "");
  EXPECT_EQ(name("Cast", DType::float32, {{"to", "float16"}}), "");
  EXPECT_EQ(elementwise::activate("Tanh", 0.5), std::tanh(0.5));
}

}  // namespace
}  // namespace wgk
