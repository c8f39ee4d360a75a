// Operators that need no kernel: views of a buffer under another shape, and what the host knows.

#include <algorithm>

#include "core/dtype.h"
#include "core/planner.h"
#include "core/rng.h"
#include "ops/view/view.h"

namespace wgk::view {
namespace {

Shape sample_shape(const Op& op, Rng& rng, Attributes& attributes) {
  Shape shape = rng.shape(rng.between(0, 4), 500);
  const Int rank = std::ssize(shape);
  if (op.name == "Reshape") {
    Shape sizes(shape.rbegin(), shape.rend());
    if (count(shape) > 0 && rank > 0 && rng.one_in(2)) sizes[0] = -1;
    attributes = {{"shape", sizes}, {"allowzero", Int{1}}};
  } else if (op.name == "Flatten") {
    attributes["axis"] = rng.between(-rank, rank);
  } else if (op.name == "Shape") {
    attributes = {{"start", rng.between(-5, 5)}, {"end", rng.between(-5, 5)}};
  } else if (op.attribute("axes") != nullptr) {
    const Int axis = rng.between(0, rank);
    if (op.name == "Squeeze") shape.insert(shape.begin() + axis, 1);
    attributes["axes"] = Shape{rng.spelling_of(axis, rank + 1)};
  }
  return shape;
}

Sample sample(const Op& op, Rng& rng) {
  Sample call;
  const Shape shape = sample_shape(op, rng, call.attributes);
  if (op.inputs.empty()) {
    call.attributes[rng.one_in(2) ? "value_ints" : "value_floats"] = shape;
  } else {
    call.inputs = {{.dtype = rng.pick(op.dtypes), .shape = shape}};
  }
  return call;
}

Op op_of(Origin origin, std::string_view name, std::vector<InputSpec> inputs,
         std::string_view output, std::vector<AttributeSpec> attributes) {
  const bool view = origin == Origin::view;
  return {.name = name,
          .family = "view",
          .inputs = std::move(inputs),
          .outputs = {output},
          .attributes = std::move(attributes),
          .dtypes = dtypes_of_any_width(),
          .origin = origin,
          .sample = sample,
          .variants = {{.name = view ? "view" : "host",
                        .summary = view ? "shares the input's buffer, with no dispatch"
                                        : "uploads what the host knows, with no dispatch",
                        .plan = [](Planner&) {}}}};
}

template <Shape (*ShapeOf)(const Call&)>
Op as_view(Op op) {
  op.infer = [](const Call& call) -> std::vector<TensorType> {
    return {{.dtype = call.inputs[0].dtype, .shape = ShapeOf(call)}};
  };
  op.reference = [](const Call&, Arrays inputs, std::span<Array> outputs) {
    std::ranges::copy(inputs[0]->bytes(), outputs[0].bytes().begin());
  };
  return op;
}

template <Array (*ValuesOf)(const Call&)>
Op as_known(Op op, std::string in_cpp = {}) {
  op.spelling.cpp = std::move(in_cpp);
  op.infer = [](const Call& call) { return std::vector{ValuesOf(call).type()}; };
  op.reference = [](const Call& call, Arrays, std::span<Array> outputs) {
    outputs[0] = ValuesOf(call);
  };
  return op;
}

Shape same_shape(const Call& call) { return call.inputs[0].shape; }

}  // namespace

std::vector<Op> ops() {
  using enum AttributeKind;
  using enum Origin;
  const InputSpec axes{"axes", InputKind::attribute};
  return {
      as_view<same_shape>(op_of(view, "Identity", {{"input"}}, "output", {})),
      as_view<flattened>(
          op_of(view, "Flatten", {{"input"}}, "output", {{"axis", integer, Int{1}}})),
      as_view<reshaped>(op_of(view, "Reshape", {{"data"}, {"shape", InputKind::attribute}},
                              "reshaped",
                              {{"shape", integers, {}, true}, {"allowzero", flag, Int{0}}})),
      as_view<squeezed>(op_of(view, "Squeeze", {{"data"}, axes}, "squeezed", {{"axes", integers}})),
      as_view<unsqueezed>(
          op_of(view, "Unsqueeze", {{"data"}, axes}, "expanded", {{"axes", integers, {}, true}})),
      as_known<shape_values>(
          op_of(host, "Shape", {{"data"}}, "shape", {{"start", integer, Int{0}}, {"end", integer}}),
          "shape_of"),
      as_known<size_value>(op_of(host, "Size", {{"data"}}, "size", {}), "element_count"),
      as_known<constant_values>(op_of(host, "Constant", {}, "output",
                                      {{"value", tensor},
                                       {"value_float", real},
                                       {"value_floats", reals},
                                       {"value_int", integer},
                                       {"value_ints", integers}})),
  };
}

}  // namespace wgk::view
