#include "ops/experts/experts.h"
#include "ops/named_choice.h"
#include "ops/named_inputs.h"
#include "ops/quantized/quantized.h"

namespace wgk::experts {
namespace {

/// Kernels number the weights with 32 bits.
constexpr Int kMostWeights = (Int{1} << 32) - 1;

/// `layer` has its inputs, its bits and K. The rest comes from its weights, and all is checked.
Layer checked(const Call& call, Layer layer) {
  const std::string_view name = input_name(call, layer.weights);
  const Shape& shape = call.inputs[layer.weights].shape;
  if (shape.size() != 3 || shape[0] == 0) {
    refuse("{} has shape {}; expected three axes, and an expert on the first", name, shape);
  }
  layer.experts = shape[0];
  layer.n = shape[1];
  const DType dtype = call.inputs[0].dtype;
  if (layer.scales) {
    layer.block_size = call.integer("block_size");
    quantized::check_blocks(layer.bits, layer.block_size == 0 ? 16 : layer.block_size);
    if (layer.k * layer.bits % 8 != 0 ||
        (layer.block_size > 0 && layer.k % layer.block_size != 0)) {
      refuse(
          "a row of {} has {} weights of {} bits, and block_size is {}; expected whole bytes and "
          "blocks",
          name, layer.k, layer.bits, layer.block_size);
    }
    const bool is_float32 = call.inputs[*layer.scales].dtype == DType::float32;
    expect_type(call, input_name(call, *layer.scales),
                {is_float32 ? DType::float32 : dtype, layer.scales_shape()});
  }
  expect_type(call, name, {layer.scales ? DType::uint8 : dtype, layer.weights_shape()});
  if (layer.experts * layer.n * layer.k > kMostWeights) {
    fail(ErrorKind::unsupported, "{} holds {} weights; expected at most {}", name,
         layer.experts * layer.n * layer.k, kMostWeights);
  }
  if (layer.zero_points) {
    expect_type(call, input_name(call, *layer.zero_points),
                {DType::uint8, layer.zero_points_shape()});
  }
  if (layer.bias)
    expect_type(call, input_name(call, *layer.bias), {dtype, {layer.experts, layer.n}});
  return layer;
}

Layer layer_named(const Call& call, std::string_view name, Int k) {
  const auto input = [&](std::string_view part) {
    return call.input_named(text("{}_{}", name, part));
  };
  Layer layer{.weights = input("experts_weights").value_or(0),
              .scales = input("scales"),
              .zero_points = input("zero_points"),
              .bias = input("experts_bias"),
              .k = k};
  if (call.has("expert_weight_bits")) {
    given_together(call, text("{}_experts_weights", name), text("{}_scales", name));
    const std::string own = text("{}_expert_weight_bits", name);
    layer.bits = call.integer(call.has(own) ? own : "expert_weight_bits");
  }
  return checked(call, layer);
}

void refuse_what_is_missing(const Call& call) {
  if (call.flag("use_sparse_mixer"))
    fail(ErrorKind::unsupported, "use_sparse_mixer is 1; expected 0");
  if (!call.has("quant_type")) return;
  if (call.string("quant_type") != "int") {
    fail(ErrorKind::unsupported, R"(quant_type is "{}"; expected "int")",
         call.string("quant_type"));
  }
  if (const Int layout = call.integer("weights_prepacked"); layout != -1 && layout != 0) {
    fail(ErrorKind::unsupported, "weights_prepacked is {}, a layout for CUDA; expected 0 or -1",
         layout);
  }
}

Gate gate_of(const Call& call, Activation activation) {
  const bool has_fc3 = call.input_named("fc3_experts_weights").has_value();
  for (std::size_t i = 0; i < call.inputs.size() && !has_fc3; ++i) {
    if (!input_name(call, i).starts_with("fc3")) continue;
    refuse("{} is given without fc3_experts_weights; expected both or neither",
           input_name(call, i));
  }
  if (activation < Activation::swiglu) return has_fc3 ? Gate::fc3 : Gate::none;
  const Int fusion = call.integer("swiglu_fusion");
  if (fusion == 0 && has_fc3) return Gate::fc3;
  if ((fusion != 1 && fusion != 2) || has_fc3) {
    refuse("swiglu_fusion is {}; expected 0 with fc3_experts_weights, and 1 or 2 without", fusion);
  }
  return fusion == 1 ? Gate::interleaved : Gate::concatenated;
}

}  // namespace

Mixture describe(const Call& call) {
  refuse_what_is_missing(call);
  const auto& [dtype, x] = call.inputs[0];
  if (x.size() != 2 && x.size() != 3) refuse("input has shape {}; expected two axes or three", x);
  Mixture p{.tokens = x.size() == 2 ? x[0] : x[0] * x[1],
            .chosen = call.integer("k"),
            .fc1 = layer_named(call, "fc1", x.back()),
            .activation = named_choice<Activation>(
                call, "activation_type",
                {"relu", "gelu", "silu", "identity", "relu2", "swiglu", "geglu"}),
            .router_weights = call.input_named("router_weights")};
  p.gate = gate_of(call, p.activation);
  p.normalizes = call.flag("normalize_routing_weights") || (p.fc1.scales && !p.router_weights);
  const Int experts = p.fc1.experts;
  const Int halves = p.gate >= Gate::interleaved ? 2 : 1;
  if (p.fc1.n % halves != 0)
    refuse("an expert of fc1 has {} rows; expected a gate for each linear one", p.fc1.n);
  const auto matching = [&](std::string_view name, Int n, Int k) {
    const Layer layer = layer_named(call, name, k);
    if (layer.experts == experts && layer.n == n) return layer;
    refuse("{} has {} experts of {} rows; expected {} of {}", name, layer.experts, layer.n, experts,
           n);
  };
  p.fc2 = matching("fc2", x.back(), p.fc1.n / halves);
  if (p.gate == Gate::fc3) p.fc3 = matching("fc3", p.fc1.n, x.back());

  for (const std::string_view name : {"router_probs", "router_weights"}) {
    expect_type(call, name, {dtype, {p.tokens, experts}});
  }
  if (experts > kMostExperts) {
    fail(ErrorKind::unsupported, "there are {} experts; expected at most {}", experts,
         kMostExperts);
  }
  if (p.chosen < 1 || p.chosen > experts)
    refuse("k is {}; expected 1 to the {} experts", p.chosen, experts);
  if (call.has("swiglu_limit") && call.real("swiglu_limit") < 0) {
    refuse("swiglu_limit is {}; expected 0 or more", call.real("swiglu_limit"));
  }
  return p;
}

Layer describe_layer(const Call& call) {
  const Shape& x = call.inputs[0].shape;
  const auto& [dtype, chosen] = call.inputs[1];
  if (x.size() != 3 || x[2] == 0 || dtype != DType::uint32 || chosen.size() != 2 ||
      chosen[0] != x[0]) {
    refuse("X is {} and experts is {} {}; expected [G, M, K] with K above 0, and uint32 [G, J]", x,
           dtype, chosen);
  }
  if (call.input_named("zero_points")) given_together(call, "zero_points", "scales");
  const std::optional<std::size_t> scales = call.input_named("scales");
  return checked(call, {.weights = 2,
                        .scales = scales,
                        .zero_points = call.input_named("zero_points"),
                        .k = x[2],
                        .bits = scales ? call.integer("bits") : 0});
}

}  // namespace wgk::experts
