#pragma once

// Operators that subtract a mean and divide by a deviation, channel by channel.

#include <string_view>
#include <vector>

#include "core/op.h"

namespace wgk::standardize {

/// X is seen as [batch, rows, channels, inner]. In each batch, each `group` of neighbouring
/// channels has one mean and one variance.
struct Standardization {
  Int batch = 1;
  Int rows = 1;
  Int channels = 1;
  Int inner = 1;
  Int group = 1;
  /// Where X has that shape only after a Transpose: its `perm`.
  Shape order;
  /// The inputs 1 and 2 are a scale and a bias. Without them, epsilon is added to the deviation
  /// rather than to the variance.
  bool affine = true;
  /// They have one value for each group, rather than for each channel.
  bool scales_groups = false;
  /// The inputs 3 and 4 are the mean and the variance to use.
  bool given = false;
  /// Where the inputs from 3 on are added to X first: the shape that input 3 broadcasts from.
  Shape skip;
  std::string_view activation;

  [[nodiscard]] Int groups() const { return channels / group; }
};

/// The contract.
Standardization describe(const Call& call);

Variant rows_variant();
Variant moments_variant();

void reference(const Call& call, Arrays inputs, std::span<Array> outputs);
Tolerance rounding(const Call& call, Arrays inputs);
Distribution distribution(const Call& call, std::size_t input);
Sample sample(const Op& op, Rng& rng);

}  // namespace wgk::standardize
