#pragma once

#include <cstdint>
#include <vector>

#include "core/op.h"

namespace wgk::pad {

enum class Mode : std::uint8_t { constant, reflect, edge, wrap };

/// Negative pads crop the input first, and the others pad what is left.
struct Padding {
  Mode mode = Mode::constant;
  /// For each axis: how much is cropped from its start, how much is left, and the padding before
  /// it.
  Shape cropped;
  Shape kept;
  Shape before;
  Shape output;
  /// The constant, unless the second input has it.
  Array value;
  bool value_is_input = false;
};

/// The contract.
Padding describe(const Call& call);

void reference(const Call& call, Arrays inputs, std::span<Array> outputs);
Sample sample(const Op& op, Rng& rng);

}  // namespace wgk::pad
