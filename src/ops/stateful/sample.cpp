#include <cmath>

#include "core/rng.h"
#include "ops/named_inputs.h"
#include "ops/stateful/stateful.h"

namespace wgk::stateful {
namespace {

/// Whether the rule is gated, and whether it is a delta rule.
std::pair<bool, bool> sample_rule(Rng& rng, Sample& call) {
  const bool gated = !rng.one_in(4);
  const bool delta = !rng.one_in(4);
  call.attributes["update_rule"] = gated   ? (delta ? "gated_delta" : "gated")
                                   : delta ? "delta"
                                           : "linear";
  if (rng.one_in(4)) call.attributes["scale"] = 0.25;
  return {gated, delta};
}

Int sample_key_width(Rng& rng) {
  return rng.one_in(4) ? rng.pick<Int>({16, 32}) : 1 + rng.size(40);
}

/// With a slot for each token of a window, if the call has one.
Shape windowed(const Op& op, Rng& rng, Sample& call, Shape state) {
  if (op.attribute("state_window") == nullptr || !rng.one_in(4)) return state;
  state.insert(state.begin(), rng.between(1, 4));
  call.attributes["state_window"] = state[0];
  return state;
}

}  // namespace

Sample sample_attention(const Op& op, Rng& rng) {
  const bool microsoft = op.domain == kMicrosoft;
  const DType dtype = rng.pick(op.dtypes);
  const Int batch = rng.between(1, 3);
  const Int tokens = rng.size(9);
  const Int keys = rng.between(1, 3);
  const bool more_states = rng.one_in(3);
  const Int states = more_states ? 2 * keys : keys;
  const Int queries = more_states ? keys : keys * rng.between(1, 2);
  const Int key_width = sample_key_width(rng);
  const Int value_width = 1 + rng.size(40);
  Sample call{
      .attributes = {{"q_num_heads", queries}, {"kv_num_heads", microsoft ? states : keys}}};
  if (more_states && !microsoft) call.attributes["v_num_heads"] = states;
  if (!microsoft && rng.one_in(4)) call.attributes[std::string(kOutputCount)] = Int{3};
  const auto [gated, delta] = sample_rule(rng, call);
  const auto features = [&](Int size) { return TensorType{dtype, {batch, tokens, size}}; };
  call.inputs = {features(queries * key_width), features(keys * key_width),
                 features(states * value_width)};
  const Shape state = windowed(op, rng, call, {batch, states, key_width, value_width});
  const DType held = rng.one_in(3) ? DType::float32 : dtype;
  add_input(call, !rng.one_in(3), {held, state});
  const Int decays = rng.one_in(3) ? states * key_width : states;
  add_input(call, gated, features(decays));
  add_input(call, delta, features(rng.one_in(4) ? 1 : states));
  return call;
}

Sample sample_delta_net(const Op& op, Rng& rng) {
  const DType dtype = rng.pick(op.dtypes);
  const Int batch = rng.between(1, 3);
  const Int length = rng.size(7);
  const bool ragged = rng.one_in(3);
  const bool packed = rng.one_in(4);
  const Shape tokens = ragged || rng.one_in(3) ? Shape{batch * length} : Shape{batch, length};
  const Int keys = rng.between(1, 2);
  const Int states = keys * rng.between(1, 2);
  const Int key_width = sample_key_width(rng);
  const Int value_width = 1 + rng.size(40);
  Sample call{.attributes = {{"qk_l2_norm", Int{!rng.one_in(4)}}}};
  const auto [gated, delta] = sample_rule(rng, call);
  const bool activates = gated && rng.one_in(2);
  if (activates) call.attributes["gate_activation"] = rng.one_in(3) ? "sigmoid" : "softplus";
  if (delta && rng.one_in(3)) call.attributes["beta_activation"] = "sigmoid";
  const auto each_token = [&](DType held, Shape shape) {
    shape.insert(shape.begin(), tokens.begin(), tokens.end());
    return TensorType{held, shape};
  };
  const Shape all{2 * keys * key_width + states * value_width};
  const Shape decays = rng.one_in(3) ? Shape{states, key_width} : Shape{states};
  const DType gates = rng.one_in(3) ? dtype : DType::float32;
  add_input(call, true, each_token(dtype, packed ? all : Shape{keys, key_width}));
  add_input(call, !packed, each_token(dtype, {keys, key_width}));
  add_input(call, !packed, each_token(dtype, {states, value_width}));
  add_input(call, ragged, {DType::int32, {batch + 1}});
  add_input(call, gated, each_token(gates, decays));
  add_input(call, delta, each_token(gates, {states}));
  add_input(call, packed || (tokens.size() == 1 && !ragged) || !rng.one_in(3),
            {DType::float32, {batch, states, value_width, key_width}});
  add_input(call, activates, {DType::float32, {states}});
  add_input(call, activates, {DType::float32, rng.one_in(2) ? decays : Shape{states}});
  return call;
}

Sample sample_convolution(const Op& op, Rng& rng) {
  const DType dtype = rng.pick(op.dtypes);
  const Int batch = rng.between(1, 3);
  const Int channels = rng.size(70);
  const Int length = rng.size(40);
  const Int taps = rng.between(1, 5);
  const Int dilation = rng.one_in(4) ? rng.between(2, 3) : 1;
  const Int history = (taps - 1) * dilation;
  Sample call{
      .attributes = {{"activation", rng.one_in(2) ? "silu" : "none"}, {"dilation", dilation}}};
  const TensorType weight{dtype, {channels, 1, taps}};
  if (op.attribute("state_update_capacity") != nullptr) {
    const Int capacity = rng.one_in(3) ? rng.between(1, 8) : 0;
    call.attributes["state_update_capacity"] = capacity;
    call.inputs = {{dtype, {batch * length, channels}}, weight, {DType::int32, {batch + 1}}};
    add_input(call, rng.one_in(2), {dtype, {channels}});
    add_input(call, true, {dtype, {batch, channels, history}});
    add_input(call, capacity > 0, {DType::int32, {batch}});
    return call;
  }
  const bool last = op.domain == kMicrosoft && rng.one_in(3);
  if (last) call.attributes["channels_last"] = Int{1};
  const auto laid_out = [&](Int size) {
    return last ? Shape{batch, size, channels} : Shape{batch, channels, size};
  };
  call.inputs = {{dtype, laid_out(length)}, weight};
  add_input(call, rng.one_in(2), {dtype, {channels}});
  const Shape state = windowed(op, rng, call, laid_out(history));
  add_input(call, !rng.one_in(3), {dtype, state});
  return call;
}

Distribution distribution(const Call& call, std::size_t input) {
  const std::string_view name = input_name(call, input);
  if (name == "capture_count") return {Distribution::Kind::indices, 9};
  Distribution values{.kind = Distribution::Kind::numbers, .finite = true};
  if (call.inputs[input].dtype == DType::int32) {
    const Int count = call.inputs[input].size() - 1;
    const double usual = static_cast<double>(call.inputs[0].shape[0]) / static_cast<double>(count);
    values.element = [=](Int i, double draw) {
      return std::round(usual * (static_cast<double>(i) + (i % count == 0 ? 0 : draw - 0.5)));
    };
  }
  // These keep the state from growing without bound, as a real model's do.
  if (name == "decay") values.element = [](Int, double draw) { return -draw; };
  if (name == "beta") values.element = [](Int, double draw) { return draw; };
  if (name == "key" || name == "query") {
    const double size = 1 / std::sqrt(static_cast<double>(describe_recurrence(call).key_width));
    values.element = [=](Int, double draw) { return (2 * draw - 1) * size; };
  }
  return values;
}

}  // namespace wgk::stateful
