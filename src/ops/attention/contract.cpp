#include <algorithm>

#include "core/text.h"
#include "ops/attention/attention.h"

namespace wgk::attention {
namespace {

Shape axes_named(const Call& call, std::string_view name) {
  const Shape in_order{0, 1, 2, 3};
  const Shape& axes = call.has(name) ? call.integers(name) : in_order;
  if (!std::ranges::is_permutation(axes, in_order) || axes[3] != 3) {
    refuse("{} is {}; expected 0, 1 and 2 in any order, then 3", name, axes);
  }
  return axes;
}

Shape permuted(const Shape& values, const Shape& axes) {
  Shape result;
  for (const Int axis : axes) result.push_back(values[static_cast<std::size_t>(axis)]);
  return result;
}

/// Gives the input's sizes as [batch, head, position, feature].
Shape take_input(const Call& call, std::size_t input, std::string_view name, Shape& strides) {
  const Shape& shape = call.inputs[input].shape;
  expect_same_dtype(call, 0, input);
  if (shape.size() != 4)
    refuse("{} has shape {}; expected four axes", call.op->inputs[input].name, shape);
  const Shape axes = axes_named(call, name);
  strides = permuted(strides_of(shape), axes);
  strides.pop_back();
  return permuted(shape, axes);
}

}  // namespace

Attention describe(const Call& call) {
  Attention a;
  const Shape q = take_input(call, 0, "q_axes", a.q);
  const Shape k = take_input(call, 1, "k_axes", a.k);
  const Shape v = take_input(call, 2, "v_axes", a.v);
  if (k != Shape{q[0], q[1], k[2], q[3]} || v != k || k[2] == 0) {
    refuse(
        "Q is {}, K is {} and V is {}; only the number of queries may differ, and there must be "
        "keys",
        q, k, v);
  }
  a.batches = q[0];
  a.heads = q[1];
  a.queries = q[2];
  a.keys = k[2];
  a.features = q[3];

  const Shape y_axes = axes_named(call, "y_axes");
  a.result_shape = permuted(q, y_axes);
  const Shape strides = strides_of(a.result_shape);
  a.y.resize(3);
  for (std::size_t i = 0; i < 3; ++i) a.y[static_cast<std::size_t>(y_axes[i])] = strides[i];

  if (call.inputs.size() < 4) return a;
  expect_same_dtype(call, 0, 3);
  const Shape& mask = call.inputs[3].shape;
  const Shape scores{a.batches, a.heads, a.queries, a.keys};
  if (broadcast(mask, scores) != scores) {
    refuse("mask is {}, which does not broadcast to the scores' {}", mask, scores);
  }
  a.mask = broadcast_strides(mask, strides_of(mask), scores);
  return a;
}

}  // namespace wgk::attention
