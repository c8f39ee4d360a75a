#pragma once

// Resize and its older forms. Coordinates are float32, rounded after each step of ONNX's formulas,
// so that the nearest input is the one that ONNX Runtime takes.

#include <cstdint>
#include <vector>

#include "core/op.h"

namespace wgk::resize {

enum class Mode : std::uint8_t { nearest, linear, cubic };
enum class Transform : std::uint8_t {
  half_pixel,
  half_pixel_symmetric,
  pytorch_half_pixel,
  align_corners,
  asymmetric,
  tf_half_pixel_for_nn,
  tf_crop_and_resize
};
enum class Nearest : std::uint8_t { round_prefer_floor, round_prefer_ceil, floor, ceil };

struct Axis {
  Int input = 0;
  Int output = 0;
  float scale = 1;
  /// The region of interest, as fractions of the axis.
  float start = 0;
  float end = 1;
  Nearest nearest = Nearest::floor;

  [[nodiscard]] bool changes() const {
    return scale != 1 || input != output || start != 0 || end != 1;
  }
};

struct Resizing {
  std::vector<Axis> axes;
  Mode mode = Mode::nearest;
  Transform transform = Transform::asymmetric;
  bool antialias = false;
  bool excludes_outside = false;
  double cubic_a = 0;
  /// The result outside the input, where tf_crop_and_resize reaches there. It has the input's
  /// dtype.
  Array extrapolation;
};

/// The contract.
Resizing describe(const Call& call);

Variant variant();

void reference(const Call& call, Arrays inputs, std::span<Array> outputs);
Tolerance rounding(const Call& call, Arrays inputs);
Distribution distribution(const Call& call, std::size_t input);
Sample sample(const Op& op, Rng& rng);

}  // namespace wgk::resize
