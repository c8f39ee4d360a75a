#include "ops/integer/linear.h"

#include "core/dtype.h"
#include "ops/integer/integer.h"
#include "ops/named_inputs.h"

namespace wgk::integer {
namespace {

constexpr Int kThreads = 256;

/// Which scale an element has, where x is seen as [outer, size, inner].
struct Granularity {
  AroundAxis x{.outer = 1, .size = 1, .inner = 1};
  Int block = 1;
  /// Among the scales.
  AroundAxis strides{.outer = 0, .size = 0, .inner = 0};
};

Granularity granularity_of(const Call& call) {
  const Shape& x = call.inputs[0].shape;
  const TensorType& scale = call.inputs[1];
  const Int block = call.integer("block_size");
  if (block < 0) refuse("block_size is {}; expected 0 or more", block);
  if (call.inputs.size() > 2 && call.inputs[2].shape != scale.shape &&
      (call.inputs[2].size() != 1 || scale.size() != 1)) {
    refuse("{} has shape {}; expected the scale's, {}", input_name(call, 2), call.inputs[2].shape,
           scale.shape);
  }
  if (scale.size() == 1 && (block == 0 || scale.rank() <= 1)) return {};
  const std::size_t axis = normalize_axis(call.integer("axis"), x);
  Granularity found{.x = around_axis(x, axis), .strides = {.outer = 0, .size = 1, .inner = 0}};
  Shape expected{x[axis]};
  if (block > 0) {
    found.block = std::min(block, std::max<Int>(x[axis], 1));
    expected = x;
    expected[axis] = ceil_div(x[axis], found.block);
    found.strides = {.outer = expected[axis] * found.x.inner, .size = found.x.inner, .inner = 1};
  }
  if (scale.shape != expected) {
    refuse("{} has shape {}; expected a scalar or {}, since x is {}, axis is {} and block_size {}",
           input_name(call, 1), scale.shape, expected, x, call.integer("axis"), block);
  }
  return found;
}

DType dtype_named(const Call& call, std::string_view attribute, DType fallback) {
  return call.has(attribute) ? parse_dtype(call.string(attribute)) : fallback;
}

/// Of QuantizeLinear's division.
DType precision_of(const Call& call) {
  const DType scale = call.inputs[1].dtype;
  return dtype_named(call, "precision", is_float(scale) ? scale : DType::float32);
}

void plan_linear(Planner& planner) {
  const Call& call = planner.call();
  const bool quantizes = !is_float(call.outputs[0].dtype);
  const auto [x, block, strides] = granularity_of(call);
  // Whether the scales of four neighbours lie evenly apart.
  const bool even =
      x.inner == 1 ? x.size % 4 == 0 && (block == 1 || block % 4 == 0) : x.inner % 4 == 0;
  const Slot source = quantizes ? as_real(planner, 0) : planner.input(0);
  const Slot scale = as_real(planner, 1);
  const Slot y = planner.output();
  const Slot target = y.dtype == DType::bfloat16 ? planner.scratch(DType::float32, y.size()) : y;

  Dispatch& dispatch =
      planner.dispatch("integer/linear.wgsl", kThreads, ceil_div(y.size(), 4 * kThreads));
  if (call.inputs.size() > 2) dispatch.reads("zero_point", planner.input(2));
  dispatch.reads("x", source, Access::vec4)
      .reads("scale", scale)
      .writes("y", target, Access::vec4)
      .set("QUANTIZES", quantizes)
      .set("ZERO_POINT", call.inputs.size() > 2)
      .set("SCALES", scale.size() == 1 ? "one" : (even ? "even" : "any"))
      .set("PRECISION", std::string(name_of(quantizes ? precision_of(call) : DType::float32)))
      .uniform("size", x.size)
      .uniform("inner", x.inner)
      .uniform("block", block)
      .uniform("outer_stride", strides.outer)
      .uniform("block_stride", strides.size)
      .uniform("inner_stride", strides.inner)
      .uniform("apart", x.inner > 1 ? strides.inner : Int{block == 1});
  if (quantizes) dispatch.uniform("lowest", lowest(y.dtype)).uniform("highest", highest(y.dtype));
  if (target.dtype == y.dtype) return;
  compose(planner, "Cast", {{"to", "bfloat16"}}, {target.shaped({y.size()})}, {y});
}

/// A workgroup that reads more than this for each thread loses more than a second pass costs.
constexpr Int kMostVec4sInOnePass = 16;
/// Each workgroup of the second pass reads every partial range.
constexpr Int kMostRanges = 1024;

Int widest_workgroup(const Capabilities& device) {
  return std::min<Int>(floor_pow2(device.limits.workgroup_size), 1024);
}

void plan_dynamic(Planner& planner, bool two_passes) {
  const bool empty = planner.input(0).bytes == 0;
  const Slot x = empty ? planner.scratch(DType::float32, 4) : planner.input(0);
  const Slot y = empty ? planner.scratch(DType::uint8, 4) : planner.output();
  const Int vec4s = ceil_div(planner.input(0).size(), 4);
  const Int threads = two_passes ? kThreads : widest_workgroup(planner.device());
  const Int most_groups = std::min(8 * planner.device().cores(), kMostRanges);
  const auto groups_for = [&](Int each) {
    return std::clamp<Int>(ceil_div(vec4s, each * threads), 1, most_groups);
  };
  const auto add = [&](std::string pass, Int groups) -> Dispatch& {
    Dispatch& dispatch = planner.dispatch("integer/dynamic.wgsl", threads, groups);
    dispatch.workgroup_bytes = 8;
    return dispatch.reads("x", x, Access::vec4)
        .set("PASS", std::move(pass))
        .uniform("vec4s", vec4s)
        .uniform("groups", groups);
  };
  const auto add_outputs = [&](Dispatch& dispatch) {
    dispatch.writes("y", y, Access::vec4)
        .writes("scale", planner.output(1))
        .writes("zero_point", planner.output(2));
  };
  if (!two_passes) return add_outputs(add("both", groups_for(1)));
  const Slot ranges = planner.scratch(DType::uint64, groups_for(4));
  add("range", ranges.size()).writes("ranges", ranges);
  add_outputs(add("quantize", groups_for(1)).reads("ranges", ranges));
}

}  // namespace

std::vector<TensorType> infer_quantized(const Call& call) {
  using enum DType;
  granularity_of(call);
  expect_one_of("y_scale", call.inputs[1].dtype, {float32, float16, bfloat16, int32});
  expect_one_of("precision", precision_of(call), {float32, float16, bfloat16});
  const bool zero_point = call.inputs.size() > 2;
  const DType dtype = dtype_named(call, "output_dtype", zero_point ? call.inputs[2].dtype : uint8);
  expect_one_of(call.has("output_dtype") ? "output_dtype" : "y_zero_point", dtype,
                {uint8, int8, uint16, int16, uint4, int4, uint2, int2});
  if (zero_point) expect_one_of("y_zero_point", call.inputs[2].dtype, {dtype});
  return {{.dtype = dtype, .shape = call.inputs[0].shape}};
}

std::vector<TensorType> infer_dequantized(const Call& call) {
  using enum DType;
  granularity_of(call);
  if (call.inputs.size() > 2) expect_same_dtype(call, 0, 2);
  const DType dtype = dtype_named(call, "output_dtype", call.inputs[1].dtype);
  expect_one_of("x_scale", call.inputs[1].dtype, {float32, float16, bfloat16});
  expect_one_of("output_dtype", dtype, {float32, float16, bfloat16});
  return {{.dtype = dtype, .shape = call.inputs[0].shape}};
}

Variant linear_variant() {
  return {.name = "direct", .summary = "four neighbours for each thread", .plan = plan_linear};
}

std::vector<Variant> dynamic_variants() {
  return {{.name = "one-pass",
           .summary = "every workgroup finds the whole range, then quantizes its share",
           .judge =
               [](const Call& call, const Capabilities& device) {
                 const Int most = 4 * kMostVec4sInOnePass * widest_workgroup(device);
                 if (call.inputs[0].size() > 16 * most) return Verdict::cannot("x is too large");
                 const bool pays =
                     call.inputs[0].size() <= most && device.kind != AdapterKind::software;
                 return pays ? Verdict::should() : Verdict::could("it reads x many times");
               },
           .plan = [](Planner& planner) { plan_dynamic(planner, false); }},
          {.name = "two-pass",
           .summary = "one pass for the ranges of parts, and one that joins them and quantizes",
           .plan = [](Planner& planner) { plan_dynamic(planner, true); }}};
}

}  // namespace wgk::integer
