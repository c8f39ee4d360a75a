#include "core/text.h"
#include "ops/compose.h"
#include "ops/named_inputs.h"
#include "ops/stateful/stateful.h"

namespace wgk::stateful {

std::pair<Int, Int> Sequences::range(const Call& call, Arrays inputs, Int sequence) const {
  const Array* given = array_named(call, inputs, offsets);
  if (given == nullptr) return {sequence * length(), (sequence + 1) * length()};
  const auto expect_at_most = [&](Int position, Int most) {
    if (position < 0 || position > most) refuse_position(call.op->name, position, most + 1);
  };
  const Int start = given->integer(sequence);
  const Int end = given->integer(sequence + 1);
  expect_at_most(end, tokens);
  expect_at_most(start, sequence == 0 ? 0 : end);
  if (sequence + 1 == count) expect_at_most(tokens, end);
  return {start, end};
}

Int small_count(const Call& call, std::string_view name) {
  constexpr Int kMost = 8;
  const Int value = call.has(name) ? call.integer(name) : 0;
  if (value < 0 || value > kMost) refuse("{} is {}; expected 0 to {}", name, value, kMost);
  return value;
}

std::size_t output_count(const Call& call) {
  const Int usual = small_count(call, "state_update_capacity") > 0 ? 3 : 2;
  const Int count = call.has(kOutputCount) ? call.integer(kOutputCount) : usual;
  if (count < 1 || count > 3) refuse("num_outputs is {}; expected 1 to 3", count);
  return count == 3 ? 3 : 2;
}

Int count_offsets(const Call& call, std::string_view name) {
  const Int size = std::max<Int>(type_named(call, name)->size(), 2);
  expect_type(call, name, {DType::int32, {size}});
  return size - 1;
}

void set_sequences(Dispatch& dispatch, const Planner& planner, const Sequences& sequences) {
  const std::optional<Slot> offsets = slot_named(planner, sequences.offsets);
  dispatch.set("RAGGED", offsets.has_value())
      .uniform("sequences", sequences.count)
      .uniform("tokens", sequences.tokens)
      .uniform("length", sequences.length());
  if (offsets) dispatch.reads("offsets", *offsets);
}

void add_offset_check(Planner& planner, const Sequences& sequences) {
  constexpr Int kThreads = 64;
  if (type_named(planner.call(), sequences.offsets) == nullptr) return;
  Dispatch& check =
      planner.dispatch("stateful/offsets.wgsl", kThreads, ceil_div(sequences.count, kThreads));
  check.checks_indices = true;
  set_sequences(check, planner, sequences);
}

void fill_zeros(Planner& planner, std::size_t output) {
  const TensorType& type = planner.call().outputs[output];
  const Attribute zero = to_attribute(Array({.dtype = type.dtype}));
  compose(planner, "ConstantOfShape", {{"input", type.shape}, {"value", zero}}, {},
          {planner.output(output)});
}

void keep_state(Planner& planner, const Sequences& sequences) {
  const std::optional<std::size_t> past = planner.call().input_named(sequences.past);
  if (!past) return fill_zeros(planner, 1);
  compose(planner, "Expand", {{"shape", Shape{}}}, {planner.shaped_input(*past)},
          {planner.output(1)});
}

}  // namespace wgk::stateful
