#include <algorithm>
#include <numeric>

#include "core/text.h"
#include "ops/conv/conv.h"
#include "ops/named_inputs.h"

namespace wgk::conv {
namespace {

bool is_set(const Call& call, std::string_view flag) { return call.has(flag) && call.flag(flag); }

Int groups_of(const Call& call) {
  const Int groups = call.integer("group");
  if (groups < 1 || groups > kMaxElements) {
    refuse("group is {}; expected from 1 to {}", groups, kMaxElements);
  }
  return groups;
}

Int per_group(std::string_view name, const Shape& shape, Int channels, Int groups) {
  if (channels % groups != 0) {
    refuse("{} is {}, with {} channels; expected a multiple of group, which is {}", name, shape,
           channels, groups);
  }
  return channels / groups;
}

/// The product of the strides.
Int phases_of(const Window& window) {
  const Shape strides = each(window, &WindowAxis::stride);
  check_shape(strides);
  return count(strides);
}

/// What W must be, given how many outputs it has.
Shape weights_shape(const Conv& p) {
  Shape shape;
  for (const WindowAxis& axis : p.window) {
    shape.push_back(p.packed && p.transposed ? subpixel_taps(axis) : axis.kernel);
  }
  if (p.packed) {
    const Int phases = p.transposed ? phases_of(p.window) : 1;
    shape.insert(shape.end(), {p.inputs, p.groups * p.outputs * phases});
  } else if (p.transposed) {
    shape.insert(shape.begin(), {p.groups * p.inputs, p.outputs});
  } else {
    shape.insert(shape.begin(), {p.groups * p.outputs, p.inputs});
  }
  return shape;
}

Shape spatial_list(const Call& call, std::string_view name, std::size_t rank) {
  Shape values = call.has(name) ? call.integers(name) : Shape{};
  if (values.empty()) values.assign(rank, 1);
  const auto fits = [](Int value) { return value >= 1 && value <= kMaxElements; };
  if (values.size() != rank || !std::ranges::all_of(values, fits)) {
    refuse("{} is {}; expected a list of {}, each from 1 to {}", name, values, rank, kMaxElements);
  }
  return values;
}

}  // namespace

Shape Conv::result_shape() const {
  Shape shape = each(window, &WindowAxis::output);
  shape.insert(y_last ? shape.end() : shape.begin(), groups * outputs);
  shape.insert(shape.begin(), images);
  return shape;
}

Int subpixel_taps(const WindowAxis& axis) {
  return axis.stride == 1 ? axis.kernel : ceil_div(axis.extent(), axis.stride);
}

Conv describe_sizes(const Call& call, const Shape& x, const Shape& w) {
  if (x.size() < 3) refuse("X is {}; expected a batch, channels and one or more spatial axes", x);
  if (w.size() != x.size()) refuse("W is {}; expected {} axes, as X has in {}", w, x.size(), x);
  Conv p{.images = x[0],
         .groups = groups_of(call),
         .transposed = call.op->name == "ConvTranspose" || is_set(call, "transposed"),
         .packed = call.op->name == "PackedConv",
         .x_last = is_set(call, "x_channels_last"),
         .y_last = is_set(call, "y_channels_last")};
  p.inputs = per_group("X", x, p.x_last ? x.back() : x[1], p.groups);

  const std::size_t rank = x.size() - 2;
  const auto input = std::span(x).subspan(p.x_last ? 1 : 2, rank);
  const auto kernel = p.packed ? std::span(call.integers("kernel_shape")) : std::span(w).last(rank);
  p.window = (p.transposed ? transposed_window_of : window_of)(call, input, kernel);

  if (p.packed) {
    p.outputs = w.back() / p.groups / (p.transposed ? phases_of(p.window) : 1);
  } else {
    p.outputs = p.transposed ? w[1] : per_group("W", w, w[0], p.groups);
  }
  if (const Shape expected = weights_shape(p); w != expected) {
    refuse("W is {}; expected {} for X's {} channels with group {}", w, expected,
           p.groups * p.inputs, p.groups);
  }
  return p;
}

Conv describe(const Call& call) {
  expect_same_dtype(call, 0, 1);
  Conv p = describe_sizes(call, call.inputs[0].shape, call.inputs[1].shape);
  const DType dtype = call.inputs[0].dtype;
  expect_type(call, "B", {dtype, {p.groups * p.outputs}});
  expect_type(call, "Z", {dtype, p.result_shape()});
  p.bias = call.input_named("B");
  p.residual = call.input_named("Z");
  p.activation = activation_of(call);
  return p;
}

Subpixel describe_subpixel(const Call& call) {
  const Shape& w = call.inputs[0].shape;
  if (w.size() < 3 || std::ranges::count(w.begin() + 2, w.end(), 0) > 0) {
    refuse("W is {}; expected two axes of channels, and then a kernel that is not empty", w);
  }
  const std::size_t rank = w.size() - 2;
  Subpixel p{.groups = groups_of(call), .outputs = w[1]};
  p.inputs = per_group("W", w, w[0], p.groups);
  Shape columns = spatial_list(call, "strides", rank);
  const Shape dilations = spatial_list(call, "dilations", rank);
  for (std::size_t i = 0; i < rank; ++i) {
    p.window.push_back({.kernel = w[i + 2], .stride = columns[i], .dilation = dilations[i]});
    p.result_shape.push_back(subpixel_taps(p.window.back()));
  }
  columns.insert(columns.end(), {p.groups, p.outputs});
  check_shape(columns);
  p.result_shape.insert(p.result_shape.end(), {p.inputs, count(columns)});
  return p;
}

Packing packing_of(const Call& call) {
  const Conv p = describe(call);
  if (p.transposed) {
    return {"SubpixelWeights",
            {{"group", p.groups},
             {"strides", each(p.window, &WindowAxis::stride)},
             {"dilations", each(p.window, &WindowAxis::dilation)}}};
  }
  Shape axes(p.window.size());
  std::iota(axes.begin(), axes.end(), 2);
  axes.insert(axes.end(), {1, 0});
  return {"Transpose", {{"perm", axes}}};
}

Attributes packed_attributes(const Call& call) {
  const Conv p = describe(call);
  Attributes attributes = call.attributes;
  attributes["kernel_shape"] = each(p.window, &WindowAxis::kernel);
  attributes["transposed"] = Int{p.transposed};
  return attributes;
}

Shape to_channels_last(Int rank) {
  Shape axes(static_cast<std::size_t>(rank));
  std::iota(axes.begin(), axes.end(), 0);
  std::rotate(axes.begin() + 1, axes.begin() + 2, axes.end());
  return axes;
}

Shape to_channels_first(Int rank) {
  Shape axes(static_cast<std::size_t>(rank));
  std::iota(axes.begin(), axes.end(), 0);
  std::rotate(axes.begin() + 1, axes.end() - 1, axes.end());
  return axes;
}

}  // namespace wgk::conv
