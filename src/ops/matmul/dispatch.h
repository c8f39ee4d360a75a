#pragma once

// What the family's variants have in common: batches, splitting K, and the epilogue.

#include <string>

#include "core/planner.h"
#include "ops/matmul/matmul.h"

namespace wgk::matmul {

/// Whether every line of the operand starts at a multiple of `elements`. A loader sees to that
/// itself.
bool lines_align(const StridedOperand& operand, Int elements);

/// How a grid divides the work.
struct Tiling {
  Int m = 0;
  Int n = 0;
  /// Each split's share of K is a multiple of this.
  Int k = 0;
  /// The part of each matrix that the grid covers.
  Int rows = 0;
  Int columns = 0;
  Int splits = 1;
  Access stores = Access::element;

  [[nodiscard]] Int share_of(Int whole_k) const { return round_up(ceil_div(whole_k, splits), k); }
  /// Fewer than `splits` where some would be empty.
  [[nodiscard]] Int shares_of(Int whole_k) const { return ceil_div(whole_k, share_of(whole_k)); }
};

Tunable split_k_tunable();

/// The most splits whose partial sums stay within the scratch budget.
Int most_splits(const Matmul& p, const Capabilities& device);

/// Adds `shader`, which includes job.wgsl and epilogue.wgsl, and where K is split, the pass that
/// sums the parts. `complete` binds the operands and sets what is particular to the shader.
void add_matmul(Planner& planner, const Matmul& p, std::string shader, Int threads,
                const Tiling& tiling, const std::function<void(Dispatch&)>& complete);

/// Up to here the GEMV beats the smallest tile.
constexpr Int kBestRows = 4;

/// The transpose of Y is the product of B's transpose and A's.
Matmul transposed(Matmul p);

/// How many of a GEMV's threads lie along N: as many as keep reads whole and every core busy.
Int n_threads_by_rule(const Matmul& p, const Capabilities& device, Int threads);

}  // namespace wgk::matmul
