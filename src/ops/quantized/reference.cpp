#include <cmath>
#include <numeric>

#include "core/magnitudes.h"
#include "core/parallel.h"
#include "ops/quantized/quantized.h"

namespace wgk::quantized {
namespace {

double zero_point(const QuantizedMatmul& p, Arrays inputs, Int row, Int block) {
  if (!p.zero_points) return static_cast<double>(Int{1} << (p.bits - 1));
  const Array& points = *inputs[*p.zero_points];
  const Int first = row * p.zero_points_in_row();
  return p.packed_zero_points ? code_at(points, first, block, p.bits) : points.real(first + block);
}

std::vector<double> weights(const QuantizedMatmul& p, Arrays inputs, Int row) {
  std::vector<double> w;
  for (Int block = 0; block < p.blocks; ++block) {
    const double zero = zero_point(p, inputs, row, block);
    const double scale = inputs[kScalesInput]->real(row * p.blocks + block);
    const Int first = (row * p.blocks + block) * p.block_bytes();
    for (Int i = 0; i < p.block_size && std::ssize(w) < p.k; ++i) {
      const double weight = (code_at(*inputs[kCodesInput], first, i, p.bits) - zero) * scale;
      w.push_back(std::isfinite(weight) ? weight : std::nan(""));
    }
  }
  return w;
}

std::vector<double> reals(const Array& array, Int first, Int count) {
  std::vector<double> values;
  for (Int i = 0; i < count; ++i) values.push_back(array.real(first + i));
  return values;
}

double bias(const QuantizedMatmul& p, Arrays inputs, Int column) {
  return p.bias ? inputs[*p.bias]->real(column) : 0;
}

}  // namespace

double code_at(const Array& bytes, Int first, Int index, Int bits) {
  const auto byte = std::to_integer<Int>(bytes.bytes()[std::size_t(first + index * bits / 8)]);
  return static_cast<double>((byte >> (index * bits % 8)) % (Int{1} << bits));
}

void reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const QuantizedMatmul p = describe(call);
  const std::vector<double> a = reals(*inputs[0], 0, p.m * p.k);
  parallel_for(p.n, (p.m + 10) * p.k, [&](Int begin, Int end) {
    for (Int column = begin; column < end; ++column) {
      const std::vector<double> w = weights(p, inputs, column);
      for (Int row = 0; row < p.m; ++row) {
        outputs[0].set_real(
            row * p.n + column,
            std::inner_product(w.begin(), w.end(), a.begin() + row * p.k, bias(p, inputs, column)));
      }
    }
  });
}

double reference_at(const Call& call, Arrays inputs, Int index) {
  const QuantizedMatmul p = describe(call);
  const std::vector<double> a = reals(*inputs[0], index / p.n * p.k, p.k);
  const std::vector<double> w = weights(p, inputs, index % p.n);
  return std::inner_product(w.begin(), w.end(), a.begin(), bias(p, inputs, index % p.n));
}

// As for any matmul, K roundings that mostly cancel. For many rows, each weight is also rounded
// to A's dtype first.
Tolerance rounding(const Call& call, Arrays inputs) {
  const QuantizedMatmul p = describe(call);
  const auto k = static_cast<double>(p.k);
  const double term = root_mean_square(*inputs[0]) * root_mean_square(*inputs[kScalesInput]) *
                      static_cast<double>(Int{1} << (p.bits - 1));
  const double of_weights = inputs[0]->dtype() == DType::float16 ? 0x1p-9 * std::sqrt(k + 64) : 0;
  return {.absolute = term * (0x1p-20 * (k + 64) + of_weights), .relative = 0x1p-21 * std::sqrt(k)};
}

}  // namespace wgk::quantized
