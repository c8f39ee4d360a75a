#pragma once

// Every op of this family is one strided, batched product: Y = f(alpha * A * B + beta * C).

#include <optional>
#include <string>
#include <vector>

#include "core/op.h"

namespace wgk::matmul {

/// A or B. Its side is M or N.
struct Factor {
  std::size_t input = 0;
  /// Neighbours in memory differ in K, rather than along the side.
  bool along_k = true;
  /// Elements between neighbours on the other axis.
  Int stride = 0;
  /// One for each batch axis of the result; 0 where the factor is shared.
  Shape batch_strides;
};

struct Strides {
  Int row = 0;
  Int column = 0;
};

struct Matmul {
  Shape batch;
  Int m = 0;
  Int n = 0;
  /// 0 also where the contract says to ignore A and B.
  Int k = 0;
  Factor a;
  Factor b;
  double alpha = 1;
  double beta = 0;
  /// Of input 2. Empty also where the contract says to ignore it.
  std::optional<Strides> bias;
  /// Where in it each matrix of the result starts. No axes where all start at 0.
  Walk bias_batch;
  /// f, as elementwise/fusion.h names it. Empty for none.
  std::string activation;
  /// Within one matrix of the result.
  Strides y;
  Shape result_shape;
};

/// From this operator set on, Gemm's A may be a vector or have batches.
constexpr Int kOpsetOfBatchedGemm = 29;

/// The contract of the whole family.
Matmul describe(const Call& call);

void reference(const Call& call, Arrays inputs, std::span<Array> outputs);
double reference_at(const Call& call, Arrays inputs, Int index);
Tolerance rounding(const Call& call, Arrays inputs);

Sample sample_gemm(const Op& op, Rng& rng);
Sample sample_matmul(const Op& op, Rng& rng);
Sample sample_fused(const Op& op, Rng& rng);

Variant bias_only_variant();
Variant few_rows_variant();
Variant few_columns_variant();
Variant tensor_variant();
Variant tiled_variant();

}  // namespace wgk::matmul
