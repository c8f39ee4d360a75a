#pragma once

// RNN, GRU and LSTM: one product of every step's input with W, and then the steps in order.

#include <string_view>
#include <vector>

#include "core/planner.h"

namespace wgk::recurrent {

/// One of the functions that the attribute `activations` may name.
struct Function {
  std::string_view name;
  /// Of `x`, `alpha` and `beta`.
  std::string_view wgsl;
  /// 1 if it takes an alpha, and 2 if also a beta.
  int parameters = 0;
  double alpha = 0;
  double beta = 0;
};
const std::vector<Function>& functions();

/// Each is its number of gates.
enum class Cell : std::uint8_t { rnn = 1, gru = 3, lstm = 4 };
Cell cell_of(const Op& op);
/// How many of f, g and h it has.
Int function_count(Cell cell);

/// A call's sizes and options.
struct Layer {
  Cell cell = Cell::rnn;
  Int steps = 0;
  Int batch = 0;
  Int features = 0;
  Int hidden = 0;
  Int directions = 1;
  /// Whether the last direction runs backwards.
  bool reverses = false;
  bool batch_first = false;
  /// DynamicQuantizeLSTM, whose W and R are transposed codes.
  bool quantized = false;
  /// For each direction f, g and h, as far as the cell has them, with the call's alpha and beta.
  std::vector<Function> activations;
  double clip = 0;

  [[nodiscard]] Int gates() const { return static_cast<Int>(cell); }
  /// Of Y_h, and of the other states.
  [[nodiscard]] Shape state_shape() const;
};

/// Refuses what the contract does not allow.
Layer describe(const Call& call);

void reference(const Call& call, Arrays inputs, std::span<Array> outputs);
/// The reference with each gate's sum moved by `noise` times the size of its terms.
void disturbed_reference(const Call& call, Arrays inputs, std::span<Array> outputs, double noise);

std::vector<Variant> variants();

Sample sample(const Op& op, Rng& rng);
Distribution distribution(const Call& call, std::size_t input);
Tolerance rounding(const Call& call, Arrays inputs);

}  // namespace wgk::recurrent
