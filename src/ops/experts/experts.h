#pragma once

// A mixture of experts. A router chooses k experts for each token, and the result is the weighted
// sum of what they make of it:
//   fc2(activation(fc1(x)))   or, with a gate,   fc2(activation(fc1(x)) * fc3(x))
// fc3 may be stored among the rows of fc1. A slot is one of a token's k choices.

#include <optional>
#include <string_view>

#include "core/planner.h"

namespace wgk::experts {

/// Each thread of the router compares its expert with all others.
constexpr Int kMostExperts = 4096;

/// One linear layer of every expert: [experts, n, k], as floats or as codes. The indices are of
/// the call's inputs.
struct Layer {
  std::size_t weights = 0;
  std::optional<std::size_t> scales;
  std::optional<std::size_t> zero_points;
  std::optional<std::size_t> bias;
  Int experts = 0;
  Int n = 0;
  Int k = 0;
  /// 0 for floats.
  Int bits = 0;
  /// 0 where a whole row has one scale.
  Int block_size = 0;

  [[nodiscard]] Shape weights_shape() const { return {experts, n, bits == 0 ? k : k * bits / 8}; }
  [[nodiscard]] Shape scales_shape() const {
    return block_size == 0 ? Shape{experts, n} : Shape{experts, n, k / block_size};
  }
  /// That of the scales, with the last axis packed into bytes.
  [[nodiscard]] Shape zero_points_shape() const {
    Shape shape = scales_shape();
    shape.back() = ceil_div(shape.back() * bits, 8);
    return shape;
  }
};

enum class Activation : std::uint8_t { relu, gelu, silu, identity, relu2, swiglu, geglu };
/// Where the linear half of a gated layer is.
enum class Gate : std::uint8_t { none, fc3, interleaved, concatenated };

struct Mixture {
  Int tokens = 0;
  /// The experts for each token.
  Int chosen = 0;
  Layer fc1;
  Layer fc2;
  std::optional<Layer> fc3;
  Activation activation = Activation::relu;
  Gate gate = Gate::none;
  /// Of the experts' results, in the place of the softmax.
  std::optional<std::size_t> router_weights;
  /// Whether a token's weights are divided by their sum.
  bool normalizes = false;
};

/// The contract of MoE and QMoE.
Mixture describe(const Call& call);
/// The contract of ExpertMatMul, which multiplies X[i] by the layer of each of experts[i].
Layer describe_layer(const Call& call);

std::vector<Variant> mixture_variants();
std::vector<Variant> layer_variants();

void mixture_reference(const Call& call, Arrays inputs, std::span<Array> outputs);
void layer_reference(const Call& call, Arrays inputs, std::span<Array> outputs);
Tolerance mixture_rounding(const Call& call, Arrays inputs);
Tolerance layer_rounding(const Call& call, Arrays inputs);

Sample sample_mixture(const Op& op, Rng& rng);
Sample sample_layer(const Op& op, Rng& rng);
Distribution distribution(const Call& call, std::size_t input);

}  // namespace wgk::experts
