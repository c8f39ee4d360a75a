#include "cases/expectation.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <mutex>
#include <utility>

#include "core/dtype.h"
#include "core/parallel.h"
#include "core/text.h"

namespace wgk {
namespace {

/// By how much element `i` of the expectation is missed. Empty where it is met.
std::optional<double> excess(const Expectation& expected, Int i, const Array& found, Int at) {
  if (expected.values.integer(i) == found.integer(at)) return std::nullopt;
  const double want = expected.values.real(i);
  const double got = found.real(at);
  // Case files cannot spell a NaN's bits, so one NaN stands for any.
  if (std::isnan(want) && std::isnan(got)) return std::nullopt;
  if (!std::isfinite(want) || !std::isfinite(got)) return std::numeric_limits<double>::infinity();
  const double error = std::fabs(got - want);
  if (!expected.tolerance) return error;
  const double allowed =
      expected.tolerance->absolute + expected.tolerance->relative * std::fabs(want);
  // Two 64-bit integers can differ and still round to one double.
  const bool passes = is_float(found.dtype()) ? error <= allowed : std::max(error, 1.0) <= allowed;
  return passes ? std::nullopt : std::optional(error - allowed);
}

std::string element_text(const Array& array, Int index) {
  if (is_float(array.dtype())) return text("{:.9g}", array.real(index));
  if (array.dtype() == DType::uint64) return text("{}", std::uint64_t(array.integer(index)));
  return text("{}", array.integer(index));
}

Shape index_of(Int position, Shape shape) {
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    position /= std::exchange(shape[axis], position % shape[axis]);
  }
  return shape;
}

struct Tally {
  Int wrong = 0;
  Int worst = 0;
  double worst_excess = -1;

  void add(const Tally& other) {
    wrong += other.wrong;
    if (std::pair(other.worst_excess, -other.worst) <= std::pair(worst_excess, -worst)) return;
    worst = other.worst;
    worst_excess = other.worst_excess;
  }
};

std::string first_not_finite(const Array& found) {
  for (Int i = 0; i < found.size(); ++i) {
    if (std::isfinite(found.real(i))) continue;
    return text("element {} is {}; expected a finite value", index_of(i, found.shape()),
                element_text(found, i));
  }
  return "";
}

}  // namespace

std::optional<Tolerance> default_tolerance(const Call& call, Arrays inputs, DType dtype) {
  if (call.op->rounding == nullptr || !is_float(dtype)) return std::nullopt;
  const Tolerance arithmetic = call.op->rounding(call, inputs);
  // The absolute parts let a device flush subnormals, as WGSL does.
  Tolerance result{.absolute = 1e-30, .relative = dtype == DType::bfloat16 ? 0x1p-7 : 1e-6};
  if (dtype == DType::float16) result = {.absolute = 0x1p-14, .relative = 0x1p-10};
  return Tolerance{.absolute = result.absolute + arithmetic.absolute,
                   .relative = result.relative + arithmetic.relative};
}

std::string mismatch(const Expectation& expected, const Array& found) {
  const bool spots = !expected.positions.empty();
  const auto position = [&](Int i) { return spots ? expected.positions[std::size_t(i)] : i; };
  Tally tally;
  std::mutex mutex;
  parallel_for(expected.values.size(), 20, [&](Int begin, Int end) {
    Tally part;
    for (Int i = begin; i < end; ++i) {
      const std::optional<double> over = excess(expected, i, found, position(i));
      if (over) part.add({.wrong = 1, .worst = i, .worst_excess = *over});
    }
    const std::scoped_lock lock(mutex);
    tally.add(part);
  });
  if (tally.wrong == 0) return spots ? first_not_finite(found) : "";
  const std::string bound = expected.tolerance
                                ? text("within {:.3g} + {:.3g} * |expected|",
                                       expected.tolerance->absolute, expected.tolerance->relative)
                                : "exactly";
  return text("{} of {} elements are wrong. The worst, at index {}, is {}; expected {} {}",
              tally.wrong, expected.values.size(), index_of(position(tally.worst), found.shape()),
              element_text(found, position(tally.worst)),
              element_text(expected.values, tally.worst), bound);
}

}  // namespace wgk
