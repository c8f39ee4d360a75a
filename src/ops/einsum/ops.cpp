#include "core/planner.h"
#include "ops/einsum/einsum.h"

namespace wgk::einsum {
namespace {

std::vector<TensorType> infer(const Call& call) {
  for (std::size_t i = 1; i < call.inputs.size(); ++i) expect_same_dtype(call, 0, i);
  return {{call.inputs[0].dtype, equation_of(call).result_shape}};
}

double flops(const Call& call) {
  double total = 0;
  for (const Contraction& each : contractions(equation_of(call))) total += 2 * each.products;
  return total;
}

}  // namespace

std::vector<Op> ops() {
  return {
      {.name = "Einsum",
       .family = "einsum",
       .inputs = {{"Inputs", InputKind::variadic}},
       .outputs = {"Output"},
       .attributes = {{.name = "equation", .kind = AttributeKind::string, .required = true}},
       .dtypes = {DType::float32, DType::float16, DType::int32, DType::int64},
       .infer = infer,
       .reference = reference,
       .rounding = rounding,
       .flops = flops,
       .sample = sample,
       .distribution =
           [](const Call&, std::size_t) {
             return Distribution{.kind = Distribution::Kind::numbers, .finite = true};
           },
       .variants = {
           {.name = "pairwise", .summary = "a matmul for each pair of operands", .plan = plan}}}};
}

}  // namespace wgk::einsum
