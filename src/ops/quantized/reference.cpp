#include <cmath>
#include <numeric>

#include "core/magnitudes.h"
#include "core/parallel.h"
#include "ops/elementwise/fusion.h"
#include "ops/quantized/decoding.h"
#include "ops/quantized/quantized.h"

namespace wgk::quantized {
namespace {

using Row = std::vector<double>;

double zero_point(const QuantizedMatmul& p, const Weights& w, Arrays inputs, Int row, Int block) {
  if (!w.zero_points) return static_cast<double>(Int{1} << (p.bits - 1));
  const Array& points = *inputs[*w.zero_points];
  const Int first = row * p.zero_points_in_row();
  return p.packed_zero_points ? code_at(points, first, block, p.bits) : points.real(first + block);
}

/// That row of each matrix of weights.
std::vector<Row> weight_rows(const QuantizedMatmul& p, Arrays inputs, Int row) {
  std::vector<Row> rows;
  for (const Weights& w : p.weights) {
    Row& values = rows.emplace_back();
    for (Int block = 0; block < p.blocks; ++block) {
      const double zero = zero_point(p, w, inputs, row, block);
      const double scale = inputs[w.scales]->real(row * p.blocks + block);
      const Int first = (row * p.blocks + block) * p.block_bytes();
      for (Int i = 0; i < p.block_size && std::ssize(values) < p.k; ++i) {
        const double weight = (code_at(*inputs[w.codes], first, i, p.bits) - zero) * scale;
        values.push_back(std::isfinite(weight) ? weight : std::nan(""));
      }
    }
  }
  return rows;
}

/// Of A, after any normalisation.
Row input_row(const QuantizedMatmul& p, Arrays inputs, Int row) {
  Row x;
  for (Int i = 0; i < p.k; ++i) x.push_back(inputs[0]->real(row * p.k + i));
  if (!p.norm_scale) return x;
  const double squares = std::inner_product(x.begin(), x.end(), x.begin(), 0.0);
  const double root = std::sqrt(squares / static_cast<double>(p.k) + p.epsilon);
  Int i = 0;
  for (double& value : x) value = value / root * inputs[*p.norm_scale]->real(i++);
  return x;
}

double result_at(const QuantizedMatmul& p, Arrays inputs, const Row& x, const std::vector<Row>& w,
                 Int index) {
  const auto product = [&](std::size_t which) {
    const std::optional<std::size_t> bias = p.weights[which].bias;
    return std::inner_product(x.begin(), x.end(), w[which].begin(),
                              bias ? inputs[*bias]->real(index % p.n) : 0);
  };
  double y = elementwise::activate(p.activation, product(0));
  if (p.gated()) y *= product(1);
  return p.residual ? y + inputs[*p.residual]->real(index) : y;
}

/// Normalised rows have the size of their scale.
double typical_input(const QuantizedMatmul& p, Arrays inputs) {
  return root_mean_square(*inputs[p.norm_scale.value_or(0)]);
}

/// The usual size of a value of A times a weight.
double typical_term(const QuantizedMatmul& p, const Weights& w, Arrays inputs) {
  return typical_input(p, inputs) * root_mean_square(*inputs[w.scales]) *
         static_cast<double>(Int{1} << (p.bits - 1));
}

}  // namespace

double code_at(const Array& bytes, Int first, Int index, Int bits) {
  const auto byte = std::to_integer<Int>(bytes.bytes()[std::size_t(first + index * bits / 8)]);
  return static_cast<double>((byte >> (index * bits % 8)) % (Int{1} << bits));
}

double row_times(const Array& a, Int row, const std::vector<double>& weights) {
  double sum = 0;
  for (Int at = row * std::ssize(weights); const double weight : weights)
    sum += a.real(at++) * weight;
  return sum;
}

void multiply(const QuantizedMatmul& p, Arrays inputs, Array& y) {
  std::vector<Row> rows;
  for (Int row = 0; row < p.m; ++row) rows.push_back(input_row(p, inputs, row));
  parallel_for(p.n, (p.m + 10) * p.k, [&](Int begin, Int end) {
    for (Int column = begin; column < end; ++column) {
      const std::vector<Row> w = weight_rows(p, inputs, column);
      Int index = column;
      for (const Row& x : rows) {
        y.set_real(index, result_at(p, inputs, x, w, index));
        index += p.n;
      }
    }
  });
}

void reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  multiply(describe(call), inputs, outputs[0]);
}

double reference_at(const Call& call, Arrays inputs, Int index) {
  const QuantizedMatmul p = describe(call);
  return result_at(p, inputs, input_row(p, inputs, index / p.n),
                   weight_rows(p, inputs, index % p.n), index);
}

Tolerance rounding(const Call& call, Arrays inputs) {
  const QuantizedMatmul p = describe(call);
  if (call.op->domain == kWgk) return fused_rounding(p, inputs);
  return sum_rounding(p.k, typical_term(p, p.weights[0], inputs), inputs[0]->dtype());
}

// Each result between two steps is rounded to A's dtype too.
Tolerance fused_rounding(const QuantizedMatmul& p, Arrays inputs) {
  const DType dtype = inputs[0]->dtype();
  const double step = dtype == DType::float16 ? 0x1p-10 : 0x1p-21;
  const auto bias = [&](const Weights& w) { return w.bias ? largest_finite(*inputs[*w.bias]) : 0; };
  const auto size = [&](const Weights& w) {
    return typical_term(p, w, inputs) * std::sqrt(static_cast<double>(p.k + 64)) + bias(w);
  };
  const auto error = [&](const Weights& w) {
    Tolerance sum = sum_rounding(p.k, typical_term(p, w, inputs), dtype);
    sum.absolute += step * bias(w);
    return sum;
  };
  Tolerance bound = elementwise::after_activation(p.activation, error(p.weights[0]));
  if (p.gated()) {
    const Tolerance up = error(p.weights[1]);
    bound.absolute = bound.absolute * size(p.weights[1]) + up.absolute * size(p.weights[0]);
    bound.relative += up.relative + 2 * step;
  }
  return bound;
}

}  // namespace wgk::quantized
