#pragma once

#include <vector>

#include "core/planner.h"

namespace wgk::fourier {

/// A call of DFT or STFT, as transforms of the lines of [outer, length, inner].
struct Transform {
  Int outer = 1;
  Int length = 1;
  Int inner = 1;
  /// `frames` of the outer lines overlap in one signal, `step` values apart.
  Int frames = 1;
  Int step = 0;
  /// Values in a signal, and how many of them a line takes. Zeros follow.
  Int signal = 0;
  Int taken = 0;
  /// 1 for real values, and 2 for complex ones.
  Int components = 1;
  /// How many of a line's results are given.
  Int kept = 0;
  bool inverse = false;
  /// A line has only the first half of its spectrum, and the results are real.
  bool hermitian = false;
  Shape result_shape;
};

/// Refuses what the contract does not allow.
Transform describe(const Call& call);

void reference(const Call& call, Arrays inputs, std::span<Array> outputs);
void plan(Planner& planner);

Sample sample_dft(const Op& op, Rng& rng);
Sample sample_stft(const Op& op, Rng& rng);
Sample sample_window(const Op& op, Rng& rng);
Sample sample_mel(const Op& op, Rng& rng);
Tolerance rounding(const Call& call, Arrays inputs);

/// The windows and MelWeightMatrix, which the host computes from their attributes.
std::vector<Op> table_ops();

}  // namespace wgk::fourier
