// Calls in ONNX's layouts that repack their weights first, as a graph does once.

#include "ops/compose.h"
#include "ops/conv/kernel.h"

namespace wgk::conv {
namespace {

constexpr Int kCopyThreads = 256;

void plan_packed(Planner& planner) {
  const Call& call = planner.call();
  const Conv p = describe(call);
  Attributes attributes = packed_attributes(call);
  ShapedSlot x = planner.shaped_input(0);
  // The sizes of a transposed kernel's phases may overflow until this call has checked them.
  const Packing packing = packing_of(call);
  const ShapedSlot w =
      compose(planner, packing.op, packing.attributes, {planner.shaped_input(1)})[0];
  if (planner.tunable("CHANNELS_LAST", gains_from_channels_last(call, planner.device())) == 1) {
    x = compose(planner, "Transpose", {{"perm", to_channels_last(call.inputs[0].rank())}}, {x})[0];
    attributes["x_channels_last"] = Int{1};
  }
  const auto optional = [&](std::optional<std::size_t> input) {
    return input ? std::optional(planner.shaped_input(*input)) : std::nullopt;
  };
  compose(planner, "PackedConv", attributes, {x, w, optional(p.bias), optional(p.residual)},
          {planner.output()});
}

void plan_subpixel(Planner& planner) {
  const Subpixel p = describe_subpixel(planner.call());
  const DType bits = planner.output().dtype == DType::float16 ? DType::uint16 : DType::uint32;
  const Shape kernel = each(p.window, &WindowAxis::kernel);
  Shape gaps;
  for (const WindowAxis& axis : p.window) gaps.push_back(axis.stride == 1 ? 1 : axis.dilation);
  planner
      .dispatch("conv/subpixel.wgsl", kCopyThreads,
                ceil_div(planner.output().size(), kCopyThreads * 4))
      .reads("w", planner.input(0).as(bits))
      .writes("y", planner.output().as(bits), Access::vec4)
      .set("RANK", std::ssize(kernel))
      .uniform("inputs", p.inputs)
      .uniform("outputs", p.outputs)
      .uniform("columns", p.result_shape.back())
      .uniform("group_columns", p.result_shape.back() / p.groups)
      .uniform("kernel_size", count(kernel))
      .uniforms_for("kernel", kernel)
      .uniforms_for("w_step", strides_of(kernel))
      .uniforms_for("taps", Shape(p.result_shape.begin(), p.result_shape.end() - 2))
      .uniforms_for("stride", each(p.window, &WindowAxis::stride))
      .uniforms_for("gap", gaps);
}

}  // namespace

// On tensor cores, gathering a patch half by half takes longer than multiplying it.
bool gains_from_channels_last(const Call& call, const Capabilities& device) {
  const Conv p = describe(call);
  const bool tensor_cores = device.matrix && device.kind != AdapterKind::software;
  const Sliding sliding = sliding_of(p);
  return tensor_cores && call.inputs[0].dtype == DType::float16 && p.inputs % 8 == 0 &&
         sliding.k > p.inputs;
}

Variant packed_variant() {
  return {.name = "packed",
          .summary = "repacks the weights, and perhaps moves X's channels last, for PackedConv",
          .tunables = {{.name = "CHANNELS_LAST", .values = {0, 1}}},
          .judge =
              [](const Call& call, const Capabilities& device) {
                const Conv p = describe(call);
                return p.transposed || gains_from_channels_last(call, device)
                           ? Verdict::should()
                           : Verdict::could("repacking costs more than it saves");
              },
          .plan = plan_packed};
}

Variant subpixel_variant() {
  return {.name = "gather", .summary = "each thread finds four weights", .plan = plan_subpixel};
}

}  // namespace wgk::conv
