// OneHot and EyeLike: one value everywhere, but for a few marked elements.

#include <algorithm>
#include <cmath>

#include "core/dtype.h"
#include "core/rng.h"
#include "core/text.h"
#include "ops/compose.h"
#include "ops/fill/fill.h"
#include "shader/lib/remap.h"

namespace wgk::fill {
namespace {

Int depth_of(const Call& call) {
  const Array given = call.tensor("depth");
  if (given.size() != 1) refuse("depth has shape {}; expected a single number", given.shape());
  const double depth = std::trunc(given.real(0));
  if (std::isnan(depth) || depth < 0 || depth > kMaxElements) {
    refuse("depth is {}; expected 0 to {}", given.real(0), kMaxElements);
  }
  return static_cast<Int>(depth);
}

std::size_t class_axis(const Call& call) {
  const Int rank = call.inputs[0].rank() + 1;
  const Int axis = call.integer("axis");
  if (axis < -rank || axis >= rank) refuse("axis is {}; expected {} to {}", axis, -rank, rank - 1);
  return static_cast<std::size_t>(axis < 0 ? axis + rank : axis);
}

std::vector<TensorType> infer_one_hot(const Call& call) {
  const TensorType& values = call.inputs[1];
  if (values.shape != Shape{2}) refuse("values has shape {}; expected [2]", values.shape);
  Shape shape = call.inputs[0].shape;
  shape.insert(shape.begin() + Int(class_axis(call)), depth_of(call));
  return {{values.dtype, shape}};
}

void one_hot_reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const auto [outer, depth, inner] = around_axis(outputs[0].shape(), class_axis(call));
  for (Int i = 0; i < outputs[0].size(); ++i) {
    const double index = std::trunc(inputs[0]->real(i / inner / depth * inner + i % inner));
    const Int place = i / inner % depth;
    const bool hot = index == double(place) || index == double(place - depth);
    outputs[0].set_integer(i, inputs[1]->integer(hot ? 1 : 0));
  }
}

void plan_one_hot(Planner& planner) {
  ShapedSlot indices = planner.shaped_input(0);
  if (indices.slot.dtype == DType::float64 || indices.slot.dtype == DType::bfloat16) {
    indices = compose(planner, "Cast", {{"to", "int64"}}, {indices})[0];
  }
  const Call& call = planner.call();
  const AroundAxis classes = around_axis(call.outputs[0].shape, class_axis(call));
  const DType bits = bits_dtype(size_of(call.outputs[0].dtype));
  dispatch_remap(planner, "fill/one_hot.wgsl", indices.slot, planner.output().as(bits),
                 {.from = {1}, .to = {classes.size}, .inner = classes.inner})
      .reads("values", planner.input(1).as(bits))
      .set("FLOAT", is_float(indices.slot.dtype))
      .set("SIGNED", is_signed_integer(indices.slot.dtype))
      .set("WIDE", size_of(indices.slot.dtype) == 8);
}

Sample sample_one_hot(const Op& op, Rng& rng) {
  const Int rank = rng.between(0, 3);
  const DType indices = rng.one_in(2) ? rng.pick(op.dtypes) : op.dtypes[0];
  return {.attributes = {{"depth", rng.size(40)}, {"axis", rng.between(-rank - 1, rank)}},
          .inputs = {{indices, rng.shape(rank, 300)},
                     {rng.one_in(2) ? rng.pick(all_dtypes()) : DType::float32, {2}}},
          .left_out = {1}};
}

/// Some indices are out of range on either side, and floats have fractions.
Distribution one_hot_distribution(const Call& call, std::size_t input) {
  if (input > 0) return {};
  const auto reach = static_cast<double>(depth_of(call) + 2);
  const DType dtype = call.inputs[0].dtype;
  const double least = is_float(dtype) || is_signed_integer(dtype) ? -reach : 0;
  return {.finite = true,
          .element = [=](Int, double draw) { return least + draw * (reach - least); }};
}

std::vector<TensorType> infer_eye(const Call& call) {
  TensorType y = call.inputs[0];
  if (y.rank() != 2) refuse("input has shape {}; expected a matrix, with two axes", y.shape);
  if (call.has("dtype")) y.dtype = parse_dtype(call.string("dtype"));
  return {y};
}

void eye_reference(const Call& call, Arrays /*inputs*/, std::span<Array> outputs) {
  const Int columns = outputs[0].shape()[1];
  const Int k = call.integer("k");
  for (Int i = 0; i < outputs[0].size(); ++i) {
    if (i % columns - i / columns == k) outputs[0].set_real(i, 1);
  }
}

void plan_eye(Planner& planner) {
  const auto& [dtype, shape] = planner.call().outputs[0];
  Array one({.dtype = dtype});
  one.set_real(0, 1);
  add_vec4s(planner, "fill/eye.wgsl", bits_dtype(size_of(dtype)))
      .set("WIDE", size_of(dtype) == 8)
      .uniform("columns", shape[1])
      .uniform("k", std::clamp(planner.call().integer("k"), -shape[0], shape[1]))
      .uniform("one_low", one.integer(0) & 0xffffffff)
      .uniform("one_high", one.integer(0) >> 32);
}

Sample sample_eye(const Op& op, Rng& rng) {
  Sample call{.attributes = {{"k", rng.spelling_of(rng.size(40), 20)}},
              .inputs = {{rng.pick(op.dtypes), rng.shape(2, 3000)}}};
  if (rng.one_in(2)) call.attributes["dtype"] = std::string(name_of(rng.pick(all_dtypes())));
  return call;
}

}  // namespace

Op one_hot_op() {
  using enum DType;
  return {.name = "OneHot",
          .family = "fill",
          .inputs = {{"indices"}, {"depth", InputKind::attribute}, {"values"}},
          .outputs = {"output"},
          .attributes = {{.name = "depth", .kind = AttributeKind::tensor, .required = true},
                         {"axis", AttributeKind::integer, Int{-1}}},
          .dtypes = {int64, int32, int16, int8, uint64, uint32, uint16, uint8, float32, float16,
                     float64, bfloat16},
          .infer = infer_one_hot,
          .reference = one_hot_reference,
          .sample = sample_one_hot,
          .distribution = one_hot_distribution,
          .variants = {remap_variant("classes", "a thread writes four elements", plan_one_hot)}};
}

Op eye_like_op() {
  return {.name = "EyeLike",
          .family = "fill",
          .inputs = {{"input"}},
          .outputs = {"output"},
          .attributes = {{"dtype", AttributeKind::dtype}, {"k", AttributeKind::integer, Int{0}}},
          .dtypes = all_dtypes(),
          .infer = infer_eye,
          .reference = eye_reference,
          .sample = sample_eye,
          .variants = {vec4s_variant(plan_eye)}};
}

}  // namespace wgk::fill
