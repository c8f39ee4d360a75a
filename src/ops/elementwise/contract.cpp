#include "core/dtype.h"
#include "core/text.h"
#include "ops/elementwise/chain.h"

namespace wgk::elementwise {
namespace {

Shape broadcast_shape(const Call& call) {
  Shape shape;
  for (const TensorType& input : call.inputs) {
    const std::optional<Shape> both = broadcast(shape, input.shape);
    if (!both) {
      refuse("shapes {} and {} do not broadcast; from the last axis on, sizes must be equal or 1",
             shape, input.shape);
    }
    shape = *both;
  }
  return shape;
}

void check_clip(const Call& call) {
  for (const std::string_view bound : {"min", "max"}) {
    const std::optional<std::size_t> input = call.input_named(bound);
    if (input && call.has(bound)) {
      refuse("{} is given both as an attribute and as an input; expected one of the two", bound);
    }
    if (input && call.inputs[*input].size() != 1) {
      refuse("input {} has shape {}; expected a scalar", bound, call.inputs[*input].shape);
    }
    if (call.has(bound) && !is_real(computed_as(call.inputs[0].dtype))) {
      refuse("attribute {} is for floats; for {}, it must be an input", bound,
             call.inputs[0].dtype);
    }
  }
}

void check_choice(const Call& call, std::string_view name, std::string_view a, std::string_view b) {
  if (!call.has(name) || call.string(name) == a || call.string(name) == b) return;
  refuse(R"(attribute {} is "{}"; expected "{}" or "{}")", name, call.string(name), a, b);
}

}  // namespace

std::vector<TensorType> infer(const Call& call) {
  const std::string_view name = call.op->name;
  const TensorType& first = call.inputs[0];
  if (name == "Cast") return {{.dtype = parse_dtype(call.string("to")), .shape = first.shape}};
  if (name == "CastLike") return {{.dtype = call.inputs[1].dtype, .shape = first.shape}};
  const std::size_t leader = name == "Where" ? 1 : 0;
  if (name == "Pow") {
    const DType exponent = call.inputs[1].dtype;
    if (exponent == DType::boolean ||
        (is_float(exponent) && !is_real(exponent) && exponent != first.dtype)) {
      refuse("input Y is {}; expected float32, float16 or an integer dtype", exponent);
    }
  } else {
    for (std::size_t i = leader + 1; i < call.inputs.size(); ++i)
      expect_same_dtype(call, leader, i);
  }
  check_choice(call, "direction", "LEFT", "RIGHT");
  check_choice(call, "approximate", "none", "tanh");
  if (name == "Clip") {
    check_clip(call);
    return {first};
  }
  const Shape shape = broadcast_shape(call);
  if (name == "PRelu" && shape != first.shape) {
    refuse("slope has shape {}, which does not broadcast to X's {}", call.inputs[1].shape,
           first.shape);
  }
  const bool tests = function_named(name).signature->tests;
  return {{.dtype = tests ? DType::boolean : call.inputs[leader].dtype, .shape = shape}};
}

}  // namespace wgk::elementwise
