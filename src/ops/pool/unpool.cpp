// MaxUnpool: a ScatterElements into zeros.

#include <algorithm>

#include "core/rng.h"
#include "ops/compose.h"
#include "ops/named_inputs.h"
#include "ops/pool/pool.h"

namespace wgk::pool {
namespace {

std::vector<TensorType> infer_unpool(const Call& call) {
  const TensorType& x = call.inputs[0];
  if (x.rank() < 3) refuse("X has shape {}; expected a batch, channels and an image", x.shape);
  expect_type(call, "I",
              {call.inputs[1].dtype == DType::int32 ? DType::int32 : DType::int64, x.shape});
  TensorType y = x;
  if (call.has("output_shape")) {
    y.shape = call.integers("output_shape");
    if (y.rank() != x.rank()) refuse("output_shape is {}; expected {} sizes", y.shape, x.rank());
  } else {
    const Window window =
        transposed_window_of(call, std::span(x.shape).subspan(2), call.integers("kernel_shape"));
    std::ranges::copy(each(window, &WindowAxis::output), y.shape.begin() + 2);
  }
  check_shape(y.shape);
  if (y.size() == 0 && x.size() > 0)
    refuse("the output has shape {}; expected room for X", y.shape);
  return {y};
}

void unpool_reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const Int size = outputs[0].size();
  for (Int i = 0; i < inputs[0]->size(); ++i) {
    const Int index = inputs[1]->integer(i);
    if (index < -size || index >= size) refuse_index(call.op->name, index, size);
    outputs[0].set_integer(index < 0 ? index + size : index, inputs[0]->integer(i));
  }
}

Sample sample_unpool(const Op& op, Rng& rng) {
  const Int rank = rng.between(1, 3);
  Shape shape{rng.between(1, 2), rng.between(1, 5)};
  Shape kernel;
  Shape strides;
  Shape larger = shape;
  for (Int axis = 0; axis < rank; ++axis) {
    shape.push_back(rng.between(1, 8));
    kernel.push_back(rng.between(2, 3));
    strides.push_back(rng.between(1, 3));
    larger.push_back(shape.back() * strides.back() + kernel.back());
  }
  Sample call{.attributes = {{"kernel_shape", kernel}, {"strides", strides}},
              .inputs = {{rng.pick(op.dtypes), shape}, {DType::int64, shape}}};
  if (rng.one_in(3)) call.attributes["output_shape"] = larger;
  return call;
}

void plan_unpool(Planner& planner) {
  const Slot x = planner.input(0);
  const Slot y = planner.output();
  const Attributes zeros{{"input", Shape{y.size()}},
                         {"value", to_attribute(Array({.dtype = y.dtype}))}};
  if (x.bytes == 0) {
    compose(planner, "ConstantOfShape", zeros, {}, {y});
    return;
  }
  compose(planner, "ScatterElements", {},
          {compose(planner, "ConstantOfShape", zeros, {})[0], planner.input(1).shaped({x.size()}),
           x.shaped({x.size()})},
          {y});
}

}  // namespace

Op unpool_op() {
  using enum AttributeKind;
  return {
      .name = "MaxUnpool",
      .family = "pool",
      .inputs = {{"X"}, {"I"}, {"output_shape", InputKind::attribute}},
      .outputs = {"output"},
      .attributes = {{.name = "kernel_shape", .kind = integers, .required = true},
                     {"strides", integers},
                     {"pads", integers},
                     {"output_shape", integers}},
      .dtypes = {DType::float32, DType::float16},
      .infer = infer_unpool,
      .reference = ForTools<Reference>(unpool_reference),
      .sample = sample_unpool,
      .distribution =
          [](const Call& call, std::size_t input) {
            using enum Distribution::Kind;
            return Distribution{input == 0 ? bits : positions, call.outputs[0].size()};
          },
      .variants = {
          {.name = "composed", .summary = "a ScatterElements into zeros", .plan = plan_unpool}}};
}

}  // namespace wgk::pool
