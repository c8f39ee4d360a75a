// Layers that carry a state from one part of a sequence to the next.

#include <utility>

#include "core/text.h"
#include "onnx/control_flow.h"
#include "onnx/expansions.h"

namespace wgk::onnx {
namespace {

std::vector<ValueId> causal_convolution(Expander& e) {
  const Int dilation = e.settings().integer("dilation");
  const std::string& activation = e.settings().string("activation");
  if (dilation < 1) refuse("dilation is {}; expected 1 or more", dilation);
  if (activation != "none" && activation != "silu" && activation != "swish") {
    refuse("activation is \"{}\"; expected none, silu or swish", activation);
  }
  const ValueId x = e.input(0);
  const ValueId length = e.size(x, 2);
  const ValueId taps = e.size(e.input(1), 2);
  const ValueId history = e.call("Mul", {e.call("Sub", {taps, e.integer(1)}), e.integer(dilation)});
  const ValueId state_shape = e.joined({e.sizes(x, 0, 2), history});
  const ValueId past = e.has_input(3)
                           ? e.reshaped(e.input(3), {state_shape})
                           : e.call("Expand", {e.call("CastLike", {e.integer(0), x}), state_shape});
  const ValueId samples = e.call("Concat", {past, x}, {{"axis", Int{2}}});

  // Each channel's taps, a row, times its windows, a column for each position.
  const ValueId offsets = e.call("Mul", {e.range(taps), e.integer(dilation)});
  const ValueId places =
      e.call("Add", {e.reshaped(offsets, {taps, e.integers({1})}), e.range(length)});
  const ValueId windows = e.call("Gather", {e.widened(samples), places}, {{"axis", Int{2}}});
  const ValueId weights = e.reshaped(e.widened(e.input(1)), {e.size(x, 1), e.integers({1}), taps});
  ValueId y = e.reshaped(e.call("MatMul", {weights, windows}), {e.sizes(x)});
  if (e.has_input(2)) {
    y = e.call("Add", {y, e.reshaped(e.widened(e.input(2)), {e.size(x, 1), e.integers({1})})});
  }
  if (activation != "none") y = e.call("Swish", {y});
  return {e.narrowed(y, x),
          e.call("Slice", {samples, length, e.size(samples, 2), e.integers({2})})};
}

/// The heads of LinearAttention. Each key head has several queries or several states.
struct Heads {
  Int keys;
  Int queries_each;
  Int states_each;
};

Heads heads_of(const Call& settings) {
  const Int queries = settings.integer("q_num_heads");
  const Int keys = settings.integer("kv_num_heads");
  const Int values = settings.integer("v_num_heads");
  if (keys < 1 || queries < 1 || values < 0 || queries % keys != 0 || values % keys != 0 ||
      (values > 0 && queries != keys)) {
    refuse(
        "q_num_heads is {}, kv_num_heads {} and v_num_heads {}; expected the first to be a "
        "multiple of the second, or else equal to it and the third a multiple",
        queries, keys, values);
  }
  return {keys, queries / keys, values == 0 ? 1 : values / keys};
}

constexpr std::size_t kPastState = 3;
constexpr std::size_t kDecay = 4;
constexpr std::size_t kBeta = 5;

void check_update_rule(const Expander& e) {
  const std::string& rule = e.settings().string("update_rule");
  const bool gated = rule == "gated" || rule == "gated_delta";
  const bool delta = rule == "delta" || rule == "gated_delta";
  if (!gated && !delta && rule != "linear") {
    refuse("update_rule is \"{}\"; expected linear, gated, delta or gated_delta", rule);
  }
  if (gated != e.has_input(kDecay) || delta != e.has_input(kBeta)) {
    refuse("update_rule \"{}\" takes {}decay and {}beta", rule, gated ? "" : "no ",
           delta ? "" : "no ");
  }
}

/// One token. Its inputs are the state, the query, the key and the value, and then the decay and
/// beta where the node has them. It gives the state and the output, and the state again if asked.
Subgraph linear_attention_step(const Expander& e) {
  Subgraph step;
  NodeWriter w = e.inside(step.body);
  const auto next_input = [&] { return step.body.inputs.emplace_back(w.graph().add_value()); };
  ValueId state = next_input();
  const ValueId query = next_input();
  const ValueId key = next_input();
  ValueId update = next_input();
  if (e.has_input(kDecay)) state = w.call("Mul", {state, next_input()});
  if (e.has_input(kBeta)) {
    update = w.call("Mul", {w.call("Sub", {update, w.call("MatMul", {key, state})}), next_input()});
  }
  const ValueId column = w.call("Transpose", {key}, {{"perm", Shape{0, 1, 2, 4, 3}}});
  state = w.call("Add", {state, w.call("Mul", {column, update})});
  step.body.outputs = {state, w.call("MatMul", {query, state})};
  if (e.output_count() > 2) step.body.outputs.push_back(state);
  step.inputs.resize(step.body.inputs.size());
  step.outputs.assign(step.body.outputs.size(), Port{.dtype = DType::float32, .shape = Shape(5)});
  return step;
}

std::vector<ValueId> linear_attention(Expander& e) {
  check_update_rule(e);
  const auto [keys, queries_each, states_each] = heads_of(e.settings());
  const auto width = [&](std::size_t input, Int heads) {
    return e.call("Div", {e.size(e.input(input), 2), e.integer(heads)});
  };
  const ValueId tokens = e.sizes(e.input(0), 0, 2);
  const ValueId batch = e.size(e.input(0), 0);
  const ValueId states = e.integers({keys * states_each});
  const ValueId key_width = width(1, keys);
  const ValueId value_width = width(2, keys * states_each);
  const ValueId by_state = e.integers({keys, states_each});
  const ValueId one = e.integers({1});
  const auto by_token = [&](ValueId x, ValueId heads, ValueId rows, ValueId columns) {
    return e.reshaped(e.widened(x), {tokens, heads, rows, columns});
  };

  const ValueId state_shape = e.joined({batch, by_state, key_width, value_width});
  const ValueId like = e.input(e.has_input(kPastState) ? kPastState : 0);
  graph::Node scan{.name = e.name()};
  scan.operands = {
      e.has_input(kPastState) ? e.reshaped(e.widened(like), {state_shape})
                              : e.call("ConstantOfShape", {state_shape}),
      by_token(e.input(0), e.integers({keys, 1}), e.integers({queries_each}), key_width),
      by_token(e.input(1), e.integers({keys, 1}), one, key_width),
      by_token(e.input(2), by_state, one, value_width)};
  if (e.has_input(kDecay)) {
    const ValueId logs =
        by_token(e.input(kDecay), by_state, width(kDecay, keys * states_each), one);
    scan.operands.push_back(e.call("Exp", {logs}));
  }
  if (e.has_input(kBeta)) {
    scan.operands.push_back(
        by_token(e.call("Expand", {e.input(kBeta), states}), by_state, one, one));
  }
  Subgraph step = linear_attention_step(e);
  while (scan.outputs.size() < step.outputs.size()) scan.outputs.push_back(e.graph().add_value());
  scan.attributes = {{"num_scan_inputs", Int(scan.operands.size() - 1)},
                     {"scan_input_axes", Shape(scan.operands.size() - 1, 1)},
                     {"scan_output_axes", Shape(scan.outputs.size() - 1, 1)}};
  const std::vector<ValueId> found = scan.outputs;
  add_scan(e.graph(), e.body(), std::move(scan), std::move(step));

  const ValueId scale = e.settings().real("scale") != 0
                            ? e.scalar(DType::float32, e.settings().real("scale"))
                            : e.call("Reciprocal", {e.call("Sqrt", {e.widened(key_width)})});
  const ValueId features =
      e.call("Mul", {value_width, e.integer(keys * queries_each * states_each)});
  std::vector results{
      e.reshaped(e.narrowed(e.call("Mul", {found[1], scale}), e.input(0)), {tokens, features}),
      e.reshaped(e.call("CastLike", {found[0], like}), {batch, states, key_width, value_width})};
  if (found.size() > 2) {
    results.push_back(
        e.reshaped(e.call("CastLike", {found[2], like}), {tokens, states, key_width, value_width}));
  }
  return results;
}

}  // namespace

std::vector<Expansion> stateful_expansions() {
  using enum AttributeKind;
  constexpr InputKind kOptional = InputKind::optional;
  return {{"CausalConvWithState",
           {{"input"}, {"weight"}, {"bias", kOptional}, {"past_state", kOptional}},
           {{"dilation", integer, Int{1}}, {"activation", string, std::string("none")}},
           causal_convolution},
          {"LinearAttention",
           {{"query"},
            {"key"},
            {"value"},
            {"past_state", kOptional},
            {"decay", kOptional},
            {"beta", kOptional}},
           {{.name = "q_num_heads", .required = true},
            {.name = "kv_num_heads", .required = true},
            {"v_num_heads", integer, Int{0}},
            {"update_rule", string, std::string("gated_delta")},
            {"scale", real, 0.0},
            {"chunk_size"}},
           linear_attention}};
}

}  // namespace wgk::onnx
