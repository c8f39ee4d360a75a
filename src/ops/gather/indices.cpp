// What the indices of a gather or a scatter mean. The data is input 0, and they are input 1.

#include <algorithm>
#include <utility>

#include "core/parallel.h"
#include "core/rng.h"
#include "core/text.h"
#include "ops/gather/gather.h"

namespace wgk::gather {
namespace {

void check_index_dtype(const Call& call) {
  const DType dtype = call.inputs[1].dtype;
  if (dtype != DType::int32 && dtype != DType::int64) {
    refuse("indices are {}; expected int32 or int64", dtype);
  }
}

void check_not_empty(const Call& call, std::size_t axis) {
  if (call.inputs[0].shape[axis] == 0 && call.inputs[1].size() > 0) {
    refuse("data {} is empty on axis {}, so no index is in range", call.inputs[0].shape, axis);
  }
}

}  // namespace

std::size_t axis_of(const Call& call) {
  return normalize_axis(call.integer("axis"), call.inputs[0].shape);
}

void check_axis_indices(const Call& call) {
  check_index_dtype(call);
  check_not_empty(call, axis_of(call));
}

void check_element_indices(const Call& call) {
  const TensorType& data = call.inputs[0];
  const TensorType& indices = call.inputs[1];
  check_axis_indices(call);
  if (indices.rank() != data.rank()) {
    refuse("data is {} and indices are {}; they must have the same rank", data.shape,
           indices.shape);
  }
  const std::size_t axis = axis_of(call);
  for (std::size_t other = 0; other < data.shape.size(); ++other) {
    if (other != axis && indices.shape[other] > data.shape[other]) {
      refuse("indices {} are longer than data {} on axis {}; only on axis {} may they be",
             indices.shape, data.shape, other, axis);
    }
  }
}

Tuples tuples_of(const Call& call) {
  const Shape& data = call.inputs[0].shape;
  const Shape& indices = call.inputs[1].shape;
  check_index_dtype(call);
  if (data.empty() || indices.empty()) {
    refuse("data is {} and indices are {}; expected at least one axis in each", data, indices);
  }
  const Int batch = call.has("batch_dims") ? call.integer("batch_dims") : 0;
  const Int rank = std::min(std::ssize(data), std::ssize(indices));
  if (batch < 0 || batch >= rank) refuse("batch_dims is {}; expected 0 to {}", batch, rank - 1);
  const auto first = data.begin() + batch;
  if (!std::equal(data.begin(), first, indices.begin())) {
    refuse("data is {} and indices are {}; with batch_dims={}, that many first sizes must be equal",
           data, indices, batch);
  }
  if (indices.back() > data.end() - first) {
    refuse("indices are {}, and data is {}; expected a last size of at most {}", indices, data,
           data.end() - first);
  }
  for (Int i = 0; i < indices.back(); ++i) check_not_empty(call, std::size_t(batch + i));
  const auto last = first + indices.back();
  Shape selection(indices.begin(), indices.end() - 1);
  const Int tuples = count(selection);
  selection.insert(selection.end(), last, data.end());
  return {.count = tuples,
          .per_batch = count({indices.begin() + batch, indices.end() - 1}),
          .sizes = {first, last},
          .slice = count({last, data.end()}),
          .selection = selection};
}

Int position(const Call& call, const Array& indices, Int i, Int size) {
  const Int index = indices.integer(i);
  if (index < -size || index >= size) refuse_index(call.op->name, index, size);
  return index < 0 ? index + size : index;
}

std::vector<Int> named_elements(const Call& call, const Array& indices) {
  const Int size = call.inputs[0].shape[axis_of(call)];
  Shape strides = strides_of(call.inputs[0].shape);
  const Int axis_stride = std::exchange(strides[axis_of(call)], 0);
  std::vector<Int> named(static_cast<std::size_t>(indices.size()));
  parallel_for(indices.size(), 20, [&](Int begin, Int end) {
    for (Int i = begin; i < end; ++i) {
      named[static_cast<std::size_t>(i)] =
          offset_at(i, indices.shape(), strides) + position(call, indices, i, size) * axis_stride;
    }
  });
  return named;
}

std::vector<Int> named_slices(const Call& call, const Array& indices) {
  const Tuples tuples = tuples_of(call);
  const Shape strides = strides_of(tuples.sizes);
  std::vector<Int> named;
  Int next = 0;
  for (Int tuple = 0; tuple < tuples.count; ++tuple) {
    Int& slice = named.emplace_back(tuple / tuples.per_batch * count(tuples.sizes));
    for (std::size_t axis = 0; axis < strides.size(); ++axis) {
      slice += position(call, indices, next++, tuples.sizes[axis]) * strides[axis];
    }
  }
  return named;
}

Sample sample_elements(const Op& op, Rng& rng) {
  const Int rank = rng.one_in(4) ? rng.between(1, kMaxRank) : rng.between(1, 3);
  const Int axis = rng.between(0, rank - 1);
  const Shape indices = rng.shape(rank, 20'000);
  Shape data = indices;
  for (Int& size : data) size += rng.one_in(5) ? 1 : 0;
  data[static_cast<std::size_t>(axis)] = std::max<Int>(rng.size(count(data) > 1000 ? 9 : 300), 1);
  return {.attributes = {{"axis", rng.spelling_of(axis, rank)}},
          .inputs = {{.dtype = rng.pick(op.dtypes), .shape = data},
                     {.dtype = rng.pick<DType>({DType::int32, DType::int64}), .shape = indices}}};
}

Sample sample_tuples(const Op& op, Rng& rng, Int shortest) {
  const Int length = rng.between(shortest, 3);
  const Shape slice = rng.shape(rng.between(length == 0 ? 1 : 0, 2), 40);
  Shape data = rng.shape(length, 500);
  for (Int& size : data) size = std::max<Int>(size, 1);
  data.insert(data.end(), slice.begin(), slice.end());
  Shape indices = rng.shape(rng.between(0, 2), rng.one_in(4) ? 5000 : 100);
  indices.push_back(length);
  return {.inputs = {{.dtype = rng.pick(op.dtypes), .shape = data},
                     {.dtype = rng.pick<DType>({DType::int64, DType::int32}), .shape = indices}}};
}

Distribution index_distribution(const Call& call) {
  const Shape sizes =
      call.has("axis") ? Shape{call.inputs[0].shape[axis_of(call)]} : tuples_of(call).sizes;
  return {.kind = Distribution::Kind::indices, .size = sizes.empty() ? 0 : std::ranges::min(sizes)};
}

}  // namespace wgk::gather
