// The contract and the plan of the causal convolutions.

#include "core/text.h"
#include "ops/elementwise/fusion.h"
#include "ops/named_inputs.h"
#include "ops/stateful/stateful.h"

namespace wgk::stateful {
namespace {

constexpr Int kThreads = 256;

void lay_out_ragged(const Call& call, Convolution& c) {
  const Shape& x = call.inputs[0].shape;
  if (x.size() != 2) refuse("input is {}; expected [tokens, channels]", x);
  c.sequences = {.tokens = x[0], .offsets = "cumulative_sequence_length", .past = "initial_state"};
  c.sequences.count = count_offsets(call, c.sequences.offsets);
  c.channels = c.lanes = x[1];
  c.history_last = true;
  c.capacity = small_count(call, "state_update_capacity");
  c.state_shape = {c.sequences.count, c.channels, c.history()};
  if ((c.capacity > 0) != call.input_named("capture_count").has_value()) {
    refuse("state_update_capacity is {}; expected {} capture_count", c.capacity,
           c.capacity > 0 ? "a" : "no");
  }
  expect_type(call, "capture_count", {DType::int32, {c.sequences.count}});
}

void lay_out_batch(const Call& call, Convolution& c) {
  const Shape& x = call.inputs[0].shape;
  const bool last = call.has("channels_last") && call.flag("channels_last");
  if (x.size() < 3 || (x.size() > 3 && !last)) {
    refuse("input is {}; expected [batch, {}]", x,
           last ? "length, channels..." : "channels, length");
  }
  const std::size_t axis = last ? 1 : 2;
  const AroundAxis around = around_axis(x, axis);
  c.sequences = {.count = around.outer,
                 .tokens = around.outer * around.size,
                 .window = small_count(call, "state_window")};
  c.lanes = around.inner;
  c.channels = last ? c.lanes : x[1];
  c.state_shape = x;
  c.state_shape[axis] = c.history();
  if (c.sequences.window > 0) c.state_shape.insert(c.state_shape.begin(), c.sequences.window);
}

Dispatch& add_threads(Planner& planner, std::string shader, const Convolution& c, Int threads) {
  Dispatch& dispatch = planner.dispatch(std::move(shader), kThreads, ceil_div(threads, kThreads));
  set_sequences(dispatch, planner, c.sequences);
  return dispatch.reads("x", planner.input(0)).uniform("lanes", c.lanes);
}

}  // namespace

Convolution describe_convolution(const Call& call) {
  if (call.has("ndim") && call.integer("ndim") != 1) {
    fail(ErrorKind::unsupported, "ndim is {}; only 1 is supported", call.integer("ndim"));
  }
  const Shape& weight = call.inputs[1].shape;
  const std::string& activation = call.string("activation");
  if (weight.size() != 3 || weight[2] < 1) {
    refuse("weight is {}; expected [channels, 1, taps], with a tap or more", weight);
  }
  if (activation != "none" && activation != "silu" && activation != "swish") {
    refuse("activation is \"{}\"; expected none, silu or swish", activation);
  }
  Convolution c{
      .taps = weight[2], .dilation = call.integer("dilation"), .swish = activation != "none"};
  if (const Int most = kMaxElements / c.taps; c.dilation < 1 || c.dilation > most) {
    refuse("dilation is {}; expected 1 to {}", c.dilation, most);
  }
  (call.has("state_update_capacity") ? lay_out_ragged : lay_out_batch)(call, c);
  return c;
}

std::vector<TensorType> infer_convolution(const Call& call) {
  const Convolution c = describe_convolution(call);
  const DType dtype = call.inputs[0].dtype;
  expect_type(call, "weight", {dtype, {c.channels, 1, c.taps}});
  expect_type(call, "bias", {dtype, {c.channels}});
  expect_type(call, c.sequences.past, {dtype, c.state_shape});
  std::vector<TensorType> outputs{
      call.inputs[0], {dtype, c.state_shape}, {dtype, {c.sequences.count, c.capacity, c.channels}}};
  outputs.resize(output_count(call));
  return outputs;
}

void plan_convolution(Planner& planner) {
  const Call& call = planner.call();
  const Convolution c = describe_convolution(call);
  const bool captures = call.outputs.size() == 3 && c.capacity > 0;
  if (c.sequences.tokens == 0) {
    if (captures) fill_zeros(planner, 2);
    if (c.history() > 0) keep_state(planner, c.sequences);
    return;
  }
  add_offset_check(planner, c.sequences);
  const Int results = call.outputs[0].size();
  Dispatch& dispatch =
      add_threads(planner, "stateful/convolution.wgsl", c, results + call.outputs[1].size());
  const std::optional<Slot> bias = slot_named(planner, "bias");
  const std::optional<Slot> past =
      c.history() > 0 ? slot_named(planner, c.sequences.past) : std::nullopt;
  elementwise::set_activation(dispatch, c.swish ? "Silu" : "");
  dispatch.reads("weight", planner.input(1))
      .writes("y", planner.output())
      .set("BIAS", bias.has_value())
      .set("PAST", past.has_value())
      .set("STATE", c.history() > 0)
      .uniform("channels", c.channels)
      .uniform("taps", c.taps)
      .uniform("dilation", c.dilation)
      .uniform("history", c.history())
      .uniform("slots", c.sequences.slots())
      .uniform("step_stride", c.history_last ? 1 : c.lanes)
      .uniform("lane_stride", c.history_last ? c.history() : 1);
  if (bias) dispatch.reads("bias", *bias);
  if (past) dispatch.reads("past", *past);
  if (c.history() > 0) dispatch.writes("present", planner.output(1));
  if (!captures) return;
  add_threads(planner, "stateful/capture.wgsl", c, call.outputs[2].size())
      .reads("counts", planner.input(call.inputs.size() - 1))
      .writes("y", planner.output(2))
      .uniform("capacity", c.capacity);
}

}  // namespace wgk::stateful
