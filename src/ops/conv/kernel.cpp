#include "ops/conv/kernel.h"

#include <algorithm>

#include "core/text.h"

namespace wgk::conv {
namespace {

/// Output `o` of the transposed axis is phase `(o + before) % stride` of a pixel of this one.
WindowAxis subpixel_axis(const WindowAxis& axis) {
  WindowAxis sliding{.input = axis.input,
                     .kernel = subpixel_taps(axis),
                     .dilation = axis.stride == 1 ? axis.dilation : 1,
                     .output = ceil_div(axis.before % axis.stride + axis.output, axis.stride)};
  sliding.before = sliding.extent() - 1 - axis.before / axis.stride;
  return sliding;
}

/// The uniforms `name`_image, `name`_channel and `name`_step for each spatial axis.
void add_strides(Dispatch& dispatch, std::string_view name, const Shape& sizes, Int channels,
                 bool channels_last) {
  Shape steps = strides_of(sizes);
  for (Int& step : steps) step *= channels_last ? channels : 1;
  dispatch.uniform(text("{}_image", name), count(sizes) * channels)
      .uniform(text("{}_channel", name), channels_last ? 1 : count(sizes))
      .uniforms_for(text("{}_step", name), steps);
}

void add_phases(Dispatch& dispatch, const Conv& p, const Sliding& sliding) {
  const Shape sizes = each(sliding.given, &WindowAxis::output);
  Shape crops;
  for (const WindowAxis& axis : sliding.given) crops.push_back(axis.before % axis.stride);
  add_strides(dispatch, "y", sizes, p.groups * p.outputs, p.y_last);
  dispatch.uniforms_for("y_size", sizes)
      .uniforms_for("crop", crops)
      .uniforms_for("phases", each(sliding.given, &WindowAxis::stride))
      .uniforms_for("blocks", each(sliding.window, &WindowAxis::output));
}

}  // namespace

Sliding sliding_of(const Conv& p) {
  Sliding sliding{.given = p.window, .columns = p.outputs};
  if (p.window.size() == 1) sliding.given.insert(sliding.given.begin(), WindowAxis{});
  for (const WindowAxis& axis : sliding.given) {
    sliding.window.push_back(p.transposed ? subpixel_axis(axis) : axis);
    if (p.transposed) sliding.columns *= axis.stride;
  }
  sliding.pixels = p.images * count(each(sliding.window, &WindowAxis::output));
  sliding.k = p.inputs * count(each(sliding.window, &WindowAxis::kernel));
  return sliding;
}

void add_patches(Dispatch& dispatch, const Conv& p, const Sliding& sliding) {
  const Window& window = sliding.window;
  add_strides(dispatch, "x", each(window, &WindowAxis::input), p.groups * p.inputs, p.x_last);
  dispatch.set("RANK", std::ssize(window))
      .uniform("inputs", p.inputs)
      .uniforms_for("x_size", each(window, &WindowAxis::input))
      .uniforms_for("grid", each(window, &WindowAxis::output))
      .uniforms_for("taps", each(window, &WindowAxis::kernel))
      .uniforms_for("stride", each(window, &WindowAxis::stride))
      .uniforms_for("dilation", each(window, &WindowAxis::dilation))
      .uniforms_for("before", each(window, &WindowAxis::before));
}

bool has_vec4_results(const Conv& p, const Sliding& sliding) {
  if (p.y_last) return p.outputs % 4 == 0;
  return sliding.columns == p.outputs && sliding.pixels / p.images % 4 == 0;
}

void add_results(Planner& planner, Dispatch& dispatch, const Conv& p, const Sliding& sliding,
                 Access access) {
  const bool has_phases = sliding.columns != p.outputs;
  set_activation(dispatch, p.activation);
  dispatch.reads("bias", input_or_stand_in(planner, p.bias), p.y_last ? access : Access::element)
      .reads("residual", input_or_stand_in(planner, p.residual), access)
      .set("Y_VEC4", access == Access::vec4)
      .set("Y_LAST", p.y_last)
      .set("PHASE_RANK", has_phases ? std::ssize(sliding.window) : 0)
      .uniform("has_bias", p.bias.has_value())
      .uniform("has_residual", p.residual.has_value())
      .uniform("outputs", p.outputs)
      .uniform("channels", p.groups * p.outputs)
      .uniform("image_pixels", sliding.pixels / p.images);
  if (has_phases) add_phases(dispatch, p, sliding);
}

Slot input_or_stand_in(Planner& planner, std::optional<std::size_t> input) {
  const bool given = input && planner.input(*input).bytes > 0;
  return given ? planner.input(*input) : planner.scratch(planner.output().dtype, 8);
}

}  // namespace wgk::conv
