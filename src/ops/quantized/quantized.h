#pragma once

// MatMulNBits: Y = A * transpose(W) + bias. Each row of W is kept as blocks of 4- or 8-bit codes,
// and a weight is (code - zero point) * scale, with one zero point and one scale for each block.

#include <optional>

#include "core/op.h"

namespace wgk::quantized {

constexpr std::size_t kCodesInput = 1;
constexpr std::size_t kScalesInput = 2;

struct QuantizedMatmul {
  Int m = 0;
  Int n = 0;
  Int k = 0;
  Int bits = 0;
  Int block_size = 0;
  /// In each row of W.
  Int blocks = 0;
  std::optional<std::size_t> zero_points;
  /// Zero points are codes, with each row's padded to whole bytes, rather than floats.
  bool packed_zero_points = false;
  std::optional<std::size_t> bias;

  [[nodiscard]] Int block_bytes() const { return block_size * bits / 8; }
  [[nodiscard]] Int zero_points_in_row() const {
    return packed_zero_points ? ceil_div(blocks * bits, 8) : blocks;
  }
};

void check_blocks(Int bits, Int block_size);
/// The contract.
QuantizedMatmul describe(const Call& call);

/// Code `index` of those that start at byte `first`, low bits first.
double code_at(const Array& bytes, Int first, Int index, Int bits);
void reference(const Call& call, Arrays inputs, std::span<Array> outputs);
double reference_at(const Call& call, Arrays inputs, Int index);
Tolerance rounding(const Call& call, Arrays inputs);

std::vector<Variant> variants();

/// GatherBlockQuantized, which reads rows of the same weights.
Op gather_op();

}  // namespace wgk::quantized
