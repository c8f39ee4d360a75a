#pragma once

#include <cstdint>

#include "wgk/call.h"

namespace wgk {

struct MatMulNBitsOptions {
  std::int64_t bits = 4;
  std::int64_t block_size = 32;
  Tensor zero_points;
  Tensor bias;
};

/// `a` is [..., K], `b` is uint8 [N, blocks, block_size * bits / 8], and `scales` is [N, blocks].
inline Tensor matmul_nbits(const Tensor& a, const Tensor& b, const Tensor& scales,
                           const MatMulNBitsOptions& options = {}) {
  return call("MatMulNBits", {a, b, scales, options.zero_points, {}, options.bias},
              {{"K", a.shape().empty() ? 1 : a.shape().back()},
               {"N", b.shape().empty() ? 1 : b.shape().front()},
               {"bits", options.bits},
               {"block_size", options.block_size}})[0];
}

}  // namespace wgk
