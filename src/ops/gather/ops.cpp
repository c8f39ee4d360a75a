#include <algorithm>
#include <utility>

#include "core/dtype.h"
#include "core/parallel.h"
#include "core/rng.h"
#include "core/text.h"
#include "ops/gather/gather.h"

namespace wgk::gather {
namespace {

void check_indices(const Call& call) {
  const TensorType& indices = call.inputs[1];
  if (indices.dtype != DType::int32 && indices.dtype != DType::int64) {
    refuse("indices are {}; expected int32 or int64", indices.dtype);
  }
  if (call.inputs[0].shape[axis_of(call)] == 0 && indices.size() > 0) {
    refuse("data {} is empty on axis {}, so no index is in range", call.inputs[0].shape,
           axis_of(call));
  }
}

/// Element `i` of the indices, as a position on an axis of `size`.
Int position(const Call& call, const Array& indices, Int i, Int size) {
  const Int index = indices.integer(i);
  if (index < -size || index >= size) refuse_index(call.op->name, index, size);
  return index < 0 ? index + size : index;
}

std::vector<TensorType> infer(const Call& call) {
  const TensorType& data = call.inputs[0];
  const TensorType& indices = call.inputs[1];
  check_indices(call);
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
  return {{.dtype = data.dtype, .shape = indices.shape}};
}

void reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const Array& data = *inputs[0];
  const Array& indices = *inputs[1];
  const Int size = data.shape()[axis_of(call)];
  Shape strides = strides_of(data.shape());
  const Int axis_stride = std::exchange(strides[axis_of(call)], 0);
  parallel_for(indices.size(), 20, [&](Int begin, Int end) {
    for (Int i = begin; i < end; ++i) {
      const Int from =
          offset_at(i, indices.shape(), strides) + position(call, indices, i, size) * axis_stride;
      outputs[0].set_integer(i, data.integer(from));
    }
  });
}

Sample sample(const Op& op, Rng& rng) {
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

std::vector<TensorType> infer_slices(const Call& call) {
  check_indices(call);
  TensorType output = call.inputs[0];
  const Shape& indices = call.inputs[1].shape;
  const auto axis = output.shape.begin() + static_cast<std::ptrdiff_t>(axis_of(call));
  output.shape.insert(output.shape.erase(axis), indices.begin(), indices.end());
  return {output};
}

void reference_slices(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const AroundAxis data = around_axis(inputs[0]->shape(), axis_of(call));
  const std::size_t bytes = static_cast<std::size_t>(data.inner) * size_of(inputs[0]->dtype());
  auto out = outputs[0].bytes().begin();
  for (Int outer = 0; outer < data.outer; ++outer) {
    for (Int i = 0; i < inputs[1]->size(); ++i) {
      const auto slice =
          static_cast<std::size_t>(outer * data.size + position(call, *inputs[1], i, data.size));
      out = std::ranges::copy(inputs[0]->bytes().subspan(slice * bytes, bytes), out).out;
    }
  }
}

Sample sample_slices(const Op& op, Rng& rng) {
  const Int rank = rng.one_in(4) ? rng.between(1, kMaxRank - 1) : rng.between(1, 3);
  const Int axis = rng.between(0, rank - 1);
  Shape data = rng.shape(rank, 600);
  data[static_cast<std::size_t>(axis)] = std::max<Int>(rng.size(64), 1);
  return {.attributes = {{"axis", rng.spelling_of(axis, rank)}},
          .inputs = {{.dtype = rng.pick(op.dtypes), .shape = data},
                     {.dtype = rng.pick<DType>({DType::int32, DType::int64}),
                      .shape = rng.shape(rng.between(0, 2), 100)}}};
}

Distribution distribution(const Call& call, std::size_t input) {
  if (input == 0) return {};
  return {.kind = Distribution::Kind::indices, .size = call.inputs[0].shape[axis_of(call)]};
}

}  // namespace

std::size_t axis_of(const Call& call) {
  return normalize_axis(call.integer("axis"), call.inputs[0].shape);
}

std::vector<Op> ops() {
  const Op elements{.name = "GatherElements",
                    .family = "gather",
                    .inputs = {{.name = "data"}, {.name = "indices"}},
                    .outputs = {"output"},
                    .attributes = {{.name = "axis", .fallback = Int{0}}},
                    .dtypes = all_dtypes(),
                    .infer = infer,
                    .reference = reference,
                    .sample = sample,
                    .distribution = distribution,
                    .variants = variants()};
  Op slices = elements;
  slices.name = "Gather";
  slices.infer = infer_slices;
  slices.reference = reference_slices;
  slices.sample = sample_slices;
  slices.variants = {slices_variant()};
  return {elements, slices};
}

}  // namespace wgk::gather
