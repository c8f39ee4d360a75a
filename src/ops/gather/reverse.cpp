// ReverseSequence: a gather of steps in time, whose indices follow from each sequence's length.

#include "core/dtype.h"
#include "core/rng.h"
#include "ops/gather/gather.h"
#include "ops/named_inputs.h"
#include "shader/lib/runs.h"

namespace wgk::gather {
namespace {

Int size_along(const Call& call, std::string_view axis) {
  return call.inputs[0].shape[call.flag(axis) ? 1 : 0];
}

std::vector<TensorType> infer(const Call& call) {
  const TensorType& x = call.inputs[0];
  if (x.rank() < 2) refuse("input has shape {}; expected a rank of at least 2", x.shape);
  const Shape axes{call.integer("batch_axis"), call.integer("time_axis")};
  if (axes != Shape{0, 1} && axes != Shape{1, 0}) {
    refuse("batch_axis and time_axis are {}; expected 0 and 1, in either order", axes);
  }
  expect_type(call, "sequence_lens", {DType::int64, {size_along(call, "batch_axis")}});
  return {x};
}

void reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const Shape strides = strides_of(inputs[0]->shape());
  const Int time_stride = strides[call.flag("time_axis") ? 1 : 0];
  const Int batch_stride = strides[call.flag("batch_axis") ? 1 : 0];
  const Int steps = size_along(call, "time_axis");
  for (Int i = 0; i < outputs[0].size(); ++i) {
    const Int length = inputs[1]->integer(i / batch_stride % inputs[1]->size());
    if (length < 0 || length > steps) refuse_position(call.op->name, length, steps + 1);
    const Int step = i / time_stride % steps;
    const Int from = step < length ? length - 1 - step : step;
    outputs[0].set_integer(i, inputs[0]->integer(i + (from - step) * time_stride));
  }
}

void plan(Planner& planner) {
  const Call& call = planner.call();
  const AroundAxis second = around_axis(call.inputs[0].shape, 1);
  Dispatch& dispatch = copy_slices(planner, "gather/reverse.wgsl", second.inner);
  dispatch.checks_indices = true;
  dispatch.reads("lengths", planner.input(1))
      .set("TIME_AXIS", call.integer("time_axis"))
      .uniform("second_size", second.size)
      .uniform("steps", size_along(call, "time_axis"));
}

Sample sample(const Op& op, Rng& rng) {
  const Shape shape = rng.shape(rng.between(2, 4), 3000);
  const Int time = rng.between(0, 1);
  return {.attributes = {{"time_axis", time}, {"batch_axis", 1 - time}},
          .inputs = {{rng.pick(op.dtypes), shape}, {DType::int64, {shape[time == 0 ? 1 : 0]}}}};
}

Distribution distribution(const Call& call, std::size_t input) {
  if (input == 0) return {};
  return {Distribution::Kind::positions, size_along(call, "time_axis") + 1};
}

}  // namespace

Op reverse_sequence_op() {
  return {.name = "ReverseSequence",
          .family = "gather",
          .inputs = {{"input"}, {"sequence_lens"}},
          .outputs = {"Y"},
          .attributes = {{"batch_axis", AttributeKind::integer, Int{1}},
                         {"time_axis", AttributeKind::integer, Int{0}}},
          .dtypes = all_dtypes(),
          .infer = infer,
          .reference = reference,
          .sample = sample,
          .distribution = distribution,
          .variants = {runs_variant(plan)}};
}

}  // namespace wgk::gather
