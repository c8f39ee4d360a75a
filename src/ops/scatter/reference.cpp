#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "core/dtype.h"
#include "core/magnitudes.h"
#include "ops/gather/gather.h"
#include "ops/scatter/scatter.h"

namespace wgk::scatter {
namespace {

using Bits = std::uint64_t;

std::vector<Int> targets_of(const Call& call, const Array& indices) {
  return names_elements(call) ? gather::named_elements(call, indices)
                              : gather::named_slices(call, indices);
}

double reduce_reals(Reduction reduction, const std::vector<double>& values) {
  if (std::ranges::any_of(values, [](double value) { return std::isnan(value); })) return NAN;
  if (reduction == Reduction::max) return std::ranges::max(values);
  if (reduction == Reduction::min) return std::ranges::min(values);
  if (reduction == Reduction::mul) {
    return std::accumulate(values.begin(), values.end(), 1.0, std::multiplies{});
  }
  const double sum = std::accumulate(values.begin(), values.end(), 0.0);
  return reduction == Reduction::mean ? sum / static_cast<double>(values.size()) : sum;
}

Bits reduce_integers(Reduction reduction, DType dtype, std::vector<Bits> values) {
  if (reduction == Reduction::mul) {
    return std::accumulate(values.begin(), values.end(), Bits{1}, std::multiplies{});
  }
  if (reduction == Reduction::add && dtype != DType::boolean) {
    return std::accumulate(values.begin(), values.end(), Bits{0});
  }
  // With this added, signed values are in the order of their bits.
  const Bits offset = is_signed_integer(dtype) ? Bits{1} << 63U : 0;
  for (Bits& value : values) value += offset;
  if (reduction == Reduction::min) return std::ranges::min(values) - offset;
  if (reduction != Reduction::mean) return std::ranges::max(values) - offset;
  Bits quotients = 0;
  Bits remainders = 0;
  for (const Bits value : values) {
    quotients += value / values.size();
    remainders += value % values.size();
  }
  return quotients + remainders / values.size() - offset;
}

/// Reduces element `at` of `y` with the elements `from` of the updates.
void update(Reduction reduction, Array& y, Int at, const Array& updates, const Shape& from) {
  if (reduction == Reduction::none) return y.set_integer(at, updates.integer(from.back()));
  if (is_float(y.dtype())) {
    std::vector values{y.real(at)};
    for (const Int i : from) values.push_back(updates.real(i));
    return y.set_real(at, reduce_reals(reduction, values));
  }
  std::vector values{static_cast<Bits>(y.integer(at))};
  for (const Int i : from) values.push_back(static_cast<Bits>(updates.integer(i)));
  y.set_integer(at, static_cast<Int>(reduce_integers(reduction, y.dtype(), values)));
}

}  // namespace

void reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const Int slice = updates_of(call).slice;
  const Reduction reduction = reduction_of(call);
  // Each target with the start of one of its updates.
  std::vector<std::pair<Int, Int>> sent;
  for (const Int target : targets_of(call, *inputs[1])) {
    sent.emplace_back(target, std::ssize(sent) * slice);
  }
  std::ranges::sort(sent);
  outputs[0] = *inputs[0];
  Shape from;
  for (auto next = sent.begin(); next != sent.end(); from.clear()) {
    const Int target = next->first;
    for (; next != sent.end() && next->first == target; ++next) from.push_back(next->second);
    for (Int at = target * slice; at < (target + 1) * slice; ++at) {
      update(reduction, outputs[0], at, *inputs[2], from);
      for (Int& i : from) ++i;
    }
  }
}

// As for the reductions, over the most updates that share a target.
Tolerance rounding(const Call& call, Arrays inputs) {
  const Reduction reduction = reduction_of(call);
  const bool sums = reduction == Reduction::add || reduction == Reduction::mean;
  if ((!sums && reduction != Reduction::mul) || call.yields_nothing()) return {};
  std::vector<double> terms(std::size_t(inputs[0]->size() / updates_of(call).slice), 1);
  for (const Int target : targets_of(call, *inputs[1])) ++terms[static_cast<std::size_t>(target)];
  const double most = std::ranges::max(terms);
  const double each = 0x1p-23 * std::max(largest_finite(*inputs[0]), largest_finite(*inputs[2]));
  return {.absolute = sums ? each * (reduction == Reduction::add ? most : 1) : 0,
          .relative = 0x1p-22 * std::sqrt(most)};
}

}  // namespace wgk::scatter
