// Reads the call as the operators' specifications word it, and not through describe(), so that a
// wrong stride there shows.

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/dtype.h"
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

struct Axis {
  Int size;
  /// Elements between neighbours.
  Int step;
};

std::vector<Axis> axes_of(const Shape& shape) {
  std::vector<Axis> axes;
  Int step = 1;
  for (auto size = shape.rbegin(); size != shape.rend(); step *= *size++) {
    axes.insert(axes.begin(), {.size = *size, .step = step});
  }
  return axes;
}

/// Where position `index` of `shape` lies in a tensor with `axes`, which broadcasts to that shape.
Int broadcast_offset(Int index, const Shape& shape, const std::vector<Axis>& axes) {
  Int offset = 0;
  auto size = shape.rbegin();
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis, index /= *size++) {
    if (axis->size > 1) offset += index % *size * axis->step;
  }
  return offset;
}

/// A or B, after its transpositions.
struct Stack {
  std::vector<Axis> batch;
  Axis rows;
  Axis columns;
};

Stack stack_of(const Call& call, std::size_t input) {
  const auto asked = [&](std::string flag) {
    flag += input == 0 ? "A" : "B";
    return call.has(flag) && call.flag(flag);
  };
  std::vector<Axis> axes = axes_of(call.inputs[input].shape);
  if (axes.size() == 1) {
    axes.insert(input == 0 ? axes.begin() : axes.end(), {.size = 1, .step = 0});
    return {.rows = axes[0], .columns = axes[1]};
  }
  Stack stack{.columns = axes.back()};
  axes.pop_back();
  const auto rows = asked("transBatch") ? axes.begin() : axes.end() - 1;
  stack.rows = *rows;
  axes.erase(rows);
  stack.batch = std::move(axes);
  if (asked("trans")) std::swap(stack.rows, stack.columns);
  return stack;
}

/// Y = f(alpha * A * B + beta * C), element by element.
class Definition {
 public:
  Definition(const Call& call, Arrays inputs)
      : inputs_(inputs),
        result_(call.outputs[0].shape),
        batch_(result_),
        a_(stack_of(call, 0)),
        b_(stack_of(call, 1)),
        alpha_(call.has("alpha") ? call.real("alpha") : 1),
        beta_(call.has("beta") ? call.real("beta") : 1),
        c_(inputs.size() > 2 ? axes_of(call.inputs[2].shape) : std::vector<Axis>()),
        k_(call.op->name == "Gemm" && alpha_ == 0 ? 0 : a_.columns.size),
        activation_(call.has("activation") ? call.string("activation") : ""),
        constants_(elementwise::activation_constants(call)) {
    if (call.op->name == "GemmFastGelu") activation_ = "GeluTanh";
    batch_.resize(std::max(a_.batch.size(), b_.batch.size()));
  }

  [[nodiscard]] Int matrices() const { return count(batch_); }
  [[nodiscard]] Int m() const { return a_.rows.size; }
  [[nodiscard]] Int n() const { return b_.columns.size; }
  [[nodiscard]] Int k() const { return k_; }
  [[nodiscard]] double alpha() const { return alpha_; }
  [[nodiscard]] const std::string& activation() const { return activation_; }

  /// By rows.
  [[nodiscard]] std::vector<double> sums(const Block& block) const {
    const Int a_first = broadcast_offset(block.matrix, batch_, a_.batch) + block.row * a_.rows.step;
    const Int b_first =
        broadcast_offset(block.matrix, batch_, b_.batch) + block.column * b_.columns.step;
    const auto columns = static_cast<std::size_t>(block.columns);
    std::vector<double> all(static_cast<std::size_t>(block.rows) * columns);
    // Four values of K at a time, so that each sum is loaded and stored a quarter as often.
    std::vector<double> b(4 * columns);
    for (Int at = 0; at < k_; at += 4) {
      const auto steps = static_cast<std::size_t>(std::min<Int>(4, k_ - at));
      for (std::size_t j = 0; j < columns; ++j) {
        for (std::size_t s = 0; s < 4; ++s) {
          const Int index = b_first + (at + Int(s)) * b_.rows.step + Int(j) * b_.columns.step;
          b[s * columns + j] = s < steps ? inputs_[1]->real(index) : 0;
        }
      }
      for (Int i = 0; i < block.rows; ++i) {
        std::array<double, 4> a{};
        for (std::size_t s = 0; s < steps; ++s) {
          a.at(s) = inputs_[0]->real(a_first + i * a_.rows.step + (at + Int(s)) * a_.columns.step);
        }
        const std::span row =
            std::span(all).subspan(static_cast<std::size_t>(i) * columns, columns);
        for (std::size_t j = 0; j < columns; ++j) {
          row[j] += a[0] * b[j] + a[1] * b[columns + j] + a[2] * b[2 * columns + j] +
                    a[3] * b[3 * columns + j];
        }
      }
    }
    return all;
  }

  /// Of one element, wrapped to 64 bits.
  [[nodiscard]] Int integer_sum(Int matrix, Int row, Int column) const {
    const Int a_first = broadcast_offset(matrix, batch_, a_.batch) + row * a_.rows.step;
    const Int b_first = broadcast_offset(matrix, batch_, b_.batch) + column * b_.columns.step;
    std::uint64_t sum = 0;
    for (Int at = 0; at < k_; ++at) {
      sum += std::uint64_t(inputs_[0]->integer(a_first + at * a_.columns.step)) *
             std::uint64_t(inputs_[1]->integer(b_first + at * b_.rows.step));
    }
    return static_cast<Int>(sum);
  }

  /// Element `index` of the result, from its sum.
  [[nodiscard]] double finished(double sum, Int index) const {
    double value = alpha_ * sum;
    if (inputs_.size() > 2 && beta_ != 0) {
      value += beta_ * inputs_[2]->real(broadcast_offset(index, result_, c_));
    }
    return activation_.empty() ? value : elementwise::activate(activation_, value, constants_);
  }

 private:
  Arrays inputs_;
  Shape result_;
  Shape batch_;
  Stack a_;
  Stack b_;
  double alpha_;
  double beta_;
  std::vector<Axis> c_;
  /// 0 also where Gemm ignores A and B.
  Int k_;
  std::string activation_;
  elementwise::ActivationConstants constants_;
};

void compute_block(const Definition& y, const Block& block, Array& result) {
  const bool floats = is_float(result.dtype());
  const std::vector<double> sums = floats ? y.sums(block) : std::vector<double>();
  auto sum = sums.begin();
  for (Int i = block.row; i < block.row + block.rows; ++i) {
    for (Int j = block.column; j < block.column + block.columns; ++j) {
      const Int index = (block.matrix * y.m() + i) * y.n() + j;
      if (floats) {
        result.set_real(index, y.finished(*sum++, index));
      } else {
        result.set_integer(index, y.integer_sum(block.matrix, i, j));
      }
    }
  }
}

}  // namespace

void reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const Definition y(call, inputs);
  const Int down = ceil_div(y.m(), kBlockRows);
  const Int across = ceil_div(y.n(), kBlockColumns);
  const Int cost = std::min(y.m(), kBlockRows) * std::min(y.n(), kBlockColumns) * (y.k() + 1);
  parallel_for(y.matrices() * down * across, cost, [&](Int begin, Int end) {
    for (Int index = begin; index < end; ++index) {
      const Int row = index / across % down * kBlockRows;
      const Int column = index % across * kBlockColumns;
      compute_block(y,
                    {.matrix = index / across / down,
                     .row = row,
                     .rows = std::min(kBlockRows, y.m() - row),
                     .column = column,
                     .columns = std::min(kBlockColumns, y.n() - column)},
                    outputs[0]);
    }
  });
}

double reference_at(const Call& call, Arrays inputs, Int index) {
  const Definition y(call, inputs);
  const Block one{.matrix = index / y.n() / y.m(),
                  .row = index / y.n() % y.m(),
                  .rows = 1,
                  .column = index % y.n(),
                  .columns = 1};
  return y.finished(y.sums(one)[0], index);
}

// K roundings that mostly cancel: of partial sums that wander like a random walk (absolute), or
// that grow towards the result (relative).
Tolerance rounding(const Call& call, Arrays inputs) {
  const Definition y(call, inputs);
  const auto k = static_cast<double>(y.k());
  const double terms =
      std::fabs(y.alpha()) * (k + 64) * root_mean_square(*inputs[0]) * root_mean_square(*inputs[1]);
  const Tolerance sums{.absolute = 0x1p-20 * terms, .relative = 0x1p-21 * std::sqrt(k)};
  return elementwise::after_activation(y.activation(), sums);
}

}  // namespace wgk::matmul
