#pragma once

// Every op of this family is one strided, batched matmul: Y = f(alpha * A * B + beta * C).

#include <array>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/op.h"
#include "core/plan.h"
#include "ops/matmul/rated_tile.h"

namespace wgk::matmul {

struct TileCopy;

/// Where a tile kernel gets an operand's values from.
struct Loader {
  /// A template with the macros that tile_loader.wgsl lists.
  std::string shader;
  /// Adds the bindings, uniforms and parameters that it needs.
  std::function<void(Planner&, Dispatch&, const TileCopy&)> bind;
};

/// A or B. Its side is M or N.
struct StridedOperand {
  std::size_t input = 0;
  /// Neighbours in memory differ in K, rather than along the side.
  bool along_k = true;
  /// Elements between neighbours on the other axis.
  Int stride = 0;
  /// One for each batch axis of the result; 0 where the operand is shared.
  Shape batch_strides;
  /// Empty for a plain tensor. With one, the strides mean what the loader takes them to mean.
  std::optional<Loader> loader;
};

/// Takes the place of epilogue.wgsl in the tile kernels, for results that are not a plain matrix.
struct Epilogue {
  /// Defines `emit_all(sums, matrix, starts, apart)`. It gets EMITS vec4s of sums, each with the
  /// row and column of its first, and their columns lie `apart`. Some may be outside the matrix.
  std::string shader;
  bool allows_vec4 = true;
  /// Adds what it needs, given how Y is stored. Y, `m` and `n` are bound already.
  std::function<void(Planner&, Dispatch&, Access)> bind;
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
  StridedOperand a;
  StridedOperand b;
  double alpha = 1;
  double beta = 0;
  std::size_t bias_input = 2;
  /// Empty also where the contract says to ignore it.
  std::optional<Strides> bias;
  /// Where in it each matrix of the result starts. No axes where all start at 0.
  Walk bias_batch;
  /// f, as elementwise/fusion.h names it. Empty for none.
  std::string activation;
  std::array<double, 2> activation_constants{};
  /// Within one matrix of the result.
  Strides y;
  Shape result_shape;
  /// With one, alpha, the bias and the activation are ignored, and `y` only lays out partial sums.
  std::optional<Epilogue> epilogue;
  /// What the rules choose from, where a loader has costs of its own. Empty for the kernel's table.
  std::span<const RatedTile> tiles;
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
Sample sample_fused_gemm(const Op& op, Rng& rng);
Sample sample_fast_gelu(const Op& op, Rng& rng);

/// The call's matmul with the fewest batch axes, and a batch over one shared B merged into M.
Matmul simplified(const Call& call);

/// The operator, which has no attributes, for integers too.
Op with_integers(Op op);

Variant bias_only_variant();
Variant small_variant();
Variant few_rows_variant();
Variant few_columns_variant();

/// The tile kernels serve any operator that can be seen as a matmul. Only they take loaders.
using AsMatmul = Matmul (*)(const Call&);
Variant tensor_variant(AsMatmul as_matmul = simplified);
Variant tiled_variant(AsMatmul as_matmul = simplified);

}  // namespace wgk::matmul
