// Shapes are uniforms, so a new one seldom compiles a new shader.

#include <algorithm>
#include <set>

#include "core/planner.h"
#include "core/rng.h"
#include "core/text.h"
#include "shader/kernel.h"
#include "support.h"

namespace wgk {
namespace {

std::size_t pipelines_for(const std::vector<Call>& calls, const Capabilities& device) {
  std::set<std::string> keys;
  for (const Call& call : calls) {
    for (const Dispatch& dispatch : make_plan(call, device).dispatches) {
      keys.insert(Kernel(dispatch, device, 0).key());
    }
  }
  return keys.size();
}

/// All of a sample but its shapes, and the axes and sizes among its attributes.
std::string kind_of_sample(const Op& op, const Sample& sample) {
  std::string kind = join(sample.inputs, &TensorType::dtype) + join(sample.left_out);
  for (const auto& [name, value] : sample.attributes) {
    const AttributeKind held = op.attribute(name)->kind;
    if (held == AttributeKind::real) kind += value == Attribute(0.0) ? "0" : "x";
    if (held == AttributeKind::flag || held == AttributeKind::string || name == "to" ||
        name == kOutputCount || name == "bits") {
      kind += name + to_string(value);
    }
  }
  return kind;
}

/// Up to `wanted` calls that differ in their shapes alone.
std::vector<Call> calls_of_one_kind(const Op& op, DType dtype, std::size_t wanted) {
  Op one_dtype = op;
  one_dtype.dtypes = {dtype};
  std::string kind;
  std::set<std::string> shapes;
  std::vector<Call> calls;
  for (std::uint64_t seed = 0; seed < 50 * wanted && calls.size() < wanted; ++seed) {
    Rng rng(seed);
    const Sample sample = op.sample(one_dtype, rng);
    if (seed == 0) kind = kind_of_sample(op, sample);
    if (kind_of_sample(op, sample) != kind) continue;
    if (!shapes.insert(join(sample.inputs, &TensorType::shape)).second) continue;
    std::vector<Operand> operands;
    for (const TensorType& input : sample.inputs) {
      while (std::ranges::count(sample.left_out, std::ssize(operands)) > 0) operands.emplace_back();
      operands.push_back({.type = &input});
    }
    calls.push_back(make_call(op, sample.attributes, operands));
  }
  return calls;
}

TEST(SlowPipelines, AtMost40Serve1000ShapesOfAnyOperator) {
  for (const Op& op : all_ops()) {
    if (op.variants.empty()) continue;
    for (const DType dtype : op.dtypes) {
      if (dtype != op.dtypes[0] && dtype != DType::float16) continue;
      const std::vector<Call> calls = calls_of_one_kind(op, dtype, 1000);
      EXPECT_LE(pipelines_for(calls, large_card()), 40)
          << op.name << ", " << calls.size() << " calls on " << name_of(dtype);
    }
  }
}

TEST(Pipelines, AtMost40Serve1000LargeProducts) {
  for (const DType dtype : {DType::float32, DType::float16}) {
    for (const Int transposed : {0, 1}) {
      Rng rng(1);
      std::vector<Call> calls;
      while (calls.size() < 1000) {
        const Shape sizes{rng.size(4096), rng.size(4096), rng.size(4096)};
        const Shape b = transposed == 1 ? Shape{sizes[2], sizes[1]} : Shape{sizes[1], sizes[2]};
        calls.push_back(call_on_types(
            "Gemm", {{.dtype = dtype, .shape = {sizes[0], sizes[1]}}, {.dtype = dtype, .shape = b}},
            {{"transB", transposed}}));
      }
      EXPECT_LE(pipelines_for(calls, large_card()), 40)
          << name_of(dtype) << ", transB " << transposed;
    }
  }
}

}  // namespace
}  // namespace wgk
