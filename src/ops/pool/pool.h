#pragma once

// Operators that join the elements under a sliding window. A global pool's window is the whole
// image.

#include <cstdint>
#include <vector>

#include "core/op.h"
#include "ops/window.h"

namespace wgk::pool {

enum class Method : std::uint8_t { greatest, average, norm };

/// A pool over a tensor of shape [outer, spatial..., inner].
struct Pool {
  Method method = Method::greatest;
  Window window;
  Int inner = 1;
  /// Of the norm.
  Int power = 2;
  bool counts_padding = false;
  bool gives_indices = false;
  /// Indices count the first spatial axis fastest.
  bool column_major = false;

  [[nodiscard]] Int taps() const;
};

/// The contract.
Pool describe(const Call& call);

/// `direct` comes last.
std::vector<Variant> variants();

void reference(const Call& call, Arrays inputs, std::span<Array> outputs);
Tolerance rounding(const Call& call, Arrays inputs);
Distribution distribution(const Call& call, std::size_t input);
Sample sample(const Op& op, Rng& rng);

Op unpool_op();
/// LRN.
Op response_op();

}  // namespace wgk::pool
