#include <algorithm>
#include <utility>

#include "ops/conv/conv.h"

namespace wgk::conv {
namespace {

using Attrs = std::vector<AttributeSpec>;

AttributeSpec list(std::string_view name) {
  return {.name = name, .kind = AttributeKind::integers};
}

AttributeSpec flag(std::string_view name) {
  return {.name = name, .kind = AttributeKind::flag, .fallback = Int{0}};
}

double flops(const Call& call) {
  const Conv p = describe(call);
  const Shape pixels = each(p.window, p.transposed ? &WindowAxis::input : &WindowAxis::output);
  return 2 * static_cast<double>(p.images * count(pixels)) *
         static_cast<double>(call.inputs[1].size());
}

Op conv_op(std::string_view domain, std::string_view name, const Attrs& attributes,
           std::vector<Variant> variants) {
  Op op{.name = name,
        .domain = domain,
        .family = "conv",
        .inputs = {{.name = "X"}, {.name = "W"}, {.name = "B", .kind = InputKind::optional}},
        .outputs = {"Y"},
        .attributes = window_attributes(attributes),
        .dtypes = {DType::float32, DType::float16},
        .infer = [](const Call& call) -> std::vector<TensorType> {
          return {{.dtype = call.inputs[0].dtype, .shape = describe(call).result_shape()}};
        },
        .reference = ForTools<Reference>(reference),
        .rounding = rounding,
        .flops = flops,
        .reference_at = reference_at,
        .sample = sample,
        .distribution = distribution,
        .variants = std::move(variants)};
  if (domain != kOnnx) op.inputs.push_back({.name = "Z", .kind = InputKind::optional});
  if (domain == kWgk) op.attributes[0].required = true;
  return op;
}

}  // namespace

std::vector<Op> ops() {
  const AttributeSpec group{.name = "group", .fallback = Int{1}};
  const AttributeSpec activation{.name = "activation", .kind = AttributeKind::string};
  const AttributeSpec constants{.name = "activation_params", .kind = AttributeKind::reals};
  const std::vector plain{direct_variant(), packed_variant(), tensor_variant(), tiled_variant()};
  return {
      conv_op(kOnnx, "Conv", {group}, plain),
      conv_op(kOnnx, "ConvTranspose", {group, list("output_padding"), list("output_shape")},
              {packed_variant()}),
      conv_op(kMicrosoft, "FusedConv", {group, activation, constants}, plain),
      conv_op(kWgk, "PackedConv",
              {group, activation, constants, flag("transposed"), list("output_padding"),
               list("output_shape"), flag("x_channels_last"), flag("y_channels_last")},
              {direct_variant(), tensor_variant(), tiled_variant()}),
      {.name = "SubpixelWeights",
       .domain = kWgk,
       .family = "conv",
       .inputs = {{.name = "W"}},
       .outputs = {"Y"},
       .attributes = {group, list("strides"), list("dilations")},
       .dtypes = {DType::float32, DType::float16},
       .infer = [](const Call& call) -> std::vector<TensorType> {
         return {{.dtype = call.inputs[0].dtype, .shape = describe_subpixel(call).result_shape}};
       },
       .reference = ForTools<Reference>(subpixel_reference),
       .sample = sample_subpixel,
       .variants = {subpixel_variant()}},
  };
}

}  // namespace wgk::conv
