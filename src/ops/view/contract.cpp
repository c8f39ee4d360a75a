#include <algorithm>

#include "core/text.h"
#include "ops/view/view.h"

namespace wgk::view {
namespace {

/// For each of `rank` axes, whether `axes` names it.
std::vector<bool> named_axes(const std::vector<Int>& axes, Int rank) {
  std::vector<bool> named(static_cast<std::size_t>(rank));
  for (const Int axis : axes) {
    if (axis < -rank || axis >= rank) refuse("axis {} is out of range for rank {}", axis, rank);
    const auto index = static_cast<std::size_t>(axis < 0 ? axis + rank : axis);
    if (named[index]) refuse("axes {} name axis {} twice; expected each once", axes, index);
    named[index] = true;
  }
  return named;
}

Array integers(const std::vector<Int>& values, const Shape& shape) {
  Array array({.dtype = DType::int64, .shape = shape});
  std::ranges::copy(std::as_bytes(std::span(values)), array.bytes().begin());
  return array;
}

Array reals(const std::vector<double>& values, const Shape& shape) {
  Array array({.dtype = DType::float32, .shape = shape});
  for (std::size_t i = 0; i < values.size(); ++i) array.set_real(static_cast<Int>(i), values[i]);
  return array;
}

}  // namespace

Shape reshaped(const Call& call) {
  const TensorType& data = call.inputs[0];
  const Shape& asked = call.integers("shape");
  if (std::ranges::count(asked, -1) > 1)
    refuse("shape {} has -1 twice; expected at most once", asked);
  Shape shape = asked;
  Int* open = nullptr;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == -1) {
      open = &shape[axis];
      *open = 1;
    } else if (shape[axis] == 0 && !call.flag("allowzero")) {
      if (axis >= data.shape.size()) {
        refuse("the 0 in shape {} copies axis {}, which data {} lacks", asked, axis, data.shape);
      }
      shape[axis] = data.shape[axis];
    }
  }
  check_shape(shape);
  if (open != nullptr) {
    if (count(shape) == 0)
      refuse("the -1 in shape {} could be any size, since another is 0", asked);
    *open = data.size() / count(shape);
  }
  if (count(shape) != data.size()) {
    refuse("data {} has {} elements, which shape {} cannot hold", data.shape, data.size(), asked);
  }
  return shape;
}

Shape flattened(const Call& call) {
  const std::span sizes(call.inputs[0].shape);
  const Int rank = std::ssize(sizes);
  const Int axis = call.integer("axis");
  if (axis < -rank || axis > rank) {
    refuse("axis {} is out of range for shape {}; expected {} to {}", axis, call.inputs[0].shape,
           -rank, rank);
  }
  const auto split = static_cast<std::size_t>(axis < 0 ? axis + rank : axis);
  return {count(sizes.first(split)), count(sizes.subspan(split))};
}

Shape squeezed(const Call& call) {
  const Shape& shape = call.inputs[0].shape;
  const std::vector<Int> axes = call.has("axes") ? call.integers("axes") : Shape{};
  const std::vector<bool> named = named_axes(axes, std::ssize(shape));
  Shape kept;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (named[axis] && shape[axis] != 1) {
      refuse("axis {} of shape {} has size {}; expected 1", axis, shape, shape[axis]);
    }
    if (axes.empty() ? shape[axis] != 1 : !named[axis]) kept.push_back(shape[axis]);
  }
  return kept;
}

Shape unsqueezed(const Call& call) {
  const std::vector<Int>& axes = call.integers("axes");
  auto next = call.inputs[0].shape.begin();
  Shape shape;
  for (const bool added : named_axes(axes, call.inputs[0].rank() + std::ssize(axes))) {
    shape.push_back(added ? 1 : *next++);
  }
  return shape;
}

Array shape_values(const Call& call) {
  const Shape& shape = call.inputs[0].shape;
  const Int rank = std::ssize(shape);
  const auto clamped = [&](Int axis) {
    return std::clamp<Int>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  const Int start = clamped(call.integer("start"));
  const Int end = std::max(call.has("end") ? clamped(call.integer("end")) : rank, start);
  return integers({shape.begin() + start, shape.begin() + end}, {end - start});
}

Array size_value(const Call& call) { return integers({call.inputs[0].size()}, {}); }

Array constant_values(const Call& call) {
  if (call.attributes.size() != 1) {
    refuse("{} attributes were given; expected exactly one of {}", call.attributes.size(),
           join(call.op->attributes, &AttributeSpec::name));
  }
  const auto& [name, value] = *call.attributes.begin();
  if (name == "value_int") return integers({call.integer(name)}, {});
  if (name == "value_ints") return integers(call.integers(name), {std::ssize(call.integers(name))});
  if (name == "value_float") return reals({call.real(name)}, {});
  if (name == "value_floats") return reals(call.reals(name), {std::ssize(call.reals(name))});
  return call.tensor(name);
}

}  // namespace wgk::view
