#include <algorithm>
#include <array>

#include "core/text.h"
#include "ops/axes.h"
#include "ops/named_inputs.h"
#include "ops/standardize/standardize.h"

namespace wgk::standardize {
namespace {

/// Before this, GroupNormalization had one scale and bias for each group.
constexpr Int kOpsetOfChannelScales = 21;

Int outputs_asked(const Call& call) {
  return call.has(kOutputCount) ? call.integer(kOutputCount) : 1;
}

/// The input `first` and the one after it.
void expect_pair(const Call& call, std::size_t first, const Shape& shape) {
  const DType dtype = call.inputs[first].dtype;
  if (dtype != call.inputs[0].dtype && !call.takes(dtype)) {
    refuse("{} is {}; expected one of {}", input_name(call, first), dtype, join(call.op->dtypes));
  }
  expect_type(call, input_name(call, first), {dtype, shape});
  expect_type(call, input_name(call, first + 1), {dtype, shape});
}

Standardization describe_batch(const Call& call) {
  Shape shape = call.inputs[0].shape;
  if (shape.empty()) refuse("X is a scalar; expected a batch");
  if (shape.size() == 1) shape.push_back(1);
  const Shape of_each(shape.begin() + 1, call.flag("spatial") ? shape.begin() + 2 : shape.end());
  expect_pair(call, 1, of_each);
  expect_pair(call, 3, of_each);
  const bool trains = call.flag("training_mode");
  if (outputs_asked(call) > 1 && (!trains || count(shape) == 0)) {
    refuse(
        "running statistics are asked for; expected training_mode 1, and an X that is not empty");
  }
  return {.rows = shape[0],
          .channels = count(of_each),
          .inner = count(std::span(shape).subspan(1 + of_each.size())),
          .given = !trains};
}

Shape skip_shape(const Call& call, std::size_t channel_axis) {
  const TensorType& x = call.inputs[0];
  expect_same_dtype(call, 0, 3);
  expect_type(call, "bias", {x.dtype, {x.shape[channel_axis]}});
  Shape by_channel(x.shape.size(), 1);
  by_channel[0] = x.shape[0];
  by_channel[channel_axis] = x.shape[channel_axis];
  const Shape flat{x.shape[0], x.shape[channel_axis]};
  const Shape& skip = call.inputs[3].shape;
  if (skip != x.shape && skip != by_channel && skip != flat) {
    refuse("skip has shape {}; expected {}, {} or {}", skip, x.shape, by_channel, flat);
  }
  return skip == flat ? by_channel : skip;
}

Standardization describe_groups(const Call& call) {
  const Shape& shape = call.inputs[0].shape;
  if (shape.size() < 2) {
    refuse("{} has shape {}; expected a batch and channels", input_name(call, 0), shape);
  }
  const std::size_t axis =
      call.has("channels_last") && call.flag("channels_last") ? shape.size() - 1 : 1;
  Standardization s{.batch = shape[0],
                    .rows = count(std::span(shape).subspan(1, axis - 1)),
                    .channels = shape[axis],
                    .inner = count(std::span(shape).subspan(axis + 1))};
  for (const char* name : {"groups", "num_groups"}) {
    if (!call.has(name)) continue;
    const Int groups = call.integer(name);
    if (groups < 1 || s.channels % groups != 0) {
      refuse("{} is {}; expected a divisor of the {} channels", name, groups, s.channels);
    }
    s.group = std::max<Int>(s.channels / groups, 1);
  }
  if (call.has("stash_type") && call.integer("stash_type") != 1) {
    fail(ErrorKind::unsupported, "stash_type is {}; expected 1, for statistics in float32",
         call.integer("stash_type"));
  }
  // Some files of the older sets already have a scale for each channel.
  s.scales_groups = call.has(kOpset) && call.integer(kOpset) < kOpsetOfChannelScales &&
                    call.inputs[1].shape != Shape{s.channels};
  expect_pair(call, 1, {s.scales_groups ? s.groups() : s.channels});
  if (call.has("activation") && call.flag("activation")) s.activation = "Silu";
  if (call.inputs.size() > 3) s.skip = skip_shape(call, axis);
  return s;
}

Standardization describe_axes(const Call& call) {
  const Shape& shape = call.inputs[0].shape;
  const std::vector<std::size_t> axes = listed_axes(call);
  const auto is_reduced = [&](std::size_t axis) { return std::ranges::count(axes, axis) > 0; };
  // The sizes of the runs of axes that are kept, reduced, kept, and so on.
  Shape runs{1};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != 1 && is_reduced(axis) == (runs.size() % 2 == 1)) runs.push_back(1);
    runs.back() *= shape[axis];
  }
  Standardization s{.affine = false};
  if (runs.size() <= 4) {
    runs.resize(4, 1);
    return {runs[0], runs[1], runs[2], runs[3], 1, {}, false};
  }
  for (const bool reduced : {false, true}) {
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (is_reduced(axis) != reduced) continue;
      s.order.push_back(Int(axis));
      (reduced ? s.inner : s.channels) *= shape[axis];
    }
  }
  return s;
}

std::vector<TensorType> infer(const Call& call) {
  const Int asked = outputs_asked(call);
  if (asked < 1 || asked > std::ssize(call.op->outputs)) {
    refuse("{} is {}; expected 1 to {}", kOutputCount, asked, call.op->outputs.size());
  }
  const bool skips = !describe(call).skip.empty();
  std::vector outputs{call.inputs[0]};
  if (asked > 1) outputs.resize(std::size_t(asked), call.inputs[skips ? 0 : 3]);
  return outputs;
}

Op op_of(std::string_view name, std::vector<InputSpec> inputs,
         std::vector<std::string_view> outputs, std::vector<AttributeSpec> attributes,
         bool has_rows = true) {
  Op op{.name = name,
        .family = "standardize",
        .inputs = std::move(inputs),
        .outputs = std::move(outputs),
        .attributes = std::move(attributes),
        .dtypes = {DType::float32, DType::float16},
        .infer = infer,
        .reference = ForTools<Reference>(reference),
        .rounding = rounding,
        .sample = sample,
        .distribution = distribution};
  if (has_rows) op.variants.push_back(rows_variant());
  op.variants.push_back(moments_variant());
  return op;
}

}  // namespace

Standardization describe(const Call& call) {
  if (call.has("axes")) return describe_axes(call);
  return call.has("momentum") ? describe_batch(call) : describe_groups(call);
}

std::vector<Op> ops() {
  using enum AttributeKind;
  const AttributeSpec epsilon{"epsilon", real, double{1e-5F}};
  const AttributeSpec outputs{kOutputCount, integer, Int{1}};
  Op group_norm = op_of("GroupNorm", {{"X"}, {"gamma"}, {"beta"}}, {"Y"},
                        {{.name = "groups", .required = true},
                         {"activation", flag, Int{0}},
                         {"channels_last", flag, Int{1}},
                         epsilon},
                        false);
  group_norm.domain = kMicrosoft;
  Op skip_group_norm = group_norm;
  skip_group_norm.name = "SkipGroupNorm";
  skip_group_norm.inputs.insert(skip_group_norm.inputs.end(),
                                {{"skip"}, {"bias", InputKind::optional}});
  skip_group_norm.outputs.emplace_back("S");
  skip_group_norm.attributes.push_back(outputs);
  return {op_of("BatchNormalization", {{"X"}, {"scale"}, {"B"}, {"input_mean"}, {"input_var"}},
                {"Y", "running_mean", "running_var"},
                {epsilon,
                 {"momentum", real, double{0.9F}},
                 {"training_mode", flag, Int{0}},
                 {"spatial", flag, Int{1}},
                 outputs},
                false),
          op_of("InstanceNormalization", {{"input"}, {"scale"}, {"B"}}, {"output"}, {epsilon}),
          op_of("GroupNormalization", {{"X"}, {"scale"}, {"bias"}}, {"Y"},
                {{.name = "num_groups", .required = true},
                 epsilon,
                 {"stash_type", integer, Int{1}},
                 {kOpset, integer}}),
          op_of("MeanVarianceNormalization", {{"X"}}, {"Y"},
                {{"axes", integers, Shape{0, 2, 3}}, {"epsilon", real, double{1e-9F}}}, false),
          group_norm,
          skip_group_norm};
}

}  // namespace wgk::standardize
