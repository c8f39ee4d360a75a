#pragma once

// Every function here checks its call, enqueues it on its inputs' device, and returns at once.

#include <cstdint>
#include <string_view>
#include <vector>

#include "wgk/tensor.h"
#include "wgk/types.h"

namespace wgk {

/// Any operator by its ONNX name, with inputs in ONNX's order. Tensor() skips an optional input.
std::vector<Tensor> call(std::string_view op, const std::vector<Tensor>& inputs,
                         const Attributes& attributes = {});

struct GemmOptions {
  float alpha = 1;
  float beta = 1;
  bool trans_a = false;
  bool trans_b = false;
};

/// alpha * A * B, for two matrices.
Tensor gemm(const Tensor& a, const Tensor& b, const GemmOptions& options = {});
/// alpha * A * B + beta * C, where C broadcasts to the result.
Tensor gemm(const Tensor& a, const Tensor& b, const Tensor& c, const GemmOptions& options = {});

struct TransposeMatMulOptions {
  float alpha = 1;
  bool trans_a = false;
  bool trans_b = false;
};

/// alpha times NumPy's matmul. The flags swap an operand's last two axes.
Tensor transpose_matmul(const Tensor& a, const Tensor& b,
                        const TransposeMatMulOptions& options = {});

struct ReduceOptions {
  /// Empty means every axis, or none with noop_with_empty_axes.
  std::vector<std::int64_t> axes;
  bool keepdims = true;
  bool noop_with_empty_axes = false;
};

Tensor reduce_prod(const Tensor& data, const ReduceOptions& options = {});

/// An index out of range is an error at the device's next read.
Tensor gather_elements(const Tensor& data, const Tensor& indices, std::int64_t axis = 0);

Tensor concat(const std::vector<Tensor>& inputs, std::int64_t axis);

}  // namespace wgk
