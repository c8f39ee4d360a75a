#pragma once

// Every convolution is one problem: Y = f(X * W + B + Z). Conv and FusedConv take ONNX's layouts.
// PackedConv, which graphs and ConvTranspose call, takes repacked weights, and X and Y with their
// channels first or last.

#include <optional>
#include <span>
#include <vector>

#include "core/op.h"
#include "ops/conv/activation.h"
#include "ops/window.h"

namespace wgk::conv {

struct Conv {
  Int images = 0;
  Int groups = 1;
  /// The channels of one group.
  Int inputs = 0;
  Int outputs = 0;
  Window window;
  bool transposed = false;
  /// W is [taps..., inputs, groups * outputs], or if transposed, as SubpixelWeights gives it.
  bool packed = false;
  /// The tensor is [images, spatial..., channels].
  bool x_last = false;
  bool y_last = false;
  /// Which of the call's inputs they are.
  std::optional<std::size_t> bias;
  std::optional<std::size_t> residual;
  Activation activation;

  [[nodiscard]] Shape result_shape() const;
};

/// The contract of the convolutions.
Conv describe(const Call& call);

/// The part of it that holds for any dtypes: the sizes of X and W, with `group` and the window.
Conv describe_sizes(const Call& call, const Shape& x, const Shape& w);

/// A transposed convolution is an ordinary one with an output channel for each phase, which is a
/// position within a stride. This is that one's kernel.
Int subpixel_taps(const WindowAxis& axis);

/// The contract of SubpixelWeights, which turns ConvTranspose's W into
/// [taps..., inputs, groups * phases * outputs].
struct Subpixel {
  Int groups = 1;
  Int inputs = 0;
  Int outputs = 0;
  /// Only with kernels, strides and dilations.
  Window window;
  Shape result_shape;
};
Subpixel describe_subpixel(const Call& call);

/// A call on another's behalf: the operator that repacks W for PackedConv, with its attributes.
struct Packing {
  std::string_view op;
  Attributes attributes;
};
Packing packing_of(const Call& call);

/// Those of the PackedConv that does the work of `call`, with channels first.
Attributes packed_attributes(const Call& call);

/// Whether it pays to transpose an X with its channels first for this call alone.
bool gains_from_channels_last(const Call& call, const Capabilities& device);

/// The `perm` of a Transpose that moves the channels to the end, or back from there.
Shape to_channels_last(Int rank);
Shape to_channels_first(Int rank);

void reference(const Call& call, Arrays inputs, std::span<Array> outputs);
double reference_at(const Call& call, Arrays inputs, Int index);
void subpixel_reference(const Call& call, Arrays inputs, std::span<Array> outputs);

Sample sample(const Op& op, Rng& rng);
Sample sample_subpixel(const Op& op, Rng& rng);
Distribution distribution(const Call& call, std::size_t input);
Tolerance rounding(const Call& call, Arrays inputs);

Variant direct_variant();
Variant packed_variant();
Variant tensor_variant();
Variant tiled_variant();
Variant subpixel_variant();

}  // namespace wgk::conv
