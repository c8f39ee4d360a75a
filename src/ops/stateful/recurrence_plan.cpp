#include <array>

#include "core/text.h"
#include "ops/named_inputs.h"
#include "ops/stateful/stateful.h"

namespace wgk::stateful {
namespace {

/// Of one column of a state, that a thread of recurrence.wgsl holds.
constexpr Int kRowsPerThread = 16;
constexpr Int kMostThreads = 256;
/// In gates.wgsl.
constexpr Int kThreadsPerHead = 32;

Int gate_pitch(const Recurrence& r) { return 4 + 4 * ceil_div(r.decays, Int{4}); }

/// What heads.wgsl needs, with the first `sources` of the query, the key and the value.
void set_heads(Dispatch& dispatch, const Planner& planner, const Recurrence& r, std::size_t sources,
               bool whole) {
  constexpr std::array kNames{"query", "key", "value"};
  for (std::size_t i = 0; i < sources; ++i) {
    const auto [input, first, pitch] = r.source(i);
    dispatch.reads(kNames.at(i), planner.input(input), vec4_if(whole && i < 2))
        .uniform(text("{}_first", kNames.at(i)), first)
        .uniform(text("{}_pitch", kNames.at(i)), pitch);
  }
  dispatch.set("WHOLE", whole)
      .set("DECAYS", std::min<Int>(r.decays, 2))
      .uniform("heads", r.heads())
      .uniform("per_query", r.heads() / r.query_heads)
      .uniform("per_key", r.heads() / r.key_heads)
      .uniform("per_state", r.heads() / r.state_heads)
      .uniform("state_heads", r.state_heads)
      .uniform("key_width", r.key_width)
      .uniform("gate_pitch", gate_pitch(r));
}

Slot add_gates(Planner& planner, const Recurrence& r) {
  const Int rows = r.sequences.tokens * r.heads();
  require(rows <= kMaxElements / gate_pitch(r), "its gates have too many values");
  const Slot gates = planner.scratch(DType::float32, rows * gate_pitch(r));
  Dispatch& dispatch = planner.dispatch("stateful/gates.wgsl", kMostThreads,
                                        ceil_div(rows, kMostThreads / kThreadsPerHead));
  dispatch.workgroup_bytes = 16 * kMostThreads;
  set_heads(dispatch, planner, r, 2, false);
  const bool activates = r.decays > 0 && r.gate != Recurrence::Gate::none;
  dispatch.writes("gates", gates, Access::vec4)
      .set("DELTA", r.betas > 0)
      .set("ACTIVATES", activates)
      .uniform("rows", rows)
      .uniform("decays", r.decays)
      .uniform("betas", r.betas)
      .uniform("sigmoid_beta", Int{r.sigmoid_beta})
      .uniform("normalizes", Int{r.epsilon.has_value()})
      .uniform_real("epsilon", r.epsilon.value_or(1))
      .uniform_real("scale", r.scale);
  const auto bind = [&](const std::string& name) {
    const Slot slot = slot_named(planner, name).value_or(Slot{});
    dispatch.reads(name, slot);
    return slot;
  };
  if (r.decays > 0) bind("decay");
  if (r.betas > 0) bind("beta");
  if (activates) {
    bind("a_log");
    const Int biases = bind("dt_bias").size() / r.state_heads;
    dispatch.uniform("biases", biases)
        .uniform("sigmoid_gate", Int{r.gate == Recurrence::Gate::sigmoid})
        .uniform_real("lower_bound", planner.call().real("gate_lower_bound"));
  }
  return gates;
}

}  // namespace

void plan_recurrence(Planner& planner) {
  const Recurrence r = describe_recurrence(planner.call());
  const Sequences& all = r.sequences;
  if (all.tokens == 0) return keep_state(planner, all);
  add_offset_check(planner, all);
  const Slot gates = add_gates(planner, r);

  const Int slices = ceil_pow2(ceil_div(r.key_width, kRowsPerThread));
  const Int columns = std::min<Int>(kMostThreads / slices, 32);
  const Int tiles = ceil_div(r.value_width, columns);
  const bool whole = r.key_width == slices * kRowsPerThread && r.source(0).pitch % 4 == 0;
  const Access state_access = vec4_if(whole && r.value_major);
  const std::optional<Slot> past = slot_named(planner, all.past);
  const bool every_state = planner.call().outputs.size() == 3 && !r.value_major;
  Dispatch& dispatch =
      planner.dispatch("stateful/recurrence.wgsl", slices * columns, all.count * r.heads() * tiles);
  dispatch.workgroup_bytes = 2 * 8 * slices * columns;
  set_heads(dispatch, planner, r, 3, whole);
  set_sequences(dispatch, planner, all);
  dispatch.reads("gates", gates, Access::vec4)
      .writes("y", planner.output())
      .writes("present", planner.output(1), state_access)
      .set("SLICES", slices)
      .set("ALONG_KEY", state_access == Access::vec4)
      .set("PAST", past.has_value())
      .set("WINDOW", all.window > 1)
      .set("EVERY_STATE", every_state)
      .uniform("tiles", tiles)
      .uniform("value_width", r.value_width)
      .uniform("slots", all.slots())
      .uniform("row_stride", r.value_major ? 1 : r.value_width)
      .uniform("column_stride", r.value_major ? r.key_width : 1);
  if (past) dispatch.reads("past", *past, state_access);
  if (every_state) dispatch.writes("states", planner.output(2));
}

}  // namespace wgk::stateful
