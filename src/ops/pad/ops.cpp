#include <algorithm>
#include <array>

#include "core/dtype.h"
#include "core/text.h"
#include "ops/axes.h"
#include "ops/compose.h"
#include "ops/named_choice.h"
#include "ops/pad/pad.h"
#include "shader/lib/remap.h"

namespace wgk::pad {
namespace {

void read_value(const Call& call, Padding& padding) {
  padding.value = Array({.dtype = call.inputs[0].dtype});
  padding.value_is_input = call.inputs.size() > 1 && call.inputs[1].size() > 0;
  if (padding.value_is_input) {
    expect_same_dtype(call, 0, 1);
    if (call.inputs[1].size() > 1) {
      refuse("constant_value has shape {}; expected a single number", call.inputs[1].shape);
    }
    if (call.has("value")) refuse("value and constant_value are both given; expected one");
  }
  if (!call.has("value")) return;
  const Array given = call.tensor("value");
  if (given.size() != 1) refuse("value has shape {}; expected a single number", given.shape());
  if (is_float(given.dtype()) || is_float(padding.value.dtype())) {
    padding.value.set_real(0, given.real(0));
  } else {
    padding.value.set_integer(0, given.integer(0));
  }
}

void plan(Planner& planner) {
  const Padding padding = describe(planner.call());
  const Shape& shape = planner.call().inputs[0].shape;
  const auto changes = [&](std::size_t axis) {
    return padding.kept[axis] != shape[axis] || padding.output[axis] != shape[axis];
  };
  std::size_t first = 0;
  std::size_t end = shape.size();
  while (first < end && !changes(first)) ++first;
  while (first < end && !changes(end - 1)) --end;
  const Slot y = planner.output();
  if (count(shape) == 0 && !padding.value_is_input) {
    compose(planner, "ConstantOfShape",
            {{"input", padding.output}, {"value", to_attribute(padding.value)}}, {}, {y});
    return;
  }
  if (count(shape) == 0 || first == end) {
    const ShapedSlot all = first == end ? planner.shaped_input(0) : planner.input(1).shaped({});
    compose(planner, "Expand", {{"shape", padding.output}}, {all}, {y});
    return;
  }
  const auto part = [&](const Shape& all) { return Shape(&all[first], &all[end - 1] + 1); };
  const DType bits = bits_dtype(size_of(y.dtype));
  const bool reads_value = padding.mode == Mode::constant && padding.value_is_input;
  Dispatch& dispatch = dispatch_remap(planner, "pad/pad.wgsl", planner.input(0).as(bits),
                                      y.as(bits), remap_between(shape, padding.output, first, end));
  dispatch.set("MODE", planner.call().string("mode"))
      .set("READS_VALUE", reads_value)
      .set("WIDE_VALUE", size_of(bits) == 8)
      .uniform("value_low", padding.value.integer(0) & 0xFFFFFFFF)
      .uniform("value_high", padding.value.integer(0) >> 32)
      .uniforms_for("cropped", part(padding.cropped))
      .uniforms_for("kept", part(padding.kept))
      .uniforms_for("before", part(padding.before));
  if (reads_value) dispatch.reads("value", planner.input(1).as(bits));
}

}  // namespace

Padding describe(const Call& call) {
  const Shape& shape = call.inputs[0].shape;
  Padding padding{.mode = named_choice<Mode>(call, "mode", {"constant", "reflect", "edge", "wrap"}),
                  .cropped = Shape(shape.size()),
                  .kept = shape,
                  .before = Shape(shape.size()),
                  .output = shape};
  read_value(call, padding);
  const std::vector<std::size_t> axes = listed_axes(call);
  const Shape& pads = call.integers("pads");
  const auto fits = [](Int size) { return size >= -kMaxElements && size <= kMaxElements; };
  if (pads.size() != 2 * axes.size() || !std::ranges::all_of(pads, fits)) {
    refuse("pads is {}; expected two sizes within {} for each of {} axes", pads, kMaxElements,
           axes.size());
  }
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const std::size_t axis = axes[i];
    const Int before = pads[i];
    const Int after = pads[axes.size() + i];
    padding.cropped[axis] = std::max<Int>(-before, 0);
    padding.kept[axis] =
        std::max<Int>(shape[axis] - padding.cropped[axis] + std::min<Int>(after, 0), 0);
    padding.before[axis] = std::max<Int>(before, 0);
    padding.output[axis] += before + after;
    if (padding.output[axis] < 0) {
      refuse("pads {} take {} from axis {}; expected at most its size, {}", pads, -before - after,
             axis, shape[axis]);
    }
    if (padding.mode != Mode::constant && padding.kept[axis] == 0 && padding.output[axis] > 0) {
      refuse("axis {} of {} has nothing left to repeat; expected the mode constant", axis, shape);
    }
  }
  return padding;
}

std::vector<Op> ops() {
  using enum AttributeKind;
  return {{.name = "Pad",
           .family = "pad",
           .inputs = {{"data"},
                      {"pads", InputKind::attribute},
                      {"constant_value", InputKind::optional},
                      {"axes", InputKind::attribute}},
           .outputs = {"output"},
           .attributes = {{.name = "pads", .kind = integers, .required = true},
                          {"axes", integers},
                          {"mode", string, "constant"},
                          {"value", tensor}},
           .dtypes = all_dtypes(),
           .infer =
               [](const Call& call) {
                 return std::vector{TensorType{call.inputs[0].dtype, describe(call).output}};
               },
           .reference = reference,
           .sample = sample,
           .variants = {remap_variant("gather", "each thread fetches four outputs", plan)}}};
}

}  // namespace wgk::pad
