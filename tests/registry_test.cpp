// How operators are found and named, and how their plans compose.

#include <set>

#include "api/open.h"
#include "cases/case_file.h"
#include "cases/expectation.h"
#include "cases/random_values.h"
#include "core/text.h"
#include "ops/compose.h"
#include "support.h"
#include "tuning/table.h"

namespace wgk {
namespace {

TEST(Registry, FindsEveryOperatorByItsDomainAndType) {
  for (const Op& op : all_ops()) {
    SCOPED_TRACE(op.name);
    const Op* in_a_model = op.domain == kWgk ? nullptr : &op;
    EXPECT_EQ(find_op(op.domain, op.node_type(), op.opsets.first), in_a_model);
    EXPECT_EQ(find_op(op.domain, op.node_type(), op.opsets.last), in_a_model);
    if (!op.has_function()) continue;
    EXPECT_EQ(find_op(text("{}.{}", op.domain, op.node_type())), &op);
  }
}

TEST(Registry, KeepsDomainsApart) {
  EXPECT_EQ(find_op("com.microsoft.Gemm"), nullptr);
  EXPECT_EQ(find_op(kMicrosoft, "Gemm", 1), nullptr);
  EXPECT_EQ(find_op("", "MatMulNBits", 20), nullptr);
  EXPECT_EQ(find_op(kMicrosoft, "Gelu", 1), &op_named("Gelu"));
  EXPECT_EQ(op_name_from("com.microsoft.MatMulNBits.test.json"), "MatMulNBits");
  EXPECT_EQ(op_name_from("com.microsoft.Gemm/test.json"), "com.microsoft.Gemm");
  EXPECT_EQ(op_name_from("mine.Gemm.test.json"), "Gemm");
}

TEST(Registry, GivesNoTwoOperatorsOneFunction) {
  for (const auto language : {&Spelling::python, &Spelling::cpp, &Spelling::javascript}) {
    std::set<std::string> names;
    for (const Op& op : all_ops()) {
      if (!op.has_function()) continue;
      EXPECT_TRUE(names.insert(op.spelling.*language).second) << op.name;
    }
  }
}

TEST(Registry, SpellsNamesAsTheyWereReleased) {
  const auto spelled = [](std::string_view op) {
    const auto& [python, cpp, javascript] = op_named(op).spelling;
    return text("{} {} {}", python, cpp, javascript);
  };
  EXPECT_EQ(spelled("RMSNormalization"), "rms_normalization rms_normalization rmsNormalization");
  EXPECT_EQ(spelled("MatMulNBits"), "matmul_nbits matmul_nbits matMulNBits");
  EXPECT_EQ(spelled("PRelu"), "prelu prelu pRelu");
  EXPECT_EQ(spelled("ReduceL2"), "reduce_l2 reduce_l2 reduceL2");
  EXPECT_EQ(spelled("And"), "logical_and logical_and and");
  EXPECT_EQ(spelled("Shape"), "shape shape_of shape");
}

TEST(Registry, CountsANodesOutputs) {
  using Names = std::vector<std::string_view>;
  const auto adapted = [](std::string_view op, const Names& inputs, const Names& outputs) {
    Attributes implied;
    const std::size_t count = adapt_node(op_named(op), 18, inputs, outputs, implied);
    return std::pair(Int(count), implied);
  };
  const auto counted = [](Int n) { return std::pair(n, Attributes{{"num_outputs", n}}); };
  EXPECT_EQ(adapted("Split", {"x", ""}, {"a", "b", ""}), counted(3));
  EXPECT_EQ(adapted("Split", {"x", "sizes"}, {"a", ""}), std::pair(Int{2}, Attributes{}));
  EXPECT_EQ(adapted("LayerNormalization", {"x", "s"}, {"y", "mean", ""}), counted(2));
}

/// The transpose of x, times x, through scratch memory.
void plan_gram(Planner& planner) {
  const ShapedSlot t = compose(planner, "Transpose", {}, {planner.shaped_input(0)})[0];
  compose(planner, "MatMul", {}, {t, planner.shaped_input(0)}, {planner.output()});
}

TEST(Resizing, SaysWhetherACallChangedAndRefusesTheSameSizesAgain) {
  TensorType x{DType::float32, {2, 3}};
  const TensorType y{DType::float32, {3}};
  const std::vector<Operand> operands{{.type = &x}, {.type = &y}};
  Call call = make_call(op_named("Add"), {}, operands);
  EXPECT_FALSE(resize_call(call, operands));
  x.shape = {2, 4};
  EXPECT_THROW(resize_call(call, operands), Error);
  EXPECT_THROW(resize_call(call, operands), Error);
  x.shape = {5, 3};
  EXPECT_TRUE(resize_call(call, operands));
  EXPECT_EQ(call.outputs, std::vector{x});
}

TEST(Composition, RunsOtherOperatorsOnAnySlots) {
  const Op gram{.name = "Gram",
                .variants = {{.name = "composed",
                              .judge = [](const Call&, const Capabilities&) { return Verdict{}; },
                              .plan = plan_gram}}};
  const Array x = random_values({.shape = {2000, 6}}, {Distribution::Kind::numbers}, 1);
  const Call gemm = call_on_types("Gemm", {x.type(), x.type()}, {{"transA", Int{1}}});
  const std::vector<const Array*> twice{&x, &x};
  const std::shared_ptr<Engine> gpu = open_engine("gpu");
  const Call call{.op = &gram, .inputs = {x.type()}, .outputs = gemm.outputs, .operand_index = {0}};
  const Value y = gpu->run(call, std::vector{gpu->upload(x)}, {.guarded = true})[0];
  EXPECT_EQ(mismatch({.values = evaluate(gemm, twice)[0],
                      .tolerance = default_tolerance(gemm, twice, DType::float32)},
                     gpu->download(*y)),
            "");
}

TEST(Composition, FollowsTheTuningOfTheInnerCallAndSharesItsScratch) {
  const Capabilities device = large_card();
  const Call outer = call_on_types(
      "MatMulNBits", {{.shape = {64, 256}}, {DType::uint8, {96, 8, 16}}, {.shape = {96, 8}}},
      {{"K", Int{256}}, {"N", Int{96}}, {"block_size", Int{32}}});
  TuningTable table;
  table.put(outer, device, {"expanded", {{"SLAB", 32}}}, 1);
  const Call inner =
      call_on_types("Gemm", {{.shape = {64, 256}}, {.shape = {32, 256}}}, {{"transB", Int{1}}});
  const Choice split{"tiled", {{"SPLIT_K", 2}}};
  const Plan alone = make_plan(inner, device, split);
  ASSERT_NE(alone.choice, make_plan(inner, device).choice);
  table.put(inner, device, split, 1);

  const Plan plan = table.plan(outer, device);
  // For each of three slabs: its expansion, the inner call, and the copy into place.
  ASSERT_EQ(plan.dispatches.size(), 3 * (alone.dispatches.size() + 2));
  EXPECT_EQ(plan.dispatches[1].parameters, alone.dispatches[0].parameters);
  EXPECT_EQ(plan.scratch_bytes.size(), 2 + alone.scratch_bytes.size());
}

}  // namespace
}  // namespace wgk
