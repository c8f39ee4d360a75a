#pragma once

#include <cstdint>

#include "wgk/call.h"
#include "wgk/ops/generated.h"  // IWYU pragma: export

namespace wgk {

struct GemmOptions {
  float alpha = 1;
  float beta = 1;
  bool trans_a = false;
  bool trans_b = false;
};

/// alpha * A * B + beta * C, where C broadcasts to the result.
inline Tensor gemm(const Tensor& a, const Tensor& b, const Tensor& c,
                   const GemmOptions& options = {}) {
  return call("Gemm", {a, b, c},
              {{"alpha", options.alpha},
               {"beta", options.beta},
               {"transA", std::int64_t{options.trans_a}},
               {"transB", std::int64_t{options.trans_b}}})[0];
}

/// alpha * A * B, for two matrices.
inline Tensor gemm(const Tensor& a, const Tensor& b, const GemmOptions& options = {}) {
  return gemm(a, b, Tensor(), options);
}

struct FusedMatMulOptions {
  float alpha = 1;
  bool trans_a = false;
  bool trans_b = false;
  bool trans_batch_a = false;
  bool trans_batch_b = false;
};

/// transpose_matmul, where trans_batch first moves an operand's axis 0 to second-last.
inline Tensor fused_matmul(const Tensor& a, const Tensor& b,
                           const FusedMatMulOptions& options = {}) {
  return call("FusedMatMul", {a, b},
              {{"alpha", options.alpha},
               {"transA", std::int64_t{options.trans_a}},
               {"transB", std::int64_t{options.trans_b}},
               {"transBatchA", std::int64_t{options.trans_batch_a}},
               {"transBatchB", std::int64_t{options.trans_batch_b}}})[0];
}

struct TransposeMatMulOptions {
  float alpha = 1;
  bool trans_a = false;
  bool trans_b = false;
};

/// alpha times NumPy's matmul. The flags swap an operand's last two axes.
inline Tensor transpose_matmul(const Tensor& a, const Tensor& b,
                               const TransposeMatMulOptions& options = {}) {
  return call("TransposeMatMul", {a, b},
              {{"alpha", options.alpha},
               {"transA", std::int64_t{options.trans_a}},
               {"transB", std::int64_t{options.trans_b}}})[0];
}

}  // namespace wgk
