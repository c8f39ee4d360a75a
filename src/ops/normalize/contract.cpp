#include <algorithm>

#include "core/text.h"
#include "ops/normalize/normalize.h"

namespace wgk::normalize {
namespace {

/// Before this, Softmax took all the axes from `axis` on as one, and `axis` was 1 by default.
constexpr Int kOpsetOfOneAxis = 13;

void set_trailing_axes(Normalization& n, const Shape& shape, Int axis) {
  const std::size_t first = normalize_axis(axis, shape);
  const AroundAxis around = around_axis(shape, first);
  n.rows = {.outer = around.outer, .size = around.size * around.inner, .inner = 1};
  n.statistics_shape = shape;
  std::ranges::fill(std::span(n.statistics_shape).subspan(first), 1);
}

Normalization describe_softmax(const Call& call) {
  const Shape& shape = call.inputs[0].shape;
  Normalization n{.method = call.op->name == "LogSoftmax" ? Method::log_softmax : Method::softmax};
  const bool old = call.has(kOpset) && call.integer(kOpset) < kOpsetOfOneAxis;
  const Int by_default = old ? 1 : -1;
  const Int axis = call.has("axis") ? call.integer("axis") : by_default;
  n.rows = around_axis(shape, normalize_axis(axis, shape));
  if (old) set_trailing_axes(n, shape, axis);
  return n;
}

Normalization describe_biased_softmax(const Call& call) {
  expect_same_dtype(call, 0, 1);
  Normalization n{.addends = {1}, .addend_repeats = 1};
  set_trailing_axes(n, call.inputs[0].shape, call.integer("axis"));
  const Int size = call.inputs[0].size();
  const Int bias = call.inputs[1].size();
  if (size == 0) return n;
  if (bias == 0 || bias % n.rows.size != 0 || size % bias != 0) {
    refuse("bias has shape {}; expected rows of {} elements, as many as divide data's {}",
           call.inputs[1].shape, n.rows.size, n.rows.outer);
  }
  if (call.flag("is_inner_broadcast")) n.addend_repeats = size / bias;
  return n;
}

Normalization describe_norm(const Call& call) {
  const Shape& shape = call.inputs[0].shape;
  const Int p = call.integer("p");
  if (p != 1 && p != 2) refuse("p is {}; expected 1 or 2", p);
  return {.method = p == 1 ? Method::l1 : Method::l2,
          .rows = around_axis(shape, normalize_axis(call.integer("axis"), shape))};
}

std::string_view name_at(const Call& call, std::size_t input) {
  return call.op->inputs[call.operand_index[input]].name;
}

Int outputs_asked(const Call& call) {
  return call.has(kOutputCount) ? call.integer(kOutputCount) : 1;
}

std::optional<std::size_t> if_asked(const Call& call, Int output) {
  return output < outputs_asked(call) ? std::optional(static_cast<std::size_t>(output))
                                      : std::nullopt;
}

Normalization describe_skip(const Call& call) {
  expect_same_dtype(call, 0, 1);
  const Shape& shape = call.inputs[0].shape;
  if (shape.size() < 2) refuse("input has shape {}; expected a rank of at least 2", shape);
  const Shape& skip = call.inputs[1].shape;
  if (skip.size() < 2 || !std::equal(skip.end() - 2, skip.end(), shape.end() - 2)) {
    refuse("skip has shape {}; expected the last two sizes of input's {}", skip, shape);
  }
  for (std::size_t i = 2; i < call.inputs.size(); ++i) {
    if (call.inputs[i].shape == Shape{shape.back()}) continue;
    refuse("{} has shape {}; expected [{}]", name_at(call, i), call.inputs[i].shape, shape.back());
  }
  const bool subtracts = call.op->name == "SkipLayerNormalization";
  Normalization n{.method = subtracts ? Method::layer : Method::root_mean_square,
                  .addends = {1},
                  .scale = 2,
                  .shift = call.input_named("beta"),
                  .mean = if_asked(call, 1),
                  .inverse_deviation = if_asked(call, 2),
                  .sum = if_asked(call, 3)};
  if (const std::optional<std::size_t> bias = call.input_named("bias")) n.addends.push_back(*bias);
  set_trailing_axes(n, shape, -1);
  return n;
}

Normalization describe_layer(const Call& call) {
  if (call.integer("stash_type") != 1) {
    fail(ErrorKind::unsupported, "stash_type is {}; expected 1, for statistics in float32",
         call.integer("stash_type"));
  }
  const bool subtracts = call.op->name == "LayerNormalization";
  Normalization n{.method = subtracts ? Method::layer : Method::root_mean_square,
                  .scale = call.input_named(call.op->inputs[1].name),
                  .shift = call.input_named("B"),
                  .mean = subtracts ? if_asked(call, 1) : std::nullopt,
                  .inverse_deviation = if_asked(call, subtracts ? 2 : 1)};
  set_trailing_axes(n, call.inputs[0].shape, call.integer("axis"));
  return n;
}

}  // namespace

Normalization describe(const Call& call) {
  if (call.has("p")) return describe_norm(call);
  if (call.has("is_inner_broadcast")) return describe_biased_softmax(call);
  if (!call.has("epsilon")) return describe_softmax(call);
  Normalization n = call.has("axis") ? describe_layer(call) : describe_skip(call);
  n.epsilon = call.real("epsilon");
  return n;
}

std::vector<TensorType> infer(const Call& call) {
  const Normalization n = describe(call);
  const TensorType& x = call.inputs[0];
  for (std::size_t i = 1; i < call.inputs.size(); ++i) {
    if (!call.takes(call.inputs[i].dtype)) {
      refuse("input {} is {}; expected one of {}", name_at(call, i), call.inputs[i].dtype,
             join(call.op->dtypes));
    }
    if (n.addend_repeats > 0 || broadcast(call.inputs[i].shape, x.shape) == x.shape) continue;
    refuse("{} has shape {}, which does not broadcast to {}'s {}", name_at(call, i),
           call.inputs[i].shape, name_at(call, 0), x.shape);
  }
  if (n.scale && n.shift) expect_same_dtype(call, *n.scale, *n.shift);
  // The result takes the scale's dtype, except where a skip ties it to the input's.
  const TensorType y{.dtype = call.inputs[n.addends.empty() ? n.scale.value_or(0) : 0].dtype,
                     .shape = x.shape};
  const Int asked = outputs_asked(call);
  if (asked < 1 || asked > std::ssize(call.op->outputs)) {
    refuse("{} is {}; expected 1 to {}", kOutputCount, asked, call.op->outputs.size());
  }
  if (asked > 1 && n.rows.size == 0) refuse("shape {} has no elements to take a mean of", x.shape);
  const TensorType statistics{.dtype = DType::float32, .shape = n.statistics_shape};
  std::vector outputs{y, statistics, statistics, x};
  outputs.resize(static_cast<std::size_t>(asked));
  return outputs;
}

}  // namespace wgk::normalize
