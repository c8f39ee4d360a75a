#include "wgk/ops.h"

#include "api/access.h"
#include "core/text.h"
#include "ops/registry.h"

namespace wgk {
namespace {

Attributes attributes_of(const GemmOptions& options) {
  return {{"alpha", options.alpha},
          {"beta", options.beta},
          {"transA", Int{options.trans_a}},
          {"transB", Int{options.trans_b}}};
}

Attributes attributes_of(const ReduceOptions& options) {
  return {{"axes", options.axes},
          {"keepdims", Int{options.keepdims}},
          {"noop_with_empty_axes", Int{options.noop_with_empty_axes}}};
}

}  // namespace

std::vector<Tensor> call(std::string_view op, const std::vector<Tensor>& inputs,
                         const Attributes& attributes) {
  const Op& known = op_named(op);
  std::vector<Value> operands;
  operands.reserve(inputs.size());
  for (const Tensor& input : inputs) operands.push_back(TensorAccess::value(input));
  if (operands.empty() || !operands[0]) {
    refuse("{}: input 0 ({}) is missing", op, known.inputs[0].name);
  }
  std::vector<Tensor> outputs;
  for (Value& output : operands[0]->engine->call(known, attributes, operands)) {
    outputs.push_back(TensorAccess::wrap(std::move(output)));
  }
  return outputs;
}

Tensor gemm(const Tensor& a, const Tensor& b, const GemmOptions& options) {
  return call("Gemm", {a, b}, attributes_of(options))[0];
}

Tensor gemm(const Tensor& a, const Tensor& b, const Tensor& c, const GemmOptions& options) {
  return call("Gemm", {a, b, c}, attributes_of(options))[0];
}

Tensor transpose_matmul(const Tensor& a, const Tensor& b, const TransposeMatMulOptions& options) {
  return call("TransposeMatMul", {a, b},
              {{"alpha", options.alpha},
               {"transA", Int{options.trans_a}},
               {"transB", Int{options.trans_b}}})[0];
}

Tensor reduce_prod(const Tensor& data, const ReduceOptions& options) {
  return call("ReduceProd", {data}, attributes_of(options))[0];
}

Tensor gather_elements(const Tensor& data, const Tensor& indices, std::int64_t axis) {
  return call("GatherElements", {data, indices}, {{"axis", axis}})[0];
}

Tensor concat(const std::vector<Tensor>& inputs, std::int64_t axis) {
  return call("Concat", inputs, {{"axis", axis}})[0];
}

}  // namespace wgk
