// Chains of elementwise calls as one kernel.

#include <cmath>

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
    values_.push_back(
        random_values(types_.back(), {.kind = Distribution::Kind::numbers}, types_.size()));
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
    const Call call = call_on_types(op, types, attributes);
    links_.push_back({call.op, attributes, {operands.begin(), operands.end()}});
    values_.push_back(evaluate(call, arrays)[0]);
    return values_.size() - 1;
  }

  void expect_to_agree(std::optional<Tolerance> tolerance, std::size_t dispatches = 1) {
    const Call fused = call_on_types("Elementwise", types_, elementwise::chain_attributes(links_));
    std::vector<Value> inputs;
    for (std::size_t i = 0; i < types_.size(); ++i) inputs.push_back(gpu_->upload(values_[i]));
    EXPECT_EQ(gpu_->plan(fused, {}).dispatches.size(), dispatches);
    const Array found = gpu_->download(*gpu_->run(fused, inputs, {.guarded = true})[0]);
    ASSERT_EQ(found.type(), values_.back().type());
    EXPECT_EQ(mismatch({.values = values_.back(), .tolerance = tolerance}, found), "");
  }

 private:
  std::shared_ptr<Engine> gpu_ = open_engine("gpu", {.limits = Limits{}});
  std::vector<TensorType> types_;
  std::vector<Array> values_;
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
  expect_to_agree(Tolerance{.absolute = 1e-6, .relative = 1e-6});
}

TEST_F(Fusion, WrapsNarrowIntegersAfterEveryLink) {
  const std::size_t a = input(DType::int8, {4, 8});
  const std::size_t b = input(DType::int8, {8});
  link("Cast", {link("Div", {link("Mul", {a, b}), b})}, {{"to", "int64"}});
  expect_to_agree(std::nullopt);
}

TEST_F(Fusion, KeepsTheRoundingOfACast) {
  const std::size_t x = input(DType::float32, {64});
  link("Cast", {link("Cast", {x}, {{"to", "float16"}})}, {{"to", "float32"}});
  expect_to_agree(std::nullopt);
}

TEST_F(Fusion, TakesAPassForEachStepWhereOneCannotBindTheInputs) {
  const std::vector<Shape> shapes{{4, 1}, {}, {5}, {4, 5}, {1}, {3, 1, 5}, {5}, {4, 1}};
  for (const Shape& shape : shapes) input(DType::float32, shape);
  const std::size_t first = link("Mean", {0, 1});
  std::size_t value = link("Where", {link("Less", {first, 2}), 3, first});
  for (std::size_t i = 4; i < shapes.size(); ++i) value = link("Sub", {i, value});
  link("Clip", {link("Mul", {value, first})}, {{"max", 0.25}});
  expect_to_agree(Tolerance{.absolute = 1e-6, .relative = 1e-6}, 10);
}

TEST(Links, AreCallsThatTheirOwnContractTakes) {
  const auto can_fuse = [](std::string_view op, const std::vector<std::optional<DType>>& dtypes,
                           const Attributes& attributes = {}) {
    return elementwise::can_fuse(op_named(op), attributes, dtypes);
  };
  EXPECT_TRUE(can_fuse("Clip", {DType::int32, std::nullopt, DType::int32}));
  EXPECT_FALSE(can_fuse("Add", {DType::int32, DType::float32}));
  EXPECT_FALSE(can_fuse("Softmax", {DType::float32}));
  EXPECT_FALSE(can_fuse("Elementwise", {DType::float32}, {{"links", "Relu(0)"}}));
  EXPECT_FALSE(can_fuse("Cast", {DType::float32}, {{"to", "int8"}, {"round_mode", "up) Neg(1"}}));
}

TEST(Links, ThatMakeNoSenseAreRefusedWithThePlace) {
  const std::vector<std::pair<std::string, std::string>> faults{
      {"", "expected a name or a number"},
      {"Softmax(0)", "at character 0; expected an elementwise operator"},
      {"Add(0, 2)", "at character 7; expected the number of one of the 2 inputs"},
      {"Add(0, -1)", "expected the number of one of the 2 inputs"},
      {"Add(0, 1", "expected , or )"},
      {"Add(0, 1); let x = 1;", "at character 9"},
      {"Add(0, 1) Elu(2, alpha=$0)", "one of the 0 constants"},
      {"Add(0, 1) Gelu(2, approximate=sqrt)", "Gelu: attribute approximate"},
      {"Relu(0)", "no link reads value 1"},
      {"Add(0, 1) Sub(0, 1)", "no link reads value 2"}};
  for (const auto& fault : faults) {
    EXPECT_TRUE(throws(ErrorKind::invalid_argument, fault.second, [&] {
      call_on_types("Elementwise", std::vector<TensorType>(2), {{"links", fault.first}});
    }));
  }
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
