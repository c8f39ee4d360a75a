#pragma once

// What the family's variants have in common: batches, splitting K, and the epilogue.

#include <string>

#include "core/planner.h"
#include "ops/matmul/matmul.h"

namespace wgk::matmul {

/// The call's product with the fewest batch axes, and a batch over one shared B folded into M.
Matmul simplified(const Call& call);

/// Whether every line of the factor starts at a multiple of `elements`.
bool lines_align(const Factor& factor, Int elements);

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
/// sums the parts. `complete` binds the factors and sets what is particular to the shader.
void add_product(Planner& planner, const Matmul& p, std::string shader, Int threads,
                 const Tiling& tiling, const std::function<void(Dispatch&)>& complete);

/// Up to here few_rows.wgsl beats the smallest tile.
constexpr Int kBestRows = 4;

/// The transpose of Y is the product of B's transpose and A's.
Matmul transposed(Matmul p);

/// How many teams of few_lines.wgsl share a workgroup: as many as keep reads whole and every core
/// busy.
Int teams_by_rule(const Matmul& p, const Capabilities& device, Int threads);

}  // namespace wgk::matmul
