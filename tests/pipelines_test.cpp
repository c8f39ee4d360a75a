// Shapes are uniforms, so a new one seldom compiles a new shader.

#include <algorithm>
#include <map>
#include <set>

#include "core/planner.h"
#include "core/rng.h"
#include "core/text.h"
#include "random_case.h"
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

/// All of a call but its shapes, and the axes and sizes among its attributes.
std::string kind_of(const Call& call) {
  std::string kind = join(call.inputs, &TensorType::dtype) + join(call.operand_index);
  for (const auto& [name, value] : call.attributes) {
    const AttributeKind held = call.op->attribute(name)->kind;
    if (held == AttributeKind::real) kind += value == Attribute(0.0) ? "0" : "x";
    if (held == AttributeKind::flag || held == AttributeKind::string ||
        held == AttributeKind::dtype || name == kOutputCount || name == "bits" || name == "p") {
      kind += name + to_string(value);
    }
  }
  return kind;
}

/// Up to `wanted` calls of the sampler's commonest kind, no two with the same shapes.
std::vector<Call> calls_of_one_kind(const Op& op, DType dtype, std::size_t wanted) {
  Op one_dtype = op;
  one_dtype.dtypes = {dtype};
  std::map<std::string, std::vector<Call>> kinds;
  std::set<std::string> seen;
  for (std::uint64_t seed = 0; seed < 30 * wanted; ++seed) {
    Rng rng(seed);
    const Sample sample = op.sample(one_dtype, rng);
    Call call = call_from(op, sample);
    const std::string kind = kind_of(call);
    const std::string shapes =
        join(call.inputs, &TensorType::shape) + join(call.outputs, &TensorType::shape);
    if (call.yields_nothing() || !seen.insert(kind + shapes).second) continue;
    std::vector<Call>& calls = kinds[kind];
    calls.push_back(std::move(call));
    if (calls.size() == wanted) break;
  }
  return std::ranges::max_element(kinds, {}, [](const auto& kind) { return kind.second.size(); })
      ->second;
}

// A third input brings its own ways to be broadcast and aligned, and so does each further one.
TEST(SlowPipelines, AtMost40ServeHundredsOfShapesOfTwoInputs) {
  for (const Op& op : all_ops()) {
    if (op.origin != Origin::kernels) continue;
    for (const DType dtype : op.dtypes) {
      if (dtype != op.dtypes[0] && dtype != DType::float16) continue;
      SCOPED_TRACE(text("{} on {}", op.name, dtype));
      const std::vector<Call> calls = calls_of_one_kind(op, dtype, 1000);
      EXPECT_GE(calls.size(), 200) << "its sampler gives too few shapes to tell";
      const std::size_t inputs = std::max<std::size_t>(calls[0].inputs.size(), 2);
      EXPECT_LE(pipelines_for(calls, large_card()), 40 * (inputs - 1)) << inputs << " inputs";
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
