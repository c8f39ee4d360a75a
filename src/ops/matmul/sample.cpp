#include <algorithm>

#include "core/dtype.h"
#include "core/rng.h"
#include "ops/matmul/matmul.h"

namespace wgk::matmul {
namespace {

bool is_set(const Sample& sample, std::string_view flag) {
  const auto found = sample.attributes.find(flag);
  return found != sample.attributes.end() && std::get<Int>(found->second) != 0;
}

/// Two matrices, with a random value for each attribute that the op has.
Sample sample_matrices(const Op& op, Rng& rng) {
  Sample sample;
  for (const AttributeSpec& spec : op.attributes) {
    if (!spec.fallback) continue;
    sample.attributes[std::string(spec.name)] =
        spec.kind == AttributeKind::real ? Attribute(rng.pick<double>({1, 1, 0.5, -2, 0.375, 0}))
                                         : Attribute(rng.between(0, 1));
  }
  const auto matrix = [&](std::string_view flag, Int rows, Int columns) {
    return is_set(sample, flag) ? Shape{columns, rows} : Shape{rows, columns};
  };
  DType dtype = rng.pick(op.dtypes);
  // Floats have far more kernels to reach.
  while (!is_float(dtype) && is_float(op.dtypes[0]) && !rng.one_in(8)) dtype = rng.pick(op.dtypes);
  const Int m = rng.size(200);
  const Int n = rng.size(200);
  const Int k = rng.size(m * n < 400 ? 3000 : 150);
  sample.inputs = {{.dtype = dtype, .shape = matrix("transA", m, k)},
                   {.dtype = dtype, .shape = matrix("transB", k, n)}};
  return sample;
}

}  // namespace

Sample sample_gemm(const Op& op, Rng& rng) {
  Sample sample = sample_matrices(op, rng);
  const Int m = sample.inputs[0].shape[is_set(sample, "transA") ? 1 : 0];
  const Int n = sample.inputs[1].shape[is_set(sample, "transB") ? 0 : 1];
  if (!rng.one_in(4)) {
    sample.inputs.push_back({.dtype = sample.inputs[0].dtype,
                             .shape = rng.pick<Shape>({{}, {1}, {n}, {1, n}, {m, 1}, {m, n}})});
  }
  if (op.attribute(kOpset) == nullptr || !rng.one_in(4)) return sample;
  sample.attributes.emplace(kOpset, kOpsetOfBatchedGemm);
  Shape& a = sample.inputs[0].shape;
  for (const Int size : rng.shape(rng.between(1, 2), 6)) {
    a.insert(a.begin(), size);
    if (sample.inputs.size() < 3 || sample.inputs[2].shape.size() + 1 < a.size()) continue;
    sample.inputs[2].shape.insert(sample.inputs[2].shape.begin(), rng.one_in(3) ? 1 : size);
  }
  return sample;
}

Sample sample_matmul(const Op& op, Rng& rng) {
  Sample sample = sample_matrices(op, rng);
  const bool equal_ranks = is_set(sample, "transBatchA") || is_set(sample, "transBatchB");
  const Shape batch =
      rng.shape(rng.one_in(6) ? rng.between(3, 6) : rng.between(equal_ranks ? 1 : 0, 2), 8);
  for (std::size_t input = 0; input < 2; ++input) {
    Shape& shape = sample.inputs[input].shape;
    if (!equal_ranks && rng.one_in(8)) {
      const bool swapped = is_set(sample, input == 0 ? "transA" : "transB");
      shape = {shape[(input == 0) == swapped ? 0 : 1]};
      continue;
    }
    const Int rank =
        !equal_ranks && rng.one_in(3) ? rng.between(0, std::ssize(batch)) : std::ssize(batch);
    const Int first = is_set(sample, input == 0 ? "transBatchA" : "transBatchB") ? 1 : 0;
    for (auto size = batch.rbegin(); size != batch.rbegin() + rank; ++size) {
      shape.insert(shape.begin() + first, rng.one_in(4) ? 1 : *size);
    }
  }
  return sample;
}

Sample sample_fused(const Op& op, Rng& rng) {
  Sample sample = sample_matmul(op, rng);
  const std::vector<wgk::Operand> operands{{.type = sample.inputs.data()},
                                           {.type = &sample.inputs[1]}};
  const TensorType y = make_call(op, sample.attributes, operands).outputs[0];
  if (sample.inputs[1].rank() > 1 && !rng.one_in(3)) {
    sample.inputs.push_back(
        {y.dtype, rng.one_in(2) ? rng.broadcast_to(y.shape) : Shape{y.shape.back()}});
  }
  if (!rng.one_in(4)) {
    sample.attributes["activation"] =
        rng.pick<std::string>({"Relu", "Gelu", "GeluTanh", "Tanh", "Sigmoid", "HardSwish"});
  }
  return sample;
}

Sample sample_fused_gemm(const Op& op, Rng& rng) {
  Sample sample = sample_gemm(op, rng);
  const auto name = rng.pick<std::string>({"Relu", "LeakyRelu", "HardSigmoid", "Sigmoid", "Tanh"});
  sample.attributes["activation"] = name;
  if (name == "LeakyRelu" || name == "HardSigmoid") {
    sample.attributes["activation_alpha"] = rng.pick<double>({0.125, 0.3});
  }
  if (name == "HardSigmoid") sample.attributes["activation_beta"] = 0.4;
  return sample;
}

Sample sample_fast_gelu(const Op& op, Rng& rng) {
  Sample sample = sample_matmul(op, rng);
  const TensorType w = sample.inputs[1];
  if (w.rank() > 1 && !rng.one_in(3)) sample.inputs.push_back({w.dtype, {w.shape.back()}});
  return sample;
}

}  // namespace wgk::matmul
