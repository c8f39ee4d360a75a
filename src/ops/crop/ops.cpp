// CenterCropPad: one Slice, and then a Concat with zeros for each axis that grows.

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/dtype.h"
#include "core/rng.h"
#include "core/text.h"
#include "ops/compose.h"

namespace wgk::crop {
namespace {

std::vector<TensorType> infer(const Call& call) {
  TensorType output = call.inputs[0];
  const Shape& sizes = call.integers("shape");
  Shape axes(output.shape.size());
  std::iota(axes.begin(), axes.end(), 0);
  if (call.has("axes")) axes = call.integers("axes");
  if (sizes.size() != axes.size()) {
    refuse("shape is {}; expected one size for each of the axes {}", sizes, axes);
  }
  std::vector<bool> named(output.shape.size());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const std::size_t axis = normalize_axis(axes[i], output.shape);
    if (named[axis]) refuse("axes {} name axis {} twice; expected each once", axes, axis);
    named[axis] = true;
    output.shape[axis] = sizes[i];
  }
  return {output};
}

void reference(const Call& /*call*/, Arrays inputs, std::span<Array> outputs) {
  const Shape& from = inputs[0]->shape();
  const Shape& to = outputs[0].shape();
  const Shape strides = strides_of(to);
  for (Int i = 0; i < outputs[0].size(); ++i) {
    Int source = 0;
    bool inside = true;
    for (std::size_t axis = 0; axis < to.size() && inside; ++axis) {
      const Int place = i / strides[axis] % to[axis] + (from[axis] - to[axis]) / 2;
      inside = place >= 0 && place < from[axis];
      source = source * from[axis] + place;
    }
    if (inside) outputs[0].set_integer(i, inputs[0]->integer(source));
  }
}

ShapedSlot zeros(Planner& planner, const Shape& shape, std::vector<Slot> into = {}) {
  const TensorAttribute zero = to_attribute(Array({.dtype = planner.output().dtype}));
  return compose(planner, "ConstantOfShape", {{"input", shape}, {"value", zero}}, {},
                 std::move(into))[0];
}

void plan(Planner& planner) {
  const Shape& to = planner.call().outputs[0].shape;
  ShapedSlot x = planner.shaped_input(0);
  if (x.slot.bytes == 0) {
    zeros(planner, to, {planner.output()});
    return;
  }
  Shape starts;
  Shape ends;
  std::vector<std::size_t> growing;
  for (std::size_t axis = 0; axis < to.size(); ++axis) {
    starts.push_back(std::max<Int>(x.shape[axis] - to[axis], 0) / 2);
    ends.push_back(starts.back() + to[axis]);
    if (to[axis] > x.shape[axis]) growing.push_back(axis);
  }
  const auto output_if = [&](bool last) {
    return std::vector<Slot>(last ? 1 : 0, planner.output());
  };
  x = compose(planner, "Slice", {{"starts", starts}, {"ends", ends}}, {x},
              output_if(growing.empty()))[0];
  for (const std::size_t axis : growing) {
    Shape before = x.shape;
    Shape after = x.shape;
    before[axis] = (to[axis] - x.shape[axis]) / 2;
    after[axis] = to[axis] - x.shape[axis] - before[axis];
    const ShapedSlot margin = zeros(planner, after);
    x = compose(planner, "Concat", {{"axis", static_cast<Int>(axis)}},
                {margin.slot.shaped(before), x, margin}, output_if(axis == growing.back()))[0];
  }
}

Sample sample(const Op& op, Rng& rng) {
  const Int rank = rng.between(1, 4);
  Sample call{.inputs = {{rng.pick(op.dtypes), rng.shape(rank, 2000)}}};
  const bool all = rng.one_in(2);
  Shape axes;
  Shape sizes;
  for (Int axis = 0; axis < rank; ++axis) {
    if (!all && axis > 0 && rng.one_in(2)) continue;
    axes.push_back(rng.spelling_of(axis, rank));
    sizes.push_back(std::max<Int>(call.inputs[0].shape[std::size_t(axis)] + rng.between(-3, 3), 1));
  }
  call.attributes["shape"] = sizes;
  if (!all) call.attributes["axes"] = axes;
  return call;
}

}  // namespace

std::vector<Op> ops() {
  return {{.name = "CenterCropPad",
           .family = "crop",
           .inputs = {{.name = "input_data"}, {.name = "shape", .kind = InputKind::attribute}},
           .outputs = {"output_data"},
           .attributes = {{.name = "shape", .kind = AttributeKind::integers, .required = true},
                          {.name = "axes", .kind = AttributeKind::integers}},
           .dtypes = all_dtypes(),
           .infer = infer,
           .reference = reference,
           .sample = sample,
           .variants = {{.name = "composed",
                         .summary = "a Slice, and a Concat with zeros for each axis that grows",
                         .plan = plan}}}};
}

}  // namespace wgk::crop
