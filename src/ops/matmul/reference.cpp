#include <algorithm>
#include <array>
#include <cmath>

#include "core/magnitudes.h"
#include "core/parallel.h"
#include "ops/elementwise/fusion.h"
#include "ops/matmul/matmul.h"

namespace wgk::matmul {
namespace {

/// The result is computed in blocks, so that the part of B in use stays in cache.
constexpr Int kBlockRows = 64;
constexpr Int kBlockColumns = 256;

struct Block {
  Int matrix;
  Int row;
  Int rows;
  Int column;
  Int columns;
};

double element(const Array& array, const Factor& factor, Int base, Int side, Int k) {
  return array.real(base + (factor.along_k ? side * factor.stride + k : k * factor.stride + side));
}

std::vector<double> block_sums(const Matmul& p, Arrays inputs, const Block& block) {
  const Int a_base = offset_at(block.matrix, p.batch, p.a.batch_strides);
  const Int b_base = offset_at(block.matrix, p.batch, p.b.batch_strides);
  const auto columns = static_cast<std::size_t>(block.columns);
  std::vector<double> sums(static_cast<std::size_t>(block.rows) * columns);
  // Four steps of K at a time, so that each sum is loaded and stored a quarter as often.
  std::vector<double> b(4 * columns);
  for (Int k = 0; k < p.k; k += 4) {
    const auto steps = static_cast<std::size_t>(std::min<Int>(4, p.k - k));
    for (std::size_t j = 0; j < columns; ++j) {
      for (std::size_t s = 0; s < 4; ++s) {
        b[s * columns + j] =
            s < steps ? element(*inputs[1], p.b, b_base, block.column + Int(j), k + Int(s)) : 0;
      }
    }
    for (Int i = 0; i < block.rows; ++i) {
      std::array<double, 4> a{};
      for (std::size_t s = 0; s < steps; ++s) {
        a.at(s) = element(*inputs[0], p.a, a_base, block.row + i, k + Int(s));
      }
      const std::span row = std::span(sums).subspan(static_cast<std::size_t>(i) * columns, columns);
      for (std::size_t j = 0; j < columns; ++j) {
        row[j] += a[0] * b[j] + a[1] * b[columns + j] + a[2] * b[2 * columns + j] +
                  a[3] * b[3 * columns + j];
      }
    }
  }
  return sums;
}

double finished(const Matmul& p, Arrays inputs, double sum, Int matrix, Int row, Int column) {
  double value = p.alpha * sum;
  if (p.bias) {
    const Walk& batch = p.bias_batch;
    const Int start = batch.sizes.empty() ? 0 : offset_at(matrix, batch.sizes, batch.strides[0]);
    value += p.beta * inputs[2]->real(start + row * p.bias->row + column * p.bias->column);
  }
  return p.activation.empty() ? value : elementwise::activate(p.activation, value);
}

void compute_block(const Matmul& p, Arrays inputs, const Block& block, Array& y) {
  const std::vector<double> sums = block_sums(p, inputs, block);
  auto sum = sums.begin();
  for (Int i = block.row; i < block.row + block.rows; ++i) {
    for (Int j = block.column; j < block.column + block.columns; ++j) {
      y.set_real((block.matrix * p.m + i) * p.n + j,
                 finished(p, inputs, *sum++, block.matrix, i, j));
    }
  }
}

/// Of the finite elements.
}  // namespace

void reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const Matmul p = describe(call);
  const Int down = ceil_div(p.m, kBlockRows);
  const Int across = ceil_div(p.n, kBlockColumns);
  const Int cost = std::min(p.m, kBlockRows) * std::min(p.n, kBlockColumns) * (p.k + 1);
  parallel_for(count(p.batch) * down * across, cost, [&](Int begin, Int end) {
    for (Int index = begin; index < end; ++index) {
      const Int row = index / across % down * kBlockRows;
      const Int column = index % across * kBlockColumns;
      compute_block(p, inputs,
                    {.matrix = index / across / down,
                     .row = row,
                     .rows = std::min(kBlockRows, p.m - row),
                     .column = column,
                     .columns = std::min(kBlockColumns, p.n - column)},
                    outputs[0]);
    }
  });
}

double reference_at(const Call& call, Arrays inputs, Int index) {
  const Matmul p = describe(call);
  const Block one{.matrix = index / p.n / p.m,
                  .row = index / p.n % p.m,
                  .rows = 1,
                  .column = index % p.n,
                  .columns = 1};
  return finished(p, inputs, block_sums(p, inputs, one)[0], one.matrix, one.row, one.column);
}

// K roundings that mostly cancel: of partial sums that wander like a random walk (absolute), or
// that grow towards the result (relative).
Tolerance rounding(const Call& call, Arrays inputs) {
  const Matmul p = describe(call);
  const auto k = static_cast<double>(p.k);
  const double terms =
      std::fabs(p.alpha) * (k + 64) * root_mean_square(*inputs[0]) * root_mean_square(*inputs[1]);
  const Tolerance sums{.absolute = 0x1p-20 * terms, .relative = 0x1p-21 * std::sqrt(k)};
  return elementwise::after_activation(p.activation, sums);
}

}  // namespace wgk::matmul
