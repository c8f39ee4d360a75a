#include <cmath>
#include <map>

#include "core/rng.h"
#include "ops/experts/experts.h"
#include "ops/named_inputs.h"
#include "ops/quantized/quantized.h"

namespace wgk::experts {
namespace {

Layer sample_format(Rng& rng, bool quantized) {
  if (!quantized) return {};
  return {.bits = rng.pick<Int>({4, 4, 4, 8, 2}), .block_size = rng.pick<Int>({0, 16, 0, 32})};
}

Int sample_width(Rng& rng, const Layer& layer) {
  const Int unit = std::max<Int>(layer.block_size, layer.bits == 0 ? 1 : 8 / layer.bits);
  return round_up(std::max<Int>(rng.size(100), 1), rng.one_in(2) ? unit : std::max<Int>(unit, 16));
}

}  // namespace

Sample sample_mixture(const Op& op, Rng& rng) {
  const DType dtype = rng.pick(op.dtypes);
  const bool quantized = op.name == "QMoE";
  Layer layer = sample_format(rng, quantized);
  layer.experts = rng.between(1, 6);
  const Int hidden = sample_width(rng, layer);
  const Int inner = sample_width(rng, layer);
  Shape x = rng.shape(rng.between(1, 2), rng.one_in(3) ? 80 : 4);
  const Shape router{count(x), layer.experts};
  x.push_back(hidden);

  const bool gated = !rng.one_in(2);
  const Int fusion = gated ? rng.pick<Int>({1, 1, 1, 2, 0}) : 0;
  Sample call{.attributes = {{"k", rng.between(1, layer.experts)},
                             {"normalize_routing_weights", rng.between(0, 1)},
                             {"swiglu_fusion", fusion}}};
  call.attributes["activation_type"] =
      gated ? rng.pick<std::string>({"swiglu", "swiglu", "swiglu", "geglu"})
            : rng.pick<std::string>({"relu", "gelu", "silu", "identity", "relu2"});
  if (gated && rng.one_in(2)) {
    call.attributes.insert({{"activation_alpha", 1.75},
                            {"activation_beta", 1.0},
                            {"swiglu_limit", 0.5},
                            {"swiglu_limit_after_activation", Int{rng.one_in(4)}}});
  }
  if (quantized)
    call.attributes.insert({{"expert_weight_bits", layer.bits}, {"block_size", layer.block_size}});

  std::map<std::string, TensorType, std::less<>> types{{"input", {dtype, x}},
                                                       {"router_probs", {dtype, router}}};
  const bool zero_points = rng.one_in(3);
  const auto add_layer = [&](std::string_view name, Int n, Int k) {
    layer.n = n;
    layer.k = k;
    types[text("{}_experts_weights", name)] = {quantized ? DType::uint8 : dtype,
                                               layer.weights_shape()};
    types[text("{}_scales", name)] = {dtype, layer.scales_shape()};
    if (zero_points)
      types[text("{}_zero_points", name)] = {DType::uint8, layer.zero_points_shape()};
    if (rng.one_in(3)) types[text("{}_experts_bias", name)] = {dtype, {layer.experts, n}};
  };
  add_layer("fc1", fusion == 0 ? inner : 2 * inner, hidden);
  add_layer("fc2", hidden, inner);
  if (gated ? fusion == 0 : rng.one_in(5)) add_layer("fc3", inner, hidden);
  if (rng.one_in(4)) types["router_weights"] = {dtype, router};
  for (const InputSpec& input : op.inputs) {
    const auto found = types.find(input.name);
    add_input(call, found != types.end(), found != types.end() ? found->second : TensorType{});
  }
  return call;
}

Sample sample_layer(const Op& op, Rng& rng) {
  const DType dtype = rng.pick(op.dtypes);
  const bool quantized = !rng.one_in(3);
  Layer layer = sample_format(rng, quantized);
  layer.experts = rng.between(1, 4);
  layer.n = rng.size(100);
  layer.k = sample_width(rng, layer) * rng.pick<Int>({1, 1, 5});
  const Int chunks = rng.between(1, 3);
  Sample call{.attributes = {{"bits", layer.bits}, {"block_size", layer.block_size}},
              .inputs = {{dtype, {chunks, rng.size(40), layer.k}},
                         {DType::uint32, {chunks, rng.between(1, 2)}},
                         {quantized ? DType::uint8 : dtype, layer.weights_shape()}}};
  add_input(call, quantized, {dtype, layer.scales_shape()});
  add_input(call, quantized && rng.one_in(2), {DType::uint8, layer.zero_points_shape()});
  return call;
}

Distribution distribution(const Call& call, std::size_t input) {
  using enum Distribution::Kind;
  const std::string_view name = input_name(call, input);
  const TensorType& type = call.inputs[input];
  if (name == "experts") return {.kind = positions, .size = call.inputs[2].shape[0]};
  if (type.dtype == DType::uint8) return {};
  if (name == "router_weights")
    return {.finite = true, .element = [](Int, double draw) { return draw + 0.1; }};
  if (!name.ends_with("scales") && !name.ends_with("weights"))
    return {.kind = numbers, .finite = true};
  // As in a trained layer, whose results are about as large as its inputs.
  const bool codes = name.ends_with("scales");
  const double width =
      codes ? static_cast<double>(call.integer(call.has("bits") ? "bits" : "expert_weight_bits"))
            : 1;
  const double size =
      4 / std::sqrt(static_cast<double>(call.inputs[0].shape.back() + 1)) / std::exp2(width - 1);
  return {.finite = true,
          .element = [=](Int, double draw) { return size * (codes ? draw + 0.1 : 2 * draw - 1); }};
}

}  // namespace wgk::experts
