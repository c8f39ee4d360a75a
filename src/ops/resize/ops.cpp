#include <algorithm>
#include <array>
#include <cmath>

#include "core/dtype.h"
#include "core/text.h"
#include "ops/axes.h"
#include "ops/named_choice.h"
#include "ops/resize/resize.h"

namespace wgk::resize {
namespace {

/// Up to here, float32 holds every coordinate and the half beside it.
constexpr Int kLongestAxis = Int{1} << 23;
constexpr std::array kInterpolated{DType::float32, DType::float16, DType::float64,
                                   DType::int8,    DType::uint8,   DType::int32};

enum class Policy : std::uint8_t { stretch, not_larger, not_smaller };

/// Files give an empty tensor in the place of one that is left out.
std::vector<double> reals_or_none(const Call& call, std::string_view name) {
  return call.has(name) ? call.reals(name) : std::vector<double>();
}

void set_scales(std::span<Axis* const> axes, const std::vector<double>& scales) {
  const auto fits = [](double scale) { return scale > 0 && scale <= kLongestAxis; };
  if (scales.size() != axes.size() || !std::ranges::all_of(scales, fits)) {
    refuse("scales is [{}]; expected a number above 0 and at most {} for each of {} axes",
           join(scales), kLongestAxis, axes.size());
  }
  for (std::size_t i = 0; i < axes.size(); ++i) {
    Axis& axis = *axes[i];
    axis.scale = float(scales[i]);
    // In float32, so that 0.7 of 10 is 7.
    if (axis.scale != 1) axis.output = Int(axis.scale * float(axis.input));
  }
}

void set_sizes(std::span<Axis* const> axes, const Shape& sizes, Policy policy) {
  if (sizes.size() != axes.size()) {
    refuse("sizes is {}; expected one for each of {} axes", sizes, axes.size());
  }
  std::vector<float> scales;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    Axis& axis = *axes[i];
    const Int most = axis.input == 0 ? 0 : kMaxElements;
    if (sizes[i] < 0 || sizes[i] > most) {
      refuse("sizes is {}; expected 0 to {} for an axis of size {}", sizes, most, axis.input);
    }
    axis.output = sizes[i];
    if (axis.input > 0) scales.push_back(axis.scale = float(axis.output) / float(axis.input));
  }
  if (policy == Policy::stretch || scales.empty()) return;
  for (Axis* axis : axes) {
    axis->scale =
        policy == Policy::not_larger ? std::ranges::min(scales) : std::ranges::max(scales);
    axis->output = std::llround(axis->scale * float(axis->input));
  }
}

void set_region(std::span<Axis* const> axes, const std::vector<double>& roi) {
  const auto fits = [](double bound) { return std::fabs(bound) <= kLongestAxis; };
  if (roi.size() != 2 * axes.size() || !std::ranges::all_of(roi, fits)) {
    refuse("roi is [{}]; expected a start and an end within {} for each of {} axes", join(roi),
           kLongestAxis, axes.size());
  }
  for (std::size_t i = 0; i < axes.size(); ++i) {
    axes[i]->start = float(roi[i]);
    axes[i]->end = float(roi[axes.size() + i]);
  }
}

void describe_old(const Call& call, Resizing& resizing, std::span<Axis* const> axes) {
  resizing.mode = named_choice<Mode>(call, "mode", {"nearest", "linear"});
  set_scales(axes, call.reals("scales"));
  for (Axis* axis : axes) axis->nearest = axis->scale < 1 ? Nearest::ceil : Nearest::floor;
}

void describe_current(const Call& call, Resizing& resizing, std::span<Axis* const> axes) {
  resizing.mode = named_choice<Mode>(call, "mode", {"nearest", "linear", "cubic"});
  resizing.transform = named_choice<Transform>(
      call, "coordinate_transformation_mode",
      {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric",
       "tf_half_pixel_for_nn", "tf_crop_and_resize"});
  resizing.antialias = call.flag("antialias");
  resizing.excludes_outside = call.flag("exclude_outside");
  resizing.cubic_a = call.real("cubic_coeff_a");
  resizing.extrapolation.set_real(0, call.real("extrapolation_value"));
  const auto nearest = named_choice<Nearest>(
      call, "nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"});
  const auto policy = named_choice<Policy>(call, "keep_aspect_ratio_policy",
                                           {"stretch", "not_larger", "not_smaller"});
  for (Axis* axis : axes) axis->nearest = nearest;
  const std::vector<double> scales = reals_or_none(call, "scales");
  const bool sized = call.has("sizes") && !call.integers("sizes").empty();
  if (sized == !scales.empty()) {
    refuse("{} scales and sizes {} given; expected one of the two", sized ? "both" : "none of",
           sized ? "are" : "is");
  }
  if (sized) {
    set_sizes(axes, call.integers("sizes"), policy);
  } else {
    set_scales(axes, scales);
  }
  const std::vector<double> roi = reals_or_none(call, "roi");
  if (resizing.transform == Transform::tf_crop_and_resize && !roi.empty()) set_region(axes, roi);
}

std::vector<TensorType> infer(const Call& call) {
  const Resizing resizing = describe(call);
  TensorType y{.dtype = call.inputs[0].dtype};
  if (resizing.mode != Mode::nearest && std::ranges::count(kInterpolated, y.dtype) == 0) {
    refuse("X is {}; expected one of {}, or the mode nearest", y.dtype, join(kInterpolated));
  }
  for (const Axis& axis : resizing.axes) {
    if (axis.changes() && std::max(axis.input, axis.output) > kLongestAxis) {
      fail(ErrorKind::unsupported, "an axis goes from size {} to {}; the limit is {}", axis.input,
           axis.output, kLongestAxis);
    }
    y.shape.push_back(axis.output);
  }
  return {y};
}

}  // namespace

Resizing describe(const Call& call) {
  Resizing resizing{.extrapolation = Array({.dtype = call.inputs[0].dtype})};
  for (const Int size : call.inputs[0].shape) resizing.axes.push_back({size, size});
  std::vector<Axis*> listed;
  for (const std::size_t axis : listed_axes(call)) listed.push_back(&resizing.axes[axis]);
  (call.has("antialias") ? describe_current : describe_old)(call, resizing, listed);
  return resizing;
}

std::vector<Op> ops() {
  using enum AttributeKind;
  constexpr InputKind kShapes = InputKind::attribute;
  const AttributeSpec mode{"mode", string, "nearest"};
  const Op upsample{.name = "Upsample",
                    .family = "resize",
                    .inputs = {{"X"}, {"scales", kShapes}},
                    .outputs = {"Y"},
                    .attributes = {{.name = "scales", .kind = reals, .required = true}, mode},
                    .dtypes = all_dtypes(),
                    .infer = infer,
                    .reference = ForTools<Reference>(reference),
                    .rounding = rounding,
                    .sample = sample,
                    .distribution = distribution,
                    .variants = {variant()}};
  Op old = upsample;
  old.name = "Resize-10";
  old.opsets = {10, 10};
  Op current = upsample;
  current.name = "Resize";
  current.opsets.first = 11;
  current.inputs = {{"X"}, {"roi", kShapes}, {"scales", kShapes}, {"sizes", kShapes}};
  current.attributes = {{"roi", reals},
                        {"scales", reals},
                        {"sizes", integers},
                        mode,
                        {"coordinate_transformation_mode", string, "half_pixel"},
                        {"nearest_mode", string, "round_prefer_floor"},
                        {"axes", integers},
                        {"keep_aspect_ratio_policy", string, "stretch"},
                        {"antialias", flag, Int{0}},
                        {"cubic_coeff_a", real, -0.75},
                        {"exclude_outside", flag, Int{0}},
                        {"extrapolation_value", real, 0.0}};
  return {upsample, old, current};
}

}  // namespace wgk::resize
