// Range and ConstantOfShape.

#include <algorithm>
#include <cmath>

#include "core/dtype.h"
#include "core/rng.h"
#include "core/text.h"
#include "ops/fill/fill.h"

namespace wgk::fill {
namespace {

using Bits = std::uint64_t;

void add_bits(Planner& planner, Int start, Int delta) {
  const std::size_t size = size_of(planner.output().dtype);
  const auto words = [](Int value) { return Shape{value & 0xFFFFFFFF, value >> 32}; };
  add_vec4s(planner, "fill/sequence.wgsl", bits_dtype(size))
      .set("REAL", false)
      .set("WIDE", size == 8)
      .uniforms_for("start", words(start))
      .uniforms_for("delta", words(delta));
}

struct Range {
  Array start;
  Array limit;
  Array delta;
};

Range range_of(const Call& call) {
  return {call.tensor("start"), call.tensor("limit"), call.tensor("delta")};
}

double length_of(const Range& range) {
  if (is_float(range.start.dtype())) {
    const auto distance = static_cast<float>(range.limit.real(0) - range.start.real(0));
    return std::ceil(distance / range.delta.real(0));
  }
  const bool down = range.delta.integer(0) < 0;
  const Int low = (down ? range.limit : range.start).integer(0);
  const Int high = (down ? range.start : range.limit).integer(0);
  const auto step = static_cast<Bits>(range.delta.integer(0));
  const Bits length = high <= low ? 0 : (Bits(high) - Bits(low) - 1) / (down ? 0 - step : step) + 1;
  return static_cast<double>(length);
}

std::vector<TensorType> infer_range(const Call& call) {
  const Range range = range_of(call);
  const DType dtype = range.start.dtype();
  for (const std::string_view name : {"start", "limit", "delta"}) {
    const Array value = call.tensor(name);
    if (value.size() != 1 || value.dtype() != dtype) {
      refuse("{} is {} {}; expected a scalar of start's dtype, {}", name, value.dtype(),
             value.shape(), dtype);
    }
    if (!std::isfinite(value.real(0)))
      refuse("{} is {}; expected a finite number", name, value.real(0));
  }
  if (!call.takes(dtype)) {
    refuse("start is {}; expected one of {}", dtype, join(call.op->dtypes));
  }
  if (range.delta.real(0) == 0) refuse("delta is 0; expected any other number");
  const double length = std::max(length_of(range), 0.0);
  if (length > kMaxElements) {
    fail(ErrorKind::unsupported, "it would give {} elements; the limit is {}", length,
         kMaxElements);
  }
  return {{.dtype = dtype, .shape = {static_cast<Int>(length)}}};
}

void range_reference(const Call& call, Arrays /*inputs*/, std::span<Array> outputs) {
  const auto [start, limit, delta] = range_of(call);
  Array& y = outputs[0];
  for (Int i = 0; i < y.size(); ++i) {
    if (is_float(y.dtype())) {
      y.set_real(i, start.real(0) + static_cast<double>(i) * delta.real(0));
    } else {
      y.set_integer(i, Int(Bits(start.integer(0)) + Bits(i) * Bits(delta.integer(0))));
    }
  }
}

void plan_range(Planner& planner) {
  const auto [start, limit, delta] = range_of(planner.call());
  if (!is_float(start.dtype())) {
    add_bits(planner, start.integer(0), delta.integer(0));
    return;
  }
  add_vec4s(planner, "fill/sequence.wgsl", start.dtype())
      .set("REAL", true)
      .uniform_real("start", start.real(0))
      .uniform_real("delta", delta.real(0));
}

TensorAttribute sample_scalar(DType dtype, Rng& rng, Int low, Int high) {
  Array scalar({.dtype = dtype});
  scalar.set_real(0, static_cast<double>(rng.between(low, high)) * (is_float(dtype) ? 0.3 : 1));
  return to_attribute(scalar);
}

Sample sample_range(const Op& op, Rng& rng) {
  const DType dtype = rng.pick(op.dtypes);
  const Int least = rng.one_in(2) ? -7 : 1;
  return {.attributes = {{"start", sample_scalar(dtype, rng, -2000, 2000)},
                         {"limit", sample_scalar(dtype, rng, -2000, 2000)},
                         {"delta", sample_scalar(dtype, rng, least, least + 6)}}};
}

std::vector<TensorType> infer_constant(const Call& call) {
  const Array value = call.tensor("value");
  if (value.size() != 1) refuse("value has shape {}; expected one element", value.shape());
  return {{.dtype = value.dtype(), .shape = call.integers("input")}};
}

}  // namespace

Op range_op() {
  using enum DType;
  Op op{.name = "Range",
        .family = "fill",
        .outputs = {"output"},
        .attributes = {{"stash_type", AttributeKind::integer}},
        .dtypes = {float32, float16, int16, int32, int64},
        .infer = infer_range,
        .reference = range_reference,
        // i * delta is rounded before start is added, and may be as large as the whole range.
        .rounding =
            [](const Call& call, Arrays) {
              const Range range = range_of(call);
              return Tolerance{0x1p-22 * std::fabs(range.limit.real(0) - range.start.real(0))};
            },
        .sample = sample_range,
        .variants = {vec4s_variant(plan_range)}};
  for (const std::string_view name : {"start", "limit", "delta"}) {
    const AttributeSpec spec{.name = name, .kind = AttributeKind::tensor, .required = true};
    op.inputs.push_back({name, InputKind::attribute});
    op.attributes.push_back(spec);
  }
  return op;
}

Op constant_of_shape_op() {
  return {.name = "ConstantOfShape",
          .family = "fill",
          .inputs = {{"input", InputKind::attribute}},
          .outputs = {"output"},
          .attributes = {{.name = "input", .kind = AttributeKind::integers, .required = true},
                         {"value", AttributeKind::tensor, to_attribute(Array())}},
          .dtypes = all_dtypes(),
          .infer = infer_constant,
          .reference =
              [](const Call& call, Arrays, std::span<Array> outputs) {
                const Int bits = call.tensor("value").integer(0);
                for (Int i = 0; i < outputs[0].size(); ++i) outputs[0].set_integer(i, bits);
              },
          .sample =
              [](const Op& op, Rng& rng) {
                return Sample{{{"input", rng.shape(rng.between(0, 4), 3000)},
                               {"value", sample_scalar(rng.pick(op.dtypes), rng, 0, 100)}}};
              },
          .variants = {vec4s_variant([](Planner& planner) {
            add_bits(planner, planner.call().tensor("value").integer(0), 0);
          })}};
}

}  // namespace wgk::fill
