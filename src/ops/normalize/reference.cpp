#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/magnitudes.h"
#include "core/parallel.h"
#include "ops/normalize/normalize.h"

namespace wgk::normalize {
namespace {

/// Reads the inputs one row at a time, as if all had the first one's shape.
class Rows {
 public:
  Rows(const Normalization& n, Arrays inputs) : n_(&n), inputs_(inputs) {
    for (const Array* input : inputs) {
      if (n.addend_repeats > 0) {
        const Int rows = std::max<Int>(input->size() / std::max<Int>(n.rows.size, 1), 1);
        walks_.push_back(
            {{n.rows.outer, rows, n.addend_repeats, n.rows.size}, {{0, n.rows.size, 0, 1}}});
        continue;
      }
      const Shape& shape = input->shape();
      const Shape& whole = inputs[0]->shape();
      walks_.push_back(simplify({whole, {broadcast_strides(shape, strides_of(shape), whole)}}));
    }
  }

  [[nodiscard]] Int count() const {
    return n_->rows.size == 0 ? 0 : n_->rows.outer * n_->rows.inner;
  }

  [[nodiscard]] Int index(Int row, std::size_t i) const {
    const auto [outer, size, inner] = n_->rows;
    return (row / inner * size + static_cast<Int>(i)) * inner + row % inner;
  }

  [[nodiscard]] double at(std::size_t input, Int index) const {
    return inputs_[input]->real(offset_at(index, walks_[input].sizes, walks_[input].strides[0]));
  }

  /// With the addends.
  [[nodiscard]] std::vector<double> values(Int row) const {
    std::vector<double> x(static_cast<std::size_t>(n_->rows.size));
    for (std::size_t i = 0; i < x.size(); ++i) {
      x[i] = inputs_[0]->real(index(row, i));
      for (const std::size_t addend : n_->addends) x[i] += at(addend, index(row, i));
    }
    return x;
  }

 private:
  const Normalization* n_;
  Arrays inputs_;
  std::vector<Walk> walks_;
};

void softmax(std::vector<double>& x, bool logarithm) {
  const double* peak = &*std::ranges::max_element(x);
  const double most = *peak;
  // The sum less the maximum's own 1, beside which the others could vanish.
  double others = 0;
  for (const double& value : x)
    others += &value == peak ? std::expm1(value - most) : std::exp(value - most);
  for (double& value : x) {
    value = logarithm ? value - most - std::log1p(others) : std::exp(value - most) / (1 + others);
  }
}

void divide_by_norm(std::vector<double>& x, bool euclidean) {
  double total = 0;
  for (const double value : x) total += euclidean ? value * value : std::fabs(value);
  for (double& value : x) value = total == 0 ? 0 : value / (euclidean ? std::sqrt(total) : total);
}

struct Statistics {
  double mean = 0;
  double inverse_deviation = 0;
};

Statistics standardize(std::vector<double>& x, const Normalization& n) {
  const auto size = static_cast<double>(x.size());
  const double mean =
      n.method == Method::layer ? std::accumulate(x.begin(), x.end(), 0.0) / size : 0;
  double squares = 0;
  for (const double value : x) squares += (value - mean) * (value - mean);
  const double inverse = 1 / std::sqrt(squares / size + n.epsilon);
  for (double& value : x) value = (value - mean) * inverse;
  return {.mean = mean, .inverse_deviation = inverse};
}

void write_row(const Normalization& n, const Rows& rows, Int row, std::span<Array> outputs) {
  std::vector<double> x = rows.values(row);
  for (std::size_t i = 0; i < x.size() && n.sum; ++i) {
    outputs[*n.sum].set_real(rows.index(row, i), x[i]);
  }
  if (n.is_softmax()) {
    softmax(x, n.method == Method::log_softmax);
  } else if (n.is_norm()) {
    divide_by_norm(x, n.method == Method::l2);
  } else {
    const auto [mean, inverse] = standardize(x, n);
    if (n.mean) outputs[*n.mean].set_real(row, mean);
    if (n.inverse_deviation) outputs[*n.inverse_deviation].set_real(row, inverse);
  }
  for (std::size_t i = 0; i < x.size(); ++i) {
    const Int index = rows.index(row, i);
    if (n.scale) x[i] *= rows.at(*n.scale, index);
    if (n.shift) x[i] += rows.at(*n.shift, index);
    outputs[0].set_real(index, x[i]);
  }
}

}  // namespace

void reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const Normalization n = describe(call);
  const Rows rows(n, inputs);
  parallel_for(rows.count(), 50 * n.rows.size, [&](Int begin, Int end) {
    for (Int row = begin; row < end; ++row) write_row(n, rows, row, outputs);
  });
}

Tolerance rounding(const Call& call, Arrays inputs) {
  const Normalization n = describe(call);
  const double sum = 0x1p-21 + 0x1p-27 * std::sqrt(static_cast<double>(n.rows.size));
  double largest = largest_finite(*inputs[0]);
  // Rounding x - max, which counts down to -88, changes its exponential by as much.
  if (n.is_softmax()) {
    const double biased = n.addends.empty() ? 0 : largest + largest_finite(*inputs[1]);
    return {.relative = sum + 0x1p-22 * (std::min(2 * largest, 88.0) + biased)};
  }
  if (n.method != Method::layer && n.addends.empty()) return {.relative = sum};

  // Deviations are rounded at the size of their row's largest, and sums at that of their terms.
  for (const std::size_t addend : n.addends) largest += largest_finite(*inputs[addend]);
  const Rows rows(n, inputs);
  double worst = 0;
  double conditioning = 0;
  for (Int row = 0; row < rows.count(); ++row) {
    std::vector<double> x = rows.values(row);
    const double inverse = standardize(x, n).inverse_deviation;
    if (!std::isfinite(inverse)) continue;
    worst = std::max({worst, std::ranges::max(x), -std::ranges::min(x)});
    if (!n.addends.empty()) conditioning = std::max(conditioning, largest * inverse / 2);
  }
  const double of_y =
      sum * (worst + conditioning) * (n.scale ? largest_finite(*inputs[*n.scale]) : 1);
  if (call.outputs.size() == 1) return {.absolute = of_y};
  return {.absolute = std::max(of_y, sum * largest), .relative = sum * (1 + conditioning)};
}

}  // namespace wgk::normalize
