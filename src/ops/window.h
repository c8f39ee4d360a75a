#pragma once

// The geometry of a sliding window, which convolutions and pools share.

#include <span>
#include <vector>

#include "core/op.h"

namespace wgk {

/// One spatial axis. Tap `k` of output `o` reads input `o * stride + k * dilation - before`.
/// In a transposed window, tap `k` of input `i` goes to output `i * stride + k * dilation -
/// before`. Every field, and the padded size, fits an int32.
struct WindowAxis {
  Int input = 1;
  Int kernel = 1;
  Int stride = 1;
  Int dilation = 1;
  /// The padding. With ceil_mode, the last window may reach past `after`.
  Int before = 0;
  Int after = 0;
  Int output = 1;

  /// From the first tap to the last, both included.
  [[nodiscard]] Int extent() const { return (kernel - 1) * dilation + 1; }
  bool operator==(const WindowAxis&) const = default;
};

/// Outermost axis first.
using Window = std::vector<WindowAxis>;

/// One field of every axis: `each(window, &WindowAxis::output)`.
Shape each(const Window& window, Int WindowAxis::* field);

/// kernel_shape, strides, pads, dilations and auto_pad, and then `others`.
std::vector<AttributeSpec> window_attributes(const std::vector<AttributeSpec>& others = {});

/// Reads those attributes, and ceil_mode where the call has it, or refuses them. `input` and
/// `kernel` are spatial sizes. Where the call has a kernel_shape, it must be `kernel`.
Window window_of(const Call& call, std::span<const Int> input, std::span<const Int> kernel);

/// The same for ConvTranspose, with output_padding and output_shape. `after` is negative where the
/// output goes on past the last tap.
Window transposed_window_of(const Call& call, std::span<const Int> input,
                            std::span<const Int> kernel);

/// A random call that window_of accepts.
struct WindowSample {
  /// Without kernel_shape. Each padding is less than its kernel.
  Attributes attributes;
  Shape input;
  Shape kernel;
};

/// Over `rank` spatial axes, with about `most` input positions at most.
WindowSample sample_window(Rng& rng, Int rank, Int most);
/// The same for an operator without auto_pad.
WindowSample sample_padded_window(Rng& rng, Int rank, Int most);

}  // namespace wgk
