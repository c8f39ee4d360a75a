#include <algorithm>
#include <array>

#include "core/text.h"
#include "ops/pool/pool.h"

namespace wgk::pool {
namespace {

constexpr std::array<std::string_view, 6> kPools{
    "MaxPool", "AveragePool", "LpPool", "GlobalMaxPool", "GlobalAveragePool", "GlobalLpPool"};

Int integer_or(const Call& call, std::string_view name, Int otherwise) {
  return call.has(name) ? call.integer(name) : otherwise;
}

Method method_of(std::string_view name) {
  if (std::ranges::count(kPools, name) == 0) {
    refuse("op is \"{}\"; expected one of {}", name, join(kPools));
  }
  if (name.ends_with("MaxPool")) return Method::greatest;
  return name.ends_with("LpPool") ? Method::norm : Method::average;
}

std::size_t first_spatial_axis(const Call& call) { return call.has("op") ? 1 : 2; }

std::vector<TensorType> infer(const Call& call) {
  const Pool pool = describe(call);
  TensorType y = call.inputs[0];
  std::ranges::copy(each(pool.window, &WindowAxis::output),
                    y.shape.begin() + Int(first_spatial_axis(call)));
  if (!pool.gives_indices) return {y};
  return {y, {.dtype = DType::int64, .shape = y.shape}};
}

Op op_of(std::string_view name, std::vector<AttributeSpec> attributes) {
  return {.name = name,
          .family = "pool",
          .inputs = {{.name = "X"}},
          .outputs = {"Y"},
          .attributes = std::move(attributes),
          .dtypes = {DType::float32, DType::float16},
          .infer = infer,
          .reference = ForTools<Reference>(reference),
          .rounding = name.ends_with("MaxPool") ? nullptr : rounding,
          .sample = sample,
          .distribution = distribution,
          .variants = variants()};
}

}  // namespace

Int Pool::taps() const {
  Int taps = 1;
  for (const WindowAxis& axis : window) taps *= std::min(axis.kernel, axis.input);
  return taps;
}

Pool describe(const Call& call) {
  const auto& [dtype, shape] = call.inputs[0];
  const std::string_view name = call.has("op") ? call.string("op") : call.op->name;
  if (shape.size() < 3) refuse("X has shape {}; expected a batch, channels and an image", shape);
  const auto image = std::span(shape).subspan(first_spatial_axis(call), shape.size() - 2);
  if (count(image) == 0) refuse("X has shape {}; expected an image that is not empty", shape);
  const Int outputs = integer_or(call, kOutputCount, 1);
  const Int most_outputs = std::ssize(call.op->outputs);
  if (outputs < 1 || outputs > most_outputs) {
    refuse("{} is {}; expected 1 to {}", kOutputCount, outputs, most_outputs);
  }
  Pool pool{.method = method_of(name),
            .inner = call.has("op") ? shape.back() : 1,
            .power = integer_or(call, "p", 2),
            .counts_padding = integer_or(call, "count_include_pad", 0) != 0,
            .gives_indices = outputs == 2,
            .column_major = integer_or(call, "storage_order", 0) != 0};
  if (pool.power < 1 || pool.power > 127) refuse("p is {}; expected 1 to 127", pool.power);
  if (pool.method != Method::greatest && size_of(dtype) == 1) {
    refuse("X is {}; expected float32 or float16", dtype);
  }
  if (name.starts_with("Global")) {
    for (const Int size : image) pool.window.push_back({.input = size, .kernel = size});
  } else {
    if (!call.has("kernel_shape")) refuse("kernel_shape is required");
    pool.window = window_of(call, image, call.integers("kernel_shape"));
  }
  return pool;
}

std::vector<Op> ops() {
  using enum AttributeKind;
  const AttributeSpec ceil_mode{"ceil_mode", flag, Int{0}};
  const AttributeSpec counts_padding{"count_include_pad", flag, Int{0}};
  const AttributeSpec power{"p", integer, Int{2}};
  const AttributeSpec order{"storage_order", flag, Int{0}};
  const AttributeSpec outputs{kOutputCount, integer, Int{1}};
  const auto sliding = [](std::string_view name, const std::vector<AttributeSpec>& others) {
    Op op = op_of(name, window_attributes(others));
    op.attributes[0].required = true;
    return op;
  };
  const auto global = [](std::string_view name, const std::vector<AttributeSpec>& attributes) {
    Op op = op_of(name, attributes);
    op.variants.resize(attributes.empty() ? 1 : 2);
    return op;
  };
  Op greatest = sliding("MaxPool", {ceil_mode, order, outputs});
  greatest.outputs.emplace_back("Indices");
  greatest.dtypes.insert(greatest.dtypes.end(), {DType::int8, DType::uint8});
  Op channels_last = op_of("ChannelsLastPool",
                           window_attributes({ceil_mode,
                                              counts_padding,
                                              power,
                                              order,
                                              outputs,
                                              {.name = "op", .kind = string, .required = true}}));
  channels_last.domain = kWgk;
  channels_last.dtypes = greatest.dtypes;
  return {greatest,
          sliding("AveragePool", {ceil_mode, counts_padding}),
          sliding("LpPool", {ceil_mode, power}),
          global("GlobalMaxPool", {}),
          global("GlobalAveragePool", {}),
          global("GlobalLpPool", {power}),
          channels_last,
          unpool_op(),
          response_op()};
}

}  // namespace wgk::pool
