#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/dtype.h"
#include "core/parallel.h"
#include "ops/resize/resize.h"

namespace wgk::resize {
namespace {

/// Where an output lies in the input.
float source_of(Transform transform, const Axis& axis, Int output) {
  const auto x = float(output);
  const auto from = float(axis.input);
  const auto to = float(axis.output);
  const float centre = (x + 0.5F) / axis.scale;
  switch (transform) {
    case Transform::half_pixel:
      return centre - 0.5F;
    case Transform::half_pixel_symmetric:
      return centre + (from / 2 * (1 - to / (axis.scale * from)) - 0.5F);
    case Transform::pytorch_half_pixel:
      return to > 1 ? centre - 0.5F : 0;
    case Transform::align_corners:
      return to > 1 ? x * (from - 1) / (to - 1) : 0;
    case Transform::asymmetric:
      return x / axis.scale;
    case Transform::tf_half_pixel_for_nn:
      return centre;
    case Transform::tf_crop_and_resize:
      break;
  }
  if (to == 1) return 0.5F * (axis.start + axis.end) * (from - 1);
  return axis.start * (from - 1) + x * (axis.end - axis.start) * (from - 1) / (to - 1);
}

double nearest_to(double x, Nearest rule) {
  if (rule == Nearest::round_prefer_floor) return std::ceil(x - 0.5);
  if (rule == Nearest::round_prefer_ceil) return std::floor(x + 0.5);
  return rule == Nearest::floor ? std::floor(x) : std::ceil(x);
}

double filter(const Resizing& resizing, double d) {
  if (resizing.mode == Mode::linear) return 1 - d;
  const double a = resizing.cubic_a;
  if (d <= 1) return (a + 2) * d * d * d - (a + 3) * d * d + 1;
  return a * d * d * d - 5 * a * d * d + 8 * a * d - 4 * a;
}

struct Tap {
  Int place = 0;
  double weight = 1;
};

/// None, for an output that lies outside the input.
std::vector<Tap> taps_of(const Resizing& resizing, const Axis& axis, Int output) {
  if (!axis.changes()) return {{output}};
  const double x = source_of(resizing.transform, axis, output);
  const Int last = axis.input - 1;
  if (resizing.transform == Transform::tf_crop_and_resize && (x < 0 || x > double(last))) return {};
  if (resizing.mode == Mode::nearest) {
    return {{std::clamp<Int>(Int(nearest_to(x, axis.nearest)), 0, last)}};
  }
  const double stretch = resizing.antialias && axis.scale < 1 ? axis.scale : 1;
  const double reach = (resizing.mode == Mode::cubic ? 2 : 1) / stretch;
  std::vector<Tap> taps;
  double total = 0;
  for (Int place = Int(std::floor(x - reach)) + 1; double(place) < x + reach; ++place) {
    const Int inside = std::clamp<Int>(place, 0, last);
    const bool counts = inside == place || !resizing.excludes_outside;
    taps.push_back({inside, counts ? filter(resizing, std::fabs(double(place) - x) * stretch) : 0});
    total += taps.back().weight;
  }
  const bool normalizes = (resizing.antialias || resizing.excludes_outside) && total != 0;
  for (Tap& tap : taps) tap.weight /= normalizes ? total : 1;
  return taps;
}

/// Resizes one axis of `values`. `join` makes an output of its taps and a function that reads them.
template <class T, class Join>
std::vector<T> resized(const Resizing& resizing, std::size_t a, const std::vector<T>& values,
                       Join join) {
  const Axis& axis = resizing.axes[a];
  Int inner = 1;
  for (const Axis& later : std::span(resizing.axes).subspan(a + 1)) inner *= later.input;
  const Int outer = std::ssize(values) / axis.input / inner;
  std::vector<T> result(std::size_t(outer * axis.output * inner));
  parallel_for(axis.output, 10 * outer * inner, [&](Int begin, Int end) {
    for (Int output = begin; output < end; ++output) {
      const std::vector<Tap> taps = taps_of(resizing, axis, output);
      for (Int line = 0; line < outer * inner; ++line) {
        const T* start = &values[std::size_t(line / inner * axis.input * inner + line % inner)];
        result[std::size_t((line / inner * axis.output + output) * inner + line % inner)] =
            join(taps, [&](const Tap& tap) { return start[tap.place * inner]; });
      }
    }
  });
  return result;
}

void copy_nearest(const Resizing& resizing, const Array& x, Array& y) {
  std::vector<Int> bits(std::size_t(x.size()));
  for (Int i = 0; i < x.size(); ++i) bits[std::size_t(i)] = x.integer(i);
  for (std::size_t a = 0; a < resizing.axes.size(); ++a) {
    if (!resizing.axes[a].changes()) continue;
    bits = resized(resizing, a, bits, [&](const std::vector<Tap>& taps, auto read) {
      return taps.empty() ? resizing.extrapolation.integer(0) : read(taps[0]);
    });
  }
  for (Int i = 0; i < y.size(); ++i) y.set_integer(i, bits[std::size_t(i)]);
}

double saturated(double value, DType dtype) {
  if (is_float(dtype)) return value;
  const double range = std::ldexp(1, int(8 * size_of(dtype)));
  const double least = is_signed_integer(dtype) ? -range / 2 : 0;
  return std::clamp(std::nearbyint(value), least, least + range - 1);
}

}  // namespace

void reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const Resizing resizing = describe(call);
  const Array& x = *inputs[0];
  Array& y = outputs[0];
  if (y.size() == 0) return;
  if (resizing.mode == Mode::nearest) {
    copy_nearest(resizing, x, y);
    return;
  }
  std::vector<double> values(std::size_t(x.size()));
  for (Int i = 0; i < x.size(); ++i) values[std::size_t(i)] = x.real(i);
  for (std::size_t a = 0; a < resizing.axes.size(); ++a) {
    if (!resizing.axes[a].changes()) continue;
    values = resized(resizing, a, values, [&](const std::vector<Tap>& taps, auto read) {
      double total = taps.empty() ? resizing.extrapolation.real(0) : 0;
      for (const Tap& tap : taps) total += tap.weight * read(tap);
      return total;
    });
  }
  for (Int i = 0; i < y.size(); ++i) y.set_real(i, saturated(values[std::size_t(i)], y.dtype()));
}

}  // namespace wgk::resize
