#pragma once

// Y = A * transpose(W), for weights in any format that a template can decode a word at a time.

#include <functional>
#include <string>

#include "ops/matmul/matmul.h"

namespace wgk::quantized {

struct WeightFormat {
  /// A template with the functions that decoding.wgsl lists.
  std::string shader;
  /// The weights in a word: 4, 8 or 16.
  Int word_size = 4;
  /// Adds its bindings, uniforms, parameters and workgroup memory.
  std::function<void(const Planner&, Dispatch&)> bind;
};

/// A is the call's first input.
struct DecodingMatmul {
  /// Of A, and the products that each of them is in.
  Int matrices = 1;
  Int repeats = 1;
  Int m = 0;
  Int n = 0;
  Int k = 0;
  /// W is stored as [K, N].
  bool transposed = false;
  WeightFormat format;
};

matmul::Matmul as_tiles(const DecodingMatmul& p);
Variant decoding_gemv_variant(DecodingMatmul (*describe)(const Call&));

template <DecodingMatmul (*Describe)(const Call&)>
std::vector<Variant> decoding_variants() {
  const matmul::AsMatmul tiles = [](const Call& call) { return as_tiles(Describe(call)); };
  return {decoding_gemv_variant(Describe), matmul::tensor_variant(tiles),
          matmul::tiled_variant(tiles)};
}

/// The error bound of a sum of `k` products, whose typical size is `term`.
Tolerance sum_rounding(Int k, double term, DType dtype);

}  // namespace wgk::quantized
