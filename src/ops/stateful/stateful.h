#pragma once

// Layers that carry a state from one part of a sequence to the next.

#include <algorithm>
#include <optional>
#include <string_view>
#include <utility>

#include "core/planner.h"

namespace wgk::stateful {

/// The sequences of a call, whose tokens lie one after another.
struct Sequences {
  Int count = 0;
  /// Of all together.
  Int tokens = 0;
  /// The input with each one's first token, and then `tokens`. Without it they have one length.
  std::string_view offsets;
  /// The input with the state before the first token.
  std::string_view past = "past_state";
  /// How many of the last tokens' states are kept, along a first axis of the state. 0: no such
  /// axis.
  Int window = 0;

  [[nodiscard]] Int length() const { return count == 0 ? 0 : tokens / count; }
  [[nodiscard]] Int slots() const { return std::max<Int>(window, 1); }
  /// For the reference: where one starts and ends. Refuses offsets that are out of order.
  [[nodiscard]] std::pair<Int, Int> range(const Call& call, Arrays inputs, Int sequence) const;
};

/// An integer attribute from 0 to 8, which is 0 where the operator lacks it.
Int small_count(const Call& call, std::string_view name);
/// The result and the state, and a third output if the call asks for it.
std::size_t output_count(const Call& call);
/// Refuses offsets of another type than int32 [count + 1], and gives that count.
Int count_offsets(const Call& call, std::string_view name);
/// Gives sequences.wgsl what it needs.
void set_sequences(Dispatch& dispatch, const Planner& planner, const Sequences& sequences);
/// Has the device report offsets that are out of order.
void add_offset_check(Planner& planner, const Sequences& sequences);
/// The plan for a call without tokens: the state stays as it is.
void keep_state(Planner& planner, const Sequences& sequences);
void fill_zeros(Planner& planner, std::size_t output);

/// LinearAttention or GatedDeltaNet. A state head has a matrix of `key_width` by `value_width`.
struct Recurrence {
  enum class Gate : std::uint8_t { none, softplus, sigmoid };
  Sequences sequences;
  Int query_heads = 1;
  Int key_heads = 1;
  Int state_heads = 1;
  Int key_width = 1;
  Int value_width = 1;
  /// A token's key and value follow its query in one input.
  bool packed = false;
  bool value_major = false;
  /// For each state head: 0 without a decay, 1, or `key_width`.
  Int decays = 0;
  /// For each token: 0 without the delta rule, 1, or `state_heads`.
  Int betas = 0;
  Gate gate = Gate::none;
  bool sigmoid_beta = false;
  /// Where queries and keys are normalised, what is added to their squared lengths.
  std::optional<double> epsilon;
  double scale = 1;

  /// Where an input's tokens lie.
  struct Source {
    std::size_t input = 0;
    Int first = 0;
    Int pitch = 0;
  };
  /// 0 for the query, 1 for the key and 2 for the value.
  [[nodiscard]] Source source(std::size_t which) const;
  [[nodiscard]] Int heads() const { return std::max(query_heads, state_heads); }
  /// Of one slot of the window, for one sequence.
  [[nodiscard]] Int state_size() const { return state_heads * key_width * value_width; }
};

/// These refuse what the contract does not allow.
Recurrence describe_recurrence(const Call& call);
std::vector<TensorType> infer_recurrence(const Call& call);
void plan_recurrence(Planner& planner);
void recurrence_reference(const Call& call, Arrays inputs, std::span<Array> outputs);
Tolerance recurrence_rounding(const Call& call, Arrays inputs);
Sample sample_attention(const Op& op, Rng& rng);
Sample sample_delta_net(const Op& op, Rng& rng);

/// A causal depthwise convolution. A token is `lanes` values, so with the channels first, each
/// channel counts as a sequence.
struct Convolution {
  Sequences sequences;
  Int lanes = 1;
  Int channels = 1;
  Int taps = 1;
  Int dilation = 1;
  bool swish = false;
  /// The state is [sequence, lane, history] rather than [sequence, history, lane].
  bool history_last = false;
  /// The tokens of each sequence that the third output has room for.
  Int capacity = 0;
  Shape state_shape;

  [[nodiscard]] Int history() const { return (taps - 1) * dilation; }
};

Convolution describe_convolution(const Call& call);
std::vector<TensorType> infer_convolution(const Call& call);
void plan_convolution(Planner& planner);
void convolution_reference(const Call& call, Arrays inputs, std::span<Array> outputs);
Tolerance convolution_rounding(const Call& call, Arrays inputs);
Sample sample_convolution(const Op& op, Rng& rng);

Distribution distribution(const Call& call, std::size_t input);

}  // namespace wgk::stateful
