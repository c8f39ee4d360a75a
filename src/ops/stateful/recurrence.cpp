// The contracts of the two LinearAttentions and of GatedDeltaNet.

#include <cmath>

#include "core/text.h"
#include "ops/named_inputs.h"
#include "ops/stateful/stateful.h"

namespace wgk::stateful {
namespace {

constexpr Int kWidestKey = 1024;

Shape followed(Shape shape, const Shape& more) {
  shape.insert(shape.end(), more.begin(), more.end());
  return shape;
}

/// `total` over `parts`, which must be whole and positive.
Int share_of(std::string_view what, Int total, Int parts) {
  if (parts < 1 || total < 1 || total % parts != 0) {
    refuse("{} is {}; expected a positive multiple of {}", what, total, parts);
  }
  return total / parts;
}

/// Whether the rule decays the state, and whether it is a delta rule.
std::pair<bool, bool> terms_of(const Call& call, bool ignores_spare_inputs) {
  const std::string& rule = call.string("update_rule");
  const bool gated = rule == "gated" || rule == "gated_delta";
  const bool delta = rule == "delta" || rule == "gated_delta";
  if (!gated && !delta && rule != "linear") {
    refuse("update_rule is \"{}\"; expected linear, gated, delta or gated_delta", rule);
  }
  for (const auto& [name, wanted] : {std::pair("decay", gated), {"beta", delta}}) {
    if (wanted == call.input_named(name).has_value() || (!wanted && ignores_spare_inputs)) continue;
    refuse("update_rule \"{}\" takes {}decay and {}beta", rule, gated ? "" : "no ",
           delta ? "" : "no ");
  }
  return {gated, delta};
}

Int last_size(const Call& call, std::string_view name) {
  const Shape& shape = type_named(call, name)->shape;
  return shape.empty() ? 0 : shape.back();
}

Recurrence describe_attention(const Call& call) {
  const auto& [dtype, query] = call.inputs[0];
  if (query.size() != 3) refuse("query is {}; expected [batch, tokens, features]", query);
  const bool microsoft = call.op->domain == kMicrosoft;
  Recurrence r{.sequences = {.count = query[0],
                             .tokens = query[0] * query[1],
                             .window = small_count(call, "state_window")},
               .query_heads = call.integer("q_num_heads"),
               .key_heads = call.integer("kv_num_heads")};
  const Int value_heads = microsoft ? 0 : call.integer("v_num_heads");
  r.state_heads = value_heads == 0 ? r.key_heads : value_heads;
  r.key_width = share_of("query's last size", query[2], r.query_heads);
  r.value_width = share_of("value's last size", last_size(call, "value"), r.state_heads);
  const Int key_heads = share_of("key's last size", last_size(call, "key"), r.key_width);
  const bool fit = microsoft          ? r.heads() % std::min(r.query_heads, r.state_heads) == 0
                   : value_heads == 0 ? key_heads == r.key_heads && r.query_heads % key_heads == 0
                                      : key_heads == r.key_heads && r.query_heads == key_heads;
  if (!fit || r.state_heads % key_heads != 0) {
    refuse(
        "q_num_heads is {} and kv_num_heads {}, for {} heads of keys and {} of values; expected "
        "heads that share others in equal groups",
        r.query_heads, r.key_heads, key_heads, r.state_heads);
  }
  r.key_heads = key_heads;

  const auto expect_features = [&](std::string_view name, Int features) {
    expect_type(call, name, {dtype, {query[0], query[1], features}});
  };
  expect_features("key", r.key_heads * r.key_width);
  expect_features("value", r.state_heads * r.value_width);
  const auto [gated, delta] = terms_of(call, microsoft);
  if (gated) r.decays = last_size(call, "decay") == r.state_heads ? 1 : r.key_width;
  if (gated) expect_features("decay", r.state_heads * r.decays);
  if (delta) r.betas = last_size(call, "beta") == 1 ? 1 : r.state_heads;
  if (delta) expect_features("beta", r.betas);
  return r;
}

/// The axes of GatedDeltaNet's tokens: one, or a batch and a length.
Shape token_axes(const Call& call) {
  const Shape& query = call.inputs[0].shape;
  const Int others = given_together(call, "key", "value") ? 2 : 1;
  if (const Int axes = std::ssize(query) - others; axes != 1 && axes != 2) {
    refuse("query is {}; expected {} or {} axes", query, others + 1, others + 2);
  }
  return {query.begin(), query.end() - others};
}

void find_heads(const Call& call, const Shape& tokens, Recurrence& r) {
  const auto& [dtype, query] = call.inputs[0];
  const TensorType* sizes = type_named(call, r.packed ? "initial_state" : "value");
  const std::size_t rank = r.packed ? 4 : query.size();
  if (sizes == nullptr || sizes->shape.size() != rank) {
    refuse("expected {} of {} axes, to tell the heads", r.packed ? "initial_state" : "value", rank);
  }
  const std::size_t axis = r.packed ? 1 : tokens.size();
  r.state_heads = sizes->shape[axis];
  r.value_width = share_of("the values' head size", sizes->shape[axis + 1], 1);
  r.key_width = share_of("the keys' head size", (r.packed ? sizes->shape : query).back(), 1);
  r.key_heads = r.query_heads =
      r.packed ? share_of("query's last size, less the values,",
                          query.back() - r.state_heads * r.value_width, 2 * r.key_width)
               : query[axis];
  share_of("the number of value heads", r.state_heads, r.key_heads);
  expect_type(call, "key", call.inputs[0]);
  expect_type(call, "value", {dtype, followed(tokens, {r.state_heads, r.value_width})});
}

void find_sequences(const Call& call, const Shape& tokens, Sequences& all) {
  const TensorType* state = type_named(call, all.past);
  if (call.input_named(all.offsets)) {
    if (tokens.size() != 1) refuse("the tokens are {}; with cu_seqlens, expected one axis", tokens);
    all.count = count_offsets(call, all.offsets);
  } else if (tokens.size() == 2) {
    all.count = tokens[0];
  } else if (state != nullptr && state->rank() == 4) {
    all.count = state->shape[0];
    if (all.tokens > 0) share_of("the number of tokens", all.tokens, all.count);
  } else {
    refuse("the tokens have one axis; expected cu_seqlens, or an initial_state of 4 axes");
  }
}

void find_activations(const Call& call, Recurrence& r) {
  const std::string& gate = call.string("gate_activation");
  const std::string& beta = call.string("beta_activation");
  if (gate == "softplus" || gate == "qwen") r.gate = Recurrence::Gate::softplus;
  if (gate == "sigmoid" || gate == "kda") r.gate = Recurrence::Gate::sigmoid;
  if ((r.gate == Recurrence::Gate::none && gate != "none") ||
      (beta != "none" && beta != "sigmoid")) {
    refuse(
        "gate_activation is \"{}\" and beta_activation \"{}\"; expected none, softplus or "
        "sigmoid for the first, and none or sigmoid for the second",
        gate, beta);
  }
  r.sigmoid_beta = beta == "sigmoid";
  if (call.flag("qk_l2_norm")) r.epsilon = r.gate == Recurrence::Gate::sigmoid ? 1e-6 : 1e-12;
  if (given_together(call, "a_log", "dt_bias") != (gate != "none")) {
    refuse("gate_activation is \"{}\"; expected {}a_log and dt_bias", gate,
           gate == "none" ? "no " : "");
  }
  if (gate == "none") return;
  if (const bool negative = call.real("gate_lower_bound") < 0; !negative) {
    refuse("gate_lower_bound is {}; expected a negative number", call.real("gate_lower_bound"));
  }
  expect_type(call, "a_log", {DType::float32, {r.state_heads}});
  const TensorType& bias = *type_named(call, "dt_bias");
  const Int each = bias.size() == r.state_heads ? 1 : std::max<Int>(r.decays, 1);
  expect_type(call, "dt_bias",
              {DType::float32,
               bias.rank() == 2 ? Shape{r.state_heads, each} : Shape{r.state_heads * each}});
}

Recurrence describe_delta_net(const Call& call) {
  if (small_count(call, "state_update_capacity") > 0) {
    fail(ErrorKind::unsupported, "state_update_capacity is {}; only 0 is supported",
         call.integer("state_update_capacity"));
  }
  const Shape tokens = token_axes(call);
  Recurrence r{
      .sequences = {.tokens = count(tokens), .offsets = "cu_seqlens", .past = "initial_state"},
      .packed = !call.input_named("key"),
      .value_major = true};
  find_heads(call, tokens, r);
  find_sequences(call, tokens, r.sequences);
  const auto expect_gates = [&](std::string_view name, const Shape& each) {
    const bool wide = type_named(call, name)->dtype == DType::float32;
    expect_type(call, name, {wide ? DType::float32 : call.inputs[0].dtype, followed(tokens, each)});
  };
  const auto [gated, delta] = terms_of(call, false);
  const bool by_key = gated && type_named(call, "decay")->shape.size() == tokens.size() + 2;
  if (gated)
    expect_gates("decay", by_key ? Shape{r.state_heads, r.key_width} : Shape{r.state_heads});
  if (delta) expect_gates("beta", {r.state_heads});
  r.decays = by_key ? r.key_width : Int{gated};
  r.betas = delta ? r.state_heads : 0;
  find_activations(call, r);
  return r;
}

}  // namespace

Recurrence::Source Recurrence::source(std::size_t which) const {
  const Shape sizes{query_heads * key_width, key_heads * key_width, state_heads * value_width};
  if (!packed) return {.input = which, .pitch = sizes[which]};
  return {.first = static_cast<Int>(which) * sizes[0], .pitch = 2 * sizes[0] + sizes[2]};
}

Recurrence describe_recurrence(const Call& call) {
  Recurrence r = call.has("q_num_heads") ? describe_attention(call) : describe_delta_net(call);
  if (r.key_width > kWidestKey) {
    fail(ErrorKind::unsupported, "a key has {} features; the limit is {}", r.key_width, kWidestKey);
  }
  r.scale = call.real("scale");
  if (r.scale == 0) r.scale = 1 / std::sqrt(static_cast<double>(r.key_width));
  return r;
}

std::vector<TensorType> infer_recurrence(const Call& call) {
  const Recurrence r = describe_recurrence(call);
  const Sequences& all = r.sequences;
  const auto& [dtype, query] = call.inputs[0];
  std::vector<TensorType> outputs;
  if (r.value_major) {
    outputs = {{dtype, followed(token_axes(call), {r.heads(), r.value_width})},
               {DType::float32, {all.count, r.state_heads, r.value_width, r.key_width}},
               {DType::float32, {all.count, 0}}};
  } else {
    const TensorType* past = type_named(call, all.past);
    const DType given = past != nullptr ? past->dtype : dtype;
    const DType held = given == DType::float16 || given == DType::bfloat16 ? given : DType::float32;
    const Shape state{r.state_heads, r.key_width, r.value_width};
    outputs = {
        {dtype, {query[0], query[1], r.heads() * r.value_width}},
        {held, followed(all.window > 0 ? Shape{all.window, all.count} : Shape{all.count}, state)},
        {held, followed({query[0], query[1]}, state)}};
  }
  expect_type(call, all.past, outputs[1]);
  outputs.resize(output_count(call));
  return outputs;
}

}  // namespace wgk::stateful
