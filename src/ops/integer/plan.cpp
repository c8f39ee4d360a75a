// What comes before and after the tiles, and the direct convolution.

#include <numeric>

#include "core/dtype.h"
#include "ops/integer/integer.h"
#include "ops/integer/product.h"
#include "shader/lib/broadcast.h"

namespace wgk::integer {
namespace {

constexpr Int kPassThreads = 256;
/// With fewer channels in a group's result, a tile would be nearly all padding.
constexpr Int kFewestTiledChannels = 4;

void add_direct(Planner& planner, const Product& p, const Slot& b, const Slot& y) {
  Dispatch& dispatch =
      planner.dispatch("integer/direct.wgsl", kPassThreads, ceil_div(y.size(), kPassThreads));
  add_zero_points(dispatch, planner, p);
  add_window(dispatch, p.window);
  dispatch.reads("a", planner.input(p.a.input).as(DType::uint8))
      .reads("b", b.as(DType::uint8))
      .writes("y", y)
      .uniform("m", p.m)
      .uniform("n", p.n)
      .uniform("k", p.k)
      .uniform("groups", p.batch.sizes[1]);
}

void add_requantizing(Planner& planner, const Product& p, const Slot& sums, const Slot& y) {
  const PerLine a = p.a.scale.value_or(PerLine{});
  const PerLine b = p.b.scale.value_or(PerLine{});
  const Slot a_scale = as_real(planner, a.input);
  const Slot b_scale = as_real(planner, b.input);
  const Slot y_scale = as_real(planner, p.y_scale.value_or(0));
  Dispatch& dispatch = planner.dispatch("integer/requantize.wgsl", kPassThreads,
                                        ceil_div(y.size(), 4 * kPassThreads));
  add_per_line(dispatch, "a_scale", a_scale, a);
  add_per_line(dispatch, "b_scale", b_scale, b);
  add_batch(dispatch, p);
  if (p.bias) dispatch.reads("bias", planner.input(*p.bias));
  dispatch.reads("sums", sums, Access::vec4)
      .reads("y_scale", y_scale)
      .reads("y_zero_point", planner.input(p.y_zero_point.value_or(0)))
      .writes("y", y, Access::vec4)
      .set("BIAS", p.bias.has_value())
      .uniform("lowest", lowest(y.dtype))
      .uniform("highest", highest(y.dtype));
}

/// Moves the channels of `x` from the end to their place after the batch, or back.
Slot with_channels_moved(Planner& planner, const ShapedSlot& x, bool to_the_end,
                         std::vector<Slot> target) {
  Shape perm(x.shape.size());
  std::iota(perm.begin(), perm.end(), 0);
  std::rotate(perm.begin() + 1, to_the_end ? perm.begin() + 2 : perm.end() - 1, perm.end());
  return compose(planner, "Transpose", {{"perm", perm}}, {x}, std::move(target))[0].slot;
}

void plan_product(Planner& planner, Multiply multiply) {
  const Product p = describe(planner.call());
  const Slot y = planner.output();
  const Slot b = p.channels_last ? with_channels_moved(planner, planner.shaped_input(0), false, {})
                                 : planner.input(p.b.input);
  if (!p.y_scale) return multiply(planner, p, b, y);
  // A pass of its own, since one shader would need more bindings than WebGPU promises.
  const Slot sums = planner.scratch(DType::int32, y.size());
  multiply(planner, p, b, sums);
  if (!p.channels_last) return add_requantizing(planner, p, sums, y);
  const Slot channels_first = planner.scratch(y.dtype, y.size());
  add_requantizing(planner, p, sums, channels_first);
  Shape shape = p.result.shape;
  std::rotate(shape.begin() + 1, shape.end() - 1, shape.end());
  with_channels_moved(planner, channels_first.shaped(shape), true, {y});
}

Verdict judge_direct(const Call& call, const Capabilities&) {
  const Product p = describe(call);
  if (call.inputs[0].size() == 0) return Verdict::cannot("x is empty");
  return p.m < kFewestTiledChannels ? Verdict::should() : Verdict::could("tiles share their loads");
}

Verdict judge_tensor(const Call&, const Capabilities& device) {
  if (!device.int8_matrix) return Verdict::cannot("the device has no int8 subgroup matrices");
  return device.kind == AdapterKind::software ? Verdict::could("the device only emulates them")
                                              : Verdict::should();
}

}  // namespace

void add_per_line(Dispatch& dispatch, const std::string& name, const Slot& slot,
                  const PerLine& at) {
  dispatch.reads(name, slot)
      .uniform(name + "_matrix", at.matrix_stride)
      .uniform(name + "_line", at.line_stride);
}

void add_zero_points(Dispatch& dispatch, const Planner& planner, const Product& p) {
  for (const auto& [name, factor] : {std::pair("a", p.a), std::pair("b", p.b)}) {
    const bool is_unsigned = planner.input(factor.input).dtype == DType::uint8;
    dispatch.set(text("{}.name", name), name)
        .set(text("{}.zero_point", name), factor.zero_point.has_value())
        .uniform(text("{}_flip", name), is_unsigned ? 0x80808080 : 0);
    if (!factor.zero_point) continue;
    add_per_line(dispatch, text("{}_zero_point", name),
                 planner.input(factor.zero_point->input).as(DType::uint8), *factor.zero_point);
  }
}

void add_batch(Dispatch& dispatch, const Product& p) {
  Walk batch = simplify(p.batch);
  if (batch.sizes.empty()) batch = {.sizes = {1}, .strides = {{0}, {0}}};
  set_broadcasts(dispatch, batch, {0, 1});
  dispatch.set("INPUTS", 2).uniform("m", p.m).uniform("n", p.n);
}

void add_window(Dispatch& dispatch, const Window& window) {
  dispatch.set("AXES", std::ssize(window))
      .uniform("pixels", count(each(window, &WindowAxis::input)))
      .uniform("taps", count(each(window, &WindowAxis::kernel)))
      .uniforms_for("input", each(window, &WindowAxis::input))
      .uniforms_for("output", each(window, &WindowAxis::output))
      .uniforms_for("kernel", each(window, &WindowAxis::kernel))
      .uniforms_for("stride", each(window, &WindowAxis::stride))
      .uniforms_for("dilation", each(window, &WindowAxis::dilation))
      .uniforms_for("before", each(window, &WindowAxis::before));
}

std::vector<Variant> product_variants(bool convolution) {
  std::vector<Variant> all{
      {.name = "direct",
       .summary = "one thread for each result",
       .judge = judge_direct,
       .plan = [](Planner& planner) { plan_product(planner, add_direct); }},
      {.name = "tensor",
       .summary = "tiles in workgroup memory, multiplied as int8 subgroup matrices",
       .tunables = tile_tunables(),
       .judge = judge_tensor,
       .plan = [](Planner& planner) { plan_product(planner, add_tensor_tiles); }},
      {.name = "tiled",
       .summary = "tiles in workgroup memory, multiplied by packed dot products",
       .tunables = tile_tunables(),
       .plan = [](Planner& planner) { plan_product(planner, add_dot_tiles); }}};
  if (!convolution) all.erase(all.begin());
  return all;
}

Variant quantizing_variant() {
  const auto plan = [](Planner& planner) {
    const auto a = compose(planner, "DynamicQuantizeLinear", {}, {planner.shaped_input(0)});
    std::vector inputs{a[0].slot, planner.input(1), a[1].slot, planner.input(2), a[2].slot};
    for (std::size_t i = 3; i < planner.call().inputs.size(); ++i)
      inputs.push_back(planner.input(i));
    planner.include(after_quantizing(planner.call()), inputs, std::vector{planner.output()});
  };
  return {.name = "composed",
          .summary = "DynamicQuantizeLinear, then MatMulIntegerToFloat",
          .plan = plan};
}

}  // namespace wgk::integer
