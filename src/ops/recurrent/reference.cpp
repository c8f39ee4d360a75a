#include <algorithm>
#include <cmath>

#include "core/text.h"
#include "ops/named_inputs.h"
#include "ops/recurrent/recurrent.h"

namespace wgk::recurrent {
namespace {

using Values = std::vector<double>;

double evaluate(const Function& function, double x) {
  const auto& [name, wgsl, parameters, alpha, beta] = function;
  if (name == "Sigmoid") return 1 / (1 + std::exp(-x));
  if (name == "Tanh") return std::tanh(x);
  if (name == "Relu") return x < 0 ? 0 : x;
  if (name == "Softsign") return x / (1 + std::fabs(x));
  if (name == "Softplus") return std::max(x, 0.0) + std::log1p(std::exp(-std::fabs(x)));
  if (name == "LeakyRelu") return x < 0 ? alpha * x : x;
  if (name == "ThresholdedRelu") return x > alpha ? x : 0;
  if (name == "Elu") return x < 0 ? alpha * std::expm1(x) : x;
  if (name == "Affine") return alpha * x + beta;
  if (name == "ScaledTanh") return alpha * std::tanh(beta * x);
  return std::clamp(alpha * x + beta, 0.0, 1.0);
}

/// Zeros for an input that is left out.
Values part_of(const Array* array, Int first, Int count) {
  Values values(static_cast<std::size_t>(count));
  for (Int i = 0; i < count && array != nullptr; ++i) values[i] = array->real(first + i);
  return values;
}

/// Rounds as DynamicQuantizeLinear and DequantizeLinear do together, and gives the scale.
double requantize(Values& values) {
  float low = 0;
  float high = 0;
  for (const double value : values) {
    low = std::min(low, static_cast<float>(value));
    high = std::max(high, static_cast<float>(value));
  }
  if (low == high) return 0;
  const float scale = (high - low) / 255;
  const double zero = std::nearbyint(-low / scale);
  for (double& value : values) {
    const double code = std::nearbyint(static_cast<float>(value) / scale);
    value = std::clamp(code, -zero, 255 - zero) * scale;
  }
  return scale;
}

/// One direction of a call.
class Direction {
 public:
  Direction(const Call& call, Arrays inputs, Int direction, double noise)
      : call_(&call),
        inputs_(inputs),
        layer_(describe(call)),
        direction_(direction),
        noise_(noise),
        w_(weights("W", layer_.features)),
        r_(weights("R", layer_.hidden)),
        bias_(part_of(input("B"), direction * 2 * rows(), 2 * rows())),
        peepholes_(part_of(input("P"), direction * 3 * layer_.hidden, 3 * layer_.hidden)) {}

  /// Runs one sequence of the batch.
  void run(const Values& x, Int item, std::span<Array> outputs) {
    const Int hidden = layer_.hidden;
    const Array* lengths = input("sequence_lens");
    const Int length = lengths != nullptr ? lengths->integer(item) : layer_.steps;
    if (length < 0 || length > layer_.steps) {
      refuse_position(call_->op->name, length, layer_.steps + 1);
    }
    const Int state = hidden * (layer_.batch_first ? item * layer_.directions + direction_
                                                   : direction_ * layer_.batch + item);
    h_ = part_of(length > 0 ? input("initial_h") : nullptr, state, hidden);
    c_ = part_of(length > 0 ? input("initial_c") : nullptr, state, hidden);
    const bool backwards = layer_.reverses && direction_ == layer_.directions - 1;
    for (Int step = 0; step < length; ++step) {
      const Int t = backwards ? length - 1 - step : step;
      const Int row = layer_.batch_first ? item * layer_.steps + t : t * layer_.batch + item;
      advance(product(w_, std::span(x).subspan(row * layer_.features, layer_.features), 0));
      const Int place = layer_.batch_first ? (row * layer_.directions + direction_) * hidden
                                           : t * layer_.directions * layer_.batch * hidden + state;
      for (Int j = 0; j < hidden; ++j) outputs[0].set_real(place + j, h_[j]);
    }
    for (std::size_t i = 1; i < outputs.size(); ++i) {
      for (Int j = 0; j < hidden; ++j) outputs[i].set_real(state + j, (i == 1 ? h_ : c_)[j]);
    }
  }

 private:
  [[nodiscard]] Int rows() const { return layer_.gates() * layer_.hidden; }
  [[nodiscard]] const Array* input(std::string_view name) const {
    return array_named(*call_, inputs_, name);
  }

  /// As [rows, columns].
  [[nodiscard]] Values weights(std::string_view name, Int columns) const {
    const Int size = rows() * columns;
    const Values stored = part_of(input(name), direction_ * size, size);
    if (!layer_.quantized) return stored;
    const Array& scales = *input(text("{}_scale", name));
    const Array& zeros = *input(text("{}_zero_point", name));
    Values values;
    for (Int i = 0; i < size; ++i) {
      const Int row = i / columns;
      const Int at = scales.shape().size() > 1 ? direction_ * rows() + row : direction_;
      values.push_back((stored[i % columns * rows() + row] - zeros.real(at)) * scales.real(at));
    }
    return values;
  }

  double next_sign() { return random_bits(0, draws_++) % 2 == 0 ? 1 : -1; }

  /// With the biases from `first_bias` on.
  Values product(const Values& matrix, std::span<const double> vector, Int first_bias) {
    Values sums(bias_.begin() + first_bias, bias_.begin() + first_bias + rows());
    const double* weight = matrix.data();
    for (double& sum : sums) {
      double squares = 1;
      for (const double value : vector) {
        const double term = *weight++ * value;
        sum += term;
        squares += term * term;
      }
      if (noise_ != 0) sum += noise_ * next_sign() * (std::sqrt(squares) + std::fabs(sum));
    }
    return sums;
  }

  Values recurrence(Values state) {
    const double scale = layer_.quantized ? requantize(state) : 0;
    // A value beside the edge of two codes may get either.
    if (noise_ != 0) state[draws_ % state.size()] += std::copysign(scale, noise_);
    return product(r_, state, rows());
  }

  [[nodiscard]] double activated(Int which, double x) const {
    return evaluate(layer_.activations[direction_ * function_count(layer_.cell) + which], x);
  }
  [[nodiscard]] double gate(Int which, double x) const {
    return activated(which, std::clamp(x, -layer_.clip, layer_.clip));
  }

  void advance(const Values& projected) {
    const Int n = layer_.hidden;
    const Values recurred = recurrence(h_);
    if (layer_.cell == Cell::gru) return advance_gru(projected, recurred);
    for (Int j = 0; j < n; ++j) {
      const auto sum = [&](Int g) { return projected[g * n + j] + recurred[g * n + j]; };
      if (layer_.cell == Cell::rnn) {
        h_[j] = gate(0, sum(0));
        continue;
      }
      const double admit = gate(0, sum(0) + peepholes_[j] * c_[j]);
      const double keep =
          call_->flag("input_forget") ? 1 - admit : gate(0, sum(2) + peepholes_[2 * n + j] * c_[j]);
      c_[j] = keep * c_[j] + admit * gate(1, sum(3));
      h_[j] = gate(0, sum(1) + peepholes_[n + j] * c_[j]) * activated(2, c_[j]);
    }
  }

  void advance_gru(const Values& projected, const Values& recurred) {
    const Int n = layer_.hidden;
    const auto opened = [&](Int i) { return gate(0, projected[i] + recurred[i]); };
    Values candidates = recurred;
    if (call_->flag("linear_before_reset")) {
      for (Int j = 0; j < n; ++j) candidates[2 * n + j] *= opened(n + j);
    } else {
      Values reset = h_;
      for (Int j = 0; j < n; ++j) reset[j] *= opened(n + j);
      candidates = recurrence(reset);
    }
    for (Int j = 0; j < n; ++j) {
      const double candidate = gate(1, projected[2 * n + j] + candidates[2 * n + j]);
      h_[j] = (1 - opened(j)) * candidate + opened(j) * h_[j];
    }
  }

  const Call* call_;
  Arrays inputs_;
  Layer layer_;
  Int direction_;
  double noise_;
  std::uint64_t draws_ = 0;
  Values w_;
  Values r_;
  Values bias_;
  Values peepholes_;
  Values h_;
  Values c_;
};

}  // namespace

void disturbed_reference(const Call& call, Arrays inputs, std::span<Array> outputs, double noise) {
  const Layer layer = describe(call);
  Values x = part_of(inputs[0], 0, inputs[0]->size());
  if (layer.quantized) requantize(x);
  for (Int d = 0; d < layer.directions; ++d) {
    Direction direction(call, inputs, d, noise);
    for (Int item = 0; item < layer.batch; ++item) direction.run(x, item, outputs);
  }
}

void reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  disturbed_reference(call, inputs, outputs, 0);
}

}  // namespace wgk::recurrent
