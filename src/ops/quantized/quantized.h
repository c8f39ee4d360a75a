#pragma once

// MatMulNBits: Y = A * transpose(W) + bias. Each row of W is kept as blocks of 2-, 4- or 8-bit
// codes, and a weight is (code - zero point) * scale, with one zero point and one scale a block.
//
// FusedMatMulNBits adds the steps around it in a decoder, each of them optional:
//   X = RMSNormalization(A, norm_scale)
//   Y = activation(X * transpose(W) + bias) * (X * transpose(up) + up_bias) + residual

#include <optional>
#include <string>
#include <vector>

#include "core/op.h"

namespace wgk::quantized {

/// Which of the call's inputs hold one matrix of weights.
struct Weights {
  std::size_t codes = 0;
  std::size_t scales = 0;
  std::optional<std::size_t> zero_points;
  std::optional<std::size_t> bias;
};

struct QuantizedMatmul {
  Int m = 0;
  Int n = 0;
  Int k = 0;
  Int bits = 0;
  Int block_size = 0;
  /// In each row of W.
  Int blocks = 0;
  /// W, and then `up`, which has the same optional inputs.
  std::vector<Weights> weights;
  /// Zero points are codes, with each row's padded to whole bytes, rather than floats.
  bool packed_zero_points = false;

  std::optional<std::size_t> norm_scale;
  double epsilon = 0;
  /// As elementwise/fusion.h names it. Empty for none.
  std::string activation;
  std::optional<std::size_t> residual;

  [[nodiscard]] bool gated() const { return weights.size() > 1; }
  [[nodiscard]] Int block_bytes() const { return block_size * bits / 8; }
  [[nodiscard]] Int zero_points_in_row() const {
    return packed_zero_points ? ceil_div(blocks * bits, 8) : blocks;
  }
};

void check_blocks(Int bits, Int block_size);
/// The call's sizes for weights of `n` rows, without the weights.
QuantizedMatmul sizes_of(const Call& call, Int n);
/// Checks the inputs that `p` names.
TensorType checked_result(const Call& call, const QuantizedMatmul& p);
/// The contract of both.
QuantizedMatmul describe(const Call& call);
std::vector<TensorType> infer(const Call& call);

/// Code `index` of those that start at byte `first`, low bits first.
double code_at(const Array& bytes, Int first, Int index, Int bits);
/// That row of `a`, whose rows are as long as `weights`, times them.
double row_times(const Array& a, Int row, const std::vector<double>& weights);
void multiply(const QuantizedMatmul& p, Arrays inputs, Array& y);
void reference(const Call& call, Arrays inputs, std::span<Array> outputs);
double reference_at(const Call& call, Arrays inputs, Int index);
Tolerance rounding(const Call& call, Arrays inputs);
Tolerance fused_rounding(const QuantizedMatmul& p, Arrays inputs);
Distribution numbers_and_codes(const Call& call, std::size_t input);

Variant few_rows_variant();
/// For MatMulNBits alone.
std::vector<Variant> many_rows_variants();
/// For FusedMatMulNBits alone.
Variant composed_variant();

/// GatherBlockQuantized, which reads rows of the same weights.
Op gather_op();
Op bnb4_op();
/// MatMulNBitsMlp and MatMulNBitsQkv.
std::vector<Op> projection_ops();

}  // namespace wgk::quantized
