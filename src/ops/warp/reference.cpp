#include <algorithm>
#include <cmath>
#include <limits>

#include "core/parallel.h"
#include "ops/warp/warp.h"

namespace wgk::warp {
namespace {

struct Tap {
  Int place = 0;
  double weight = 1;
};

/// -1 in the padding of zeros.
Int padded(Int place, Int size, Padding padding, bool align_corners) {
  if (padding == Padding::zeros) return place >= 0 && place < size ? place : -1;
  if (padding == Padding::border || size == 1) return std::clamp<Int>(place, 0, size - 1);
  const Int period = align_corners ? 2 * size - 2 : 2 * size;
  const Int phase = (place % period + period) % period;
  return phase < size ? phase : period - phase - Int{!align_corners};
}

double cubic(double d) {
  constexpr double kA = -0.75;
  if (d <= 1) return (kA + 2) * d * d * d - (kA + 3) * d * d + 1;
  return kA * d * d * d - 5 * kA * d * d + 8 * kA * d - 4 * kA;
}

std::vector<Tap> grid_taps(Mode mode, bool align_corners, float normalized, Int size) {
  const float exact = align_corners ? (normalized + 1) / 2 * float(size - 1)
                                    : ((normalized + 1) * float(size) - 1) / 2;
  const double x = std::fabs(exact) < kFarthest ? exact : std::copysign(kFarthest, exact);
  if (mode == Mode::nearest) return {{Int(std::nearbyint(x))}};
  const Int reach = mode == Mode::cubic ? 2 : 1;
  std::vector<Tap> taps;
  for (Int place = Int(std::floor(x)) + 1 - reach; std::ssize(taps) < 2 * reach; ++place) {
    const double d = std::fabs(double(place) - x);
    taps.push_back({place, mode == Mode::cubic ? cubic(d) : 1 - d});
  }
  return taps;
}

/// The samples along one side of a bin: how many there are, and the two taps of each in the image.
struct Side {
  double count = 0;
  std::vector<Tap> taps;
};

Side side_of(const Call& call, double low, double high, Int bin, Int bins, Int size) {
  const auto scale = float(call.real("spatial_scale"));
  const bool half_pixel = is_half_pixel(call);
  const float shift = half_pixel ? 0.5F : 0;
  const float start = float(low) * scale - shift;
  const float extent = float(high) * scale - shift - start;
  const float length = (half_pixel ? extent : std::max(extent, 1.0F)) / float(bins);
  const auto ratio = float(call.integer("sampling_ratio"));
  const float count =
      ratio > 0 || !(length > 0) ? ratio : std::min(std::ceil(length), kMostSamples);
  Side side{.count = count};
  for (Int i = 0; i < Int(count); ++i) {
    const double at = start + float(bin) * length + (float(i) + 0.5F) * length / count;
    if (length > 0 && !(at <= double(size))) break;
    if (std::isnan(at) || at < -1 || at > double(size)) continue;
    const double inside = std::clamp<double>(at, 0, double(size - 1));
    const double fraction = inside - std::floor(inside);
    side.taps.push_back({Int(inside), 1 - fraction});
    side.taps.push_back({std::min(Int(inside) + 1, size - 1), fraction});
  }
  return side;
}

/// ONNX's mode max takes the greatest of the weighted taps, not of the samples.
double bin_of(const Array& x, Int plane, const Side& down, const Side& across, bool greatest) {
  const double samples = down.count * across.count;
  const bool whole = samples > 0 && double(down.taps.size() * across.taps.size()) == 4 * samples;
  double total = greatest && whole ? -std::numeric_limits<double>::infinity() : 0;
  for (const Tap& row : down.taps) {
    for (const Tap& column : across.taps) {
      const double term = row.weight * column.weight *
                          x.real((plane * x.shape()[2] + row.place) * x.shape()[3] + column.place);
      total = greatest ? std::max(total, term) : total + term / samples;
    }
  }
  return total;
}

}  // namespace

void grid_sample_reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const Shape& shape = inputs[0]->shape();
  const Int rank = std::ssize(shape) - 2;
  const Int image = count(std::span(shape).subspan(2));
  const Int points = count(std::span(outputs[0].shape()).subspan(2));
  const Mode mode = mode_of(call);
  const Padding padding = padding_of(call);
  const bool align_corners = call.flag("align_corners");
  parallel_for(shape[0] * points, 100 * shape[1], [&](Int begin, Int end) {
    for (Int point = begin; point < end; ++point) {
      std::vector<Tap> taps(1);
      for (Int axis = 0; axis < rank; ++axis) {
        const Int size = shape[std::size_t(2 + axis)];
        const auto normalized = float(inputs[1]->real(point * rank + rank - 1 - axis));
        std::vector<Tap> longer;
        for (const Tap& step : grid_taps(mode, align_corners, normalized, size)) {
          const Int place = padded(step.place, size, padding, align_corners);
          for (const Tap& tap : taps) {
            if (place >= 0) longer.push_back({tap.place * size + place, tap.weight * step.weight});
          }
        }
        taps = std::move(longer);
      }
      for (Int channel = 0; channel < shape[1]; ++channel) {
        const Int plane = point / points * shape[1] + channel;
        double total = 0;
        for (const Tap& tap : taps)
          total += tap.weight * inputs[0]->real(plane * image + tap.place);
        outputs[0].set_real(plane * points + point % points, total);
      }
    }
  });
}

void affine_grid_reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const Shape& shape = outputs[0].shape();
  const Shape strides = strides_of(shape);
  const Int rank = shape.back();
  const bool align_corners = call.flag("align_corners");
  for (Int i = 0; i < outputs[0].size(); ++i) {
    const Int row = (i / strides[0] * rank + i % rank) * (rank + 1);
    double total = inputs[0]->real(row + rank);
    for (Int column = 0; column < rank; ++column) {
      const auto axis = std::size_t(rank - column);
      const auto size = double(shape[axis]);
      const auto at = double(Int{i / strides[axis] % shape[axis]});
      const double fraction = align_corners && size > 1 ? at / (size - 1) : (at + 0.5) / size;
      total += inputs[0]->real(row + column) * (2 * fraction - 1);
    }
    outputs[0].set_real(i, total);
  }
}

void roi_align_reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const Shape& x = inputs[0]->shape();
  const Shape& y = outputs[0].shape();
  const Int bins = y[2] * y[3];
  const bool greatest = call.string("mode") == "max";
  parallel_for(y[1] > 0 ? y[0] * bins : 0, 100 * y[1], [&](Int begin, Int end) {
    for (Int i = begin; i < end; ++i) {
      const Int region = i / bins;
      const Int batch = inputs[2]->integer(region);
      if (batch < 0 || batch >= x[0]) refuse_position(call.op->name, batch, x[0]);
      const auto corner = [&](Int which) { return inputs[1]->real(4 * region + which); };
      const Side down = side_of(call, corner(1), corner(3), i % bins / y[3], y[2], x[2]);
      const Side across = side_of(call, corner(0), corner(2), i % y[3], y[3], x[3]);
      for (Int channel = 0; channel < y[1]; ++channel) {
        outputs[0].set_real((region * y[1] + channel) * bins + i % bins,
                            bin_of(*inputs[0], batch * x[1] + channel, down, across, greatest));
      }
    }
  });
}

}  // namespace wgk::warp
