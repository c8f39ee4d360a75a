#include "core/dtype.h"
#include "ops/compose.h"
#include "ops/named_inputs.h"
#include "ops/random/random.h"

namespace wgk::random {
namespace {

constexpr Int kThreads = 256;

/// A thread for each four elements of `y`, with what threefry.wgsl needs.
Dispatch& add_draws(Planner& planner, std::string shader, const Slot& y) {
  const std::optional<Slot> stream = slot_named(planner, "stream");
  Dispatch& dispatch =
      planner.dispatch(std::move(shader), kThreads, ceil_div(y.size(), 4 * kThreads))
          .writes("y", y, Access::vec4)
          .set("STREAM", stream.has_value())
          .uniform("seed", seed_bits(planner.call()));
  return stream ? dispatch.reads("stream", *stream) : dispatch;
}

/// Writes zeros and ones of any dtype, as their bits.
Dispatch& add_trials(Planner& planner, const Slot& y, bool given) {
  Array one({.dtype = y.dtype});
  one.set_real(0, 1);
  return add_draws(planner, "random/trials.wgsl", y.as(bits_dtype(size_of(y.dtype))))
      .set("GIVEN", given)
      .set("WIDE", size_of(y.dtype) == 8)
      .uniforms_for("one", {one.integer(0) & 0xFFFFFFFF, one.integer(0) >> 32});
}

}  // namespace

void plan_noise(Planner& planner) {
  const Call& call = planner.call();
  Dispatch& dispatch = add_draws(planner, "random/noise.wgsl", planner.output());
  dispatch.set("NORMAL", is_normal(call));
  if (is_normal(call)) {
    dispatch.uniform_real("mean", call.real("mean")).uniform_real("scale", call.real("scale"));
  } else {
    dispatch.uniform_real("low", call.real("low"))
        .uniform_real("high", call.real("high"))
        .uniform_real("largest", largest_uniform(call));
  }
}

void plan_bernoulli(Planner& planner) {
  add_trials(planner, planner.output(), true).reads("chances", planner.input(0), Access::vec4);
}

void plan_multinomial(Planner& planner) {
  ShapedSlot logits = planner.shaped_input(0);
  if (logits.slot.dtype != DType::float32) {
    logits = compose(planner, "Cast", {{"to", "float32"}}, {logits})[0];
  }
  const ShapedSlot chances = compose(planner, "Softmax", {}, {logits})[0];
  const ShapedSlot totals = compose(planner, "CumSum", {{"axis", Int{1}}}, {chances})[0];
  add_draws(planner, "random/multinomial.wgsl", planner.output())
      .reads("chances", chances.slot)
      .reads("totals", totals.slot)
      .set("WIDE", planner.output().dtype == DType::int64)
      .uniform("classes", logits.shape[1])
      .uniform("samples", planner.call().integer("sample_size"));
}

void plan_dropout(Planner& planner) {
  const double share = dropped_share(planner.call());
  add_draws(planner, "random/dropout.wgsl", planner.output())
      .reads("x", planner.input(0), Access::vec4)
      .uniform_real("ratio", share)
      .uniform_real("scale", 1 / (1 - share));
  if (planner.call().outputs.size() == 1) return;
  add_trials(planner, planner.output(1), false).uniform_real("ratio", share);
}

}  // namespace wgk::random
