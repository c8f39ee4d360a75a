#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/magnitudes.h"
#include "ops/elementwise/fusion.h"
#include "ops/named_inputs.h"
#include "ops/stateful/stateful.h"

namespace wgk::stateful {
namespace {

using Values = std::vector<double>;

double dot(const Values& a, const Values& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

/// Takes each head of the output through each sequence, one token after another.
class Stepper {
 public:
  Stepper(const Call& call, Arrays inputs, std::span<Array> outputs)
      : call_(&call), inputs_(inputs), outputs_(outputs), r_(describe_recurrence(call)) {}

  /// Gives the size of the largest term that it met, which is what errors scale with.
  double run() {
    const Array* past = input(r_.sequences.past);
    if (r_.sequences.tokens == 0) {
      if (past != nullptr) outputs_[1] = *past;
      return 0;
    }
    for (Int i = 0; i < r_.sequences.count * r_.heads(); ++i) {
      run_head(i / r_.heads(), i % r_.heads());
    }
    return largest_;
  }

 private:
  [[nodiscard]] const Array* input(std::string_view name) const {
    return array_named(*call_, inputs_, name);
  }

  /// Of the query, the key or the value.
  [[nodiscard]] Values features(std::size_t which, Int token, Int head) const {
    const auto [index, first, pitch] = r_.source(which);
    const Int heads = which == 0 ? r_.query_heads : which == 1 ? r_.key_heads : r_.state_heads;
    const Int width = which == 2 ? r_.value_width : r_.key_width;
    const Int start = first + token * pitch + head * heads / r_.heads() * width;
    Values values;
    for (Int i = 0; i < width; ++i) values.push_back(inputs_[index]->real(start + i));
    const double norm = r_.epsilon && which < 2 ? std::sqrt(dot(values, values) + *r_.epsilon) : 1;
    for (double& value : values) value /= norm;
    return values;
  }

  [[nodiscard]] double decay(Int token, Int state, Int row) const {
    if (r_.decays == 0) return 1;
    const double given =
        input("decay")->real((token * r_.state_heads + state) * r_.decays + row % r_.decays);
    if (r_.gate == Recurrence::Gate::none) return std::exp(given);
    const Array& biases = *input("dt_bias");
    const Int each = biases.size() / r_.state_heads;
    const double x = given + biases.real(state * each + row % each);
    const double rate = std::exp(input("a_log")->real(state));
    return std::exp(r_.gate == Recurrence::Gate::sigmoid
                        ? call_->real("gate_lower_bound") * sigmoid(rate * x)
                        : -rate * (std::max(x, 0.0) + std::log1p(std::exp(-std::fabs(x)))));
  }

  void step(Int token, Int head, Int state) {
    const Values query = features(0, token, head);
    const Values key = features(1, token, head);
    const Values value = features(2, token, head);
    Values decays;
    for (Int row = 0; row < r_.key_width; ++row) decays.push_back(decay(token, state, row));
    double beta = r_.betas > 0 ? input("beta")->real(token * r_.betas + state % r_.betas) : 0;
    if (r_.betas > 0 && r_.sigmoid_beta) beta = sigmoid(beta);
    const double gain = std::max(std::fabs(r_.scale) * std::sqrt(dot(query, query)), 1.0) *
                        std::max(std::fabs(beta) * dot(key, key), 1.0);
    for (Int i = 0; i < r_.value_width; ++i) {
      Values& column = columns_[i];
      std::ranges::transform(column, decays, column.begin(), std::multiplies());
      const double before = dot(column, column);
      const double update = r_.betas > 0 ? beta * (value[i] - dot(key, column)) : value[i];
      for (Int row = 0; row < r_.key_width; ++row) column[row] += key[row] * update;
      outputs_[0].set_real((token * r_.heads() + head) * r_.value_width + i,
                           r_.scale * dot(query, column));
      largest_ = std::max(largest_, gain * std::sqrt(before + dot(column, column)));
    }
  }

  /// Calls `visit` with each value of the head's state, and its place in a tensor of states.
  void each_value(Int number, Int state, const std::function<void(double&, Int)>& visit) {
    const Int first = (number * r_.state_heads + state) * r_.key_width * r_.value_width;
    for (Int i = 0; i < r_.value_width; ++i) {
      for (Int row = 0; row < r_.key_width; ++row) {
        visit(columns_[i][row],
              first + (r_.value_major ? i * r_.key_width + row : row * r_.value_width + i));
      }
    }
  }

  void run_head(Int sequence, Int head) {
    const Sequences& all = r_.sequences;
    const auto [start, end] = all.range(*call_, inputs_, sequence);
    const Int state = head * r_.state_heads / r_.heads();
    const auto slot = [&](Int age) { return (all.slots() - 1 - age) * all.count + sequence; };
    const auto save = [&](Array& to, Int number) {
      each_value(number, state, [&](double& value, Int at) { to.set_real(at, value); });
    };
    columns_.assign(r_.value_width, Values(r_.key_width));
    if (const Array* past = input(all.past)) {
      each_value(slot(0), state, [&](double& value, Int at) { value = past->real(at); });
    }
    for (Int token = start; token < end; ++token) {
      step(token, head, state);
      if (end - token <= all.window) save(outputs_[1], slot(end - 1 - token));
      if (outputs_.size() == 3 && !r_.value_major) save(outputs_[2], token);
    }
    save(outputs_[1], slot(0));
  }

  const Call* call_;
  Arrays inputs_;
  std::span<Array> outputs_;
  Recurrence r_;
  std::vector<Values> columns_;
  double largest_ = 0;
};

void convolve_lane(const Call& call, const Convolution& c, Arrays inputs, std::span<Array> outputs,
                   Int sequence, Int lane) {
  const Sequences& all = c.sequences;
  const auto [start, end] = all.range(call, inputs, sequence);
  const Int history = c.history();
  const auto in_state = [&](Int age, Int i) {
    const Int state = (all.slots() - 1 - age) * all.count + sequence;
    return c.history_last ? (state * c.lanes + lane) * history + i
                          : (state * history + i) * c.lanes + lane;
  };
  const Array* past = array_named(call, inputs, all.past);
  Values line(static_cast<std::size_t>(history));
  for (Int i = 0; i < history && past != nullptr; ++i) line[i] = past->real(in_state(0, i));

  const Array* bias = array_named(call, inputs, "bias");
  const Array* counts = array_named(call, inputs, "capture_count");
  const Int captured = outputs.size() == 3 && counts != nullptr ? counts->integer(sequence) : 0;
  const Int channel = c.lanes == c.channels ? lane : sequence % c.channels;
  for (Int t = 0; t < end - start; ++t) {
    const Int at = (start + t) * c.lanes + lane;
    line.push_back(inputs[0]->real(at));
    double sum = bias != nullptr ? bias->real(channel) : 0;
    for (Int tap = 0; tap < c.taps; ++tap) {
      sum += inputs[1]->real(channel * c.taps + tap) * line[t + tap * c.dilation];
    }
    outputs[0].set_real(at, c.swish ? sum * sigmoid(sum) : sum);
    if (t < std::min(captured, c.capacity)) {
      outputs[2].set_real((sequence * c.capacity + t) * c.lanes + lane, line.back());
    }
  }
  for (Int age = 0; age < std::clamp<Int>(end - start, 1, all.slots()); ++age) {
    for (Int i = 0; i < history; ++i)
      outputs[1].set_real(in_state(age, i), line[end - start - age + i]);
  }
}

}  // namespace

void recurrence_reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  Stepper(call, inputs, outputs).run();
}

Tolerance recurrence_rounding(const Call& call, Arrays inputs) {
  if (call.yields_nothing()) return {};
  const Sequences all = describe_recurrence(call).sequences;
  const Int steps = call.input_named(all.offsets) ? all.tokens : all.length();
  std::vector<Array> outputs(call.outputs.begin(), call.outputs.end());
  return {.absolute =
              0x1p-23 * static_cast<double>(16 + steps) * Stepper(call, inputs, outputs).run()};
}

void convolution_reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const Convolution c = describe_convolution(call);
  if (c.sequences.tokens == 0) {
    if (const Array* past = array_named(call, inputs, c.sequences.past)) outputs[1] = *past;
    return;
  }
  for (Int i = 0; i < c.sequences.count * c.lanes; ++i) {
    convolve_lane(call, c, inputs, outputs, i / c.lanes, i % c.lanes);
  }
}

Tolerance convolution_rounding(const Call& call, Arrays inputs) {
  const Convolution c = describe_convolution(call);
  const auto largest = [&](std::string_view name) {
    const Array* array = array_named(call, inputs, name);
    return array != nullptr ? largest_finite(*array) : 0;
  };
  const double term = largest("weight") * std::max(largest("input"), largest(c.sequences.past));
  const Tolerance sum{.absolute = 0x1p-22 * static_cast<double>(c.taps) * (term + largest("bias"))};
  return elementwise::after_activation(c.swish ? "Silu" : "", sum);
}

}  // namespace wgk::stateful
