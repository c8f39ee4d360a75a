#include <algorithm>
#include <cmath>
#include <limits>

#include "core/dtype.h"
#include "core/parallel.h"
#include "ops/pool/pool.h"

namespace wgk::pool {
namespace {

struct Tap {
  Int row_major = 0;
  Int column_major = 0;
};

struct Taps {
  /// Places in the image, in its order.
  std::vector<Tap> inside{Tap{}};
  /// With those in the padding.
  double padded = 1;
};

Taps taps_of(const Window& window, Int output) {
  Taps taps;
  Int later_outputs = count(each(window, &WindowAxis::output));
  Int earlier_inputs = 1;
  for (const WindowAxis& axis : window) {
    later_outputs /= axis.output;
    const Int start = output / later_outputs % axis.output * axis.stride - axis.before;
    const Int first = start >= 0 ? start : start + round_up(-start, axis.dilation);
    const Int end = start + axis.extent();
    std::vector<Tap> longer;
    for (const Tap& tap : taps.inside) {
      for (Int at = first; at < std::min(end, axis.input); at += axis.dilation) {
        longer.push_back({tap.row_major * axis.input + at, tap.column_major + at * earlier_inputs});
      }
    }
    taps.inside = std::move(longer);
    taps.padded *= double(ceil_div(std::min(end, axis.input + axis.after) - start, axis.dilation));
    earlier_inputs *= axis.input;
  }
  return taps;
}

/// The place of the greatest, or -1 among none.
Int greatest_of(const std::vector<double>& values, bool first_of_zeros) {
  if (values.empty()) return -1;
  const auto less = [&](double a, double b) {
    if (std::isnan(a) || std::isnan(b)) return !std::isnan(a);
    return a < b || (a == b && !first_of_zeros && std::signbit(a) && !std::signbit(b));
  };
  return std::ranges::max_element(values, less) - values.begin();
}

double sum_of(const Pool& pool, const std::vector<double>& values, double padded) {
  double total = 0;
  if (pool.method == Method::average) {
    for (const double value : values) total += value;
    return total / std::max(pool.counts_padding ? padded : double(values.size()), 1.0);
  }
  for (const double value : values) total += std::pow(std::fabs(value), pool.power);
  return std::pow(total, 1 / double(pool.power));
}

double lowest_of(DType dtype) {
  if (is_float(dtype)) return -std::numeric_limits<double>::infinity();
  return dtype == DType::int8 ? -128 : 0;
}

}  // namespace

void reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const Pool pool = describe(call);
  const Int image = count(each(pool.window, &WindowAxis::input));
  const Int pooled = count(each(pool.window, &WindowAxis::output));
  parallel_for(outputs[0].size(), 20 * pool.taps(), [&](Int begin, Int end) {
    std::vector<double> values;
    for (Int i = begin; i < end; ++i) {
      const Int start = i / pool.inner / pooled * image;
      const Taps taps = taps_of(pool.window, i / pool.inner % pooled);
      values.clear();
      for (const Tap& tap : taps.inside) {
        values.push_back(inputs[0]->real((start + tap.row_major) * pool.inner + i % pool.inner));
      }
      if (pool.method != Method::greatest) {
        outputs[0].set_real(i, sum_of(pool, values, taps.padded));
        continue;
      }
      const Int best = greatest_of(values, pool.gives_indices);
      outputs[0].set_real(i, best < 0 ? lowest_of(inputs[0]->dtype()) : values[std::size_t(best)]);
      if (!pool.gives_indices) continue;
      const auto order = pool.column_major ? &Tap::column_major : &Tap::row_major;
      outputs[1].set_integer(i, best < 0 ? -1 : start + taps.inside[std::size_t(best)].*order);
    }
  });
}

}  // namespace wgk::pool
