#pragma once

// Operators that read an image at computed coordinates, and the grid that feeds one of them.
// Coordinates are float32, rounded after each step of ONNX's formulas.

#include <cstdint>

#include "core/op.h"

namespace wgk::warp {

enum class Mode : std::uint8_t { nearest, linear, cubic };
enum class Padding : std::uint8_t { zeros, border, reflection };

/// Coordinates are clamped to this, so that they fit an int32.
constexpr float kFarthest = 0x1p30F;
/// Of RoiAlign, along one side of a bin.
constexpr float kMostSamples = 0x1p23F;

Mode mode_of(const Call& call);
Padding padding_of(const Call& call);
/// Whether RoiAlign shifts its regions by half a pixel.
bool is_half_pixel(const Call& call);

void plan_grid_sample(Planner& planner);
void plan_affine_grid(Planner& planner);
void plan_roi_align(Planner& planner);

void grid_sample_reference(const Call& call, Arrays inputs, std::span<Array> outputs);
void affine_grid_reference(const Call& call, Arrays inputs, std::span<Array> outputs);
void roi_align_reference(const Call& call, Arrays inputs, std::span<Array> outputs);

Tolerance rounding(const Call& call, Arrays inputs);
Distribution distribution(const Call& call, std::size_t input);
Sample sample_grid_sample(const Op& op, Rng& rng);
Sample sample_affine_grid(const Op& op, Rng& rng);
Sample sample_roi_align(const Op& op, Rng& rng);

}  // namespace wgk::warp
