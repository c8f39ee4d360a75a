#include <algorithm>
#include <utility>

#include "core/dice.h"
#include "core/dtype.h"
#include "core/parallel.h"
#include "core/text.h"
#include "ops/gather/gather.h"

namespace wgk::gather {
namespace {

std::vector<TensorType> infer(const Call& call) {
  const TensorType& data = call.inputs[0];
  const TensorType& indices = call.inputs[1];
  if (indices.dtype != DType::int32 && indices.dtype != DType::int64) {
    refuse("indices are {}; expected int32 or int64", indices.dtype);
  }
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
  if (data.shape[axis] == 0 && indices.size() > 0) {
    refuse("data {} is empty on axis {}, so no index is in range", data.shape, axis);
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
      const Int index = indices.integer(i);
      if (index < -size || index >= size) refuse_index(call.op->name, index, size);
      const Int from =
          offset_at(i, indices.shape(), strides) + (index < 0 ? index + size : index) * axis_stride;
      outputs[0].set_integer(i, data.integer(from));
    }
  });
}

Sample sample(const Op& op, Dice& dice) {
  const Int rank = dice.one_in(4) ? dice.between(1, kMaxRank) : dice.between(1, 3);
  const Int axis = dice.between(0, rank - 1);
  const Shape indices = dice.shape(rank, 20'000);
  Shape data = indices;
  for (Int& size : data) size += dice.one_in(5) ? 1 : 0;
  data[static_cast<std::size_t>(axis)] = std::max<Int>(dice.size(count(data) > 1000 ? 9 : 300), 1);
  return {.attributes = {{"axis", dice.spelling_of(axis, rank)}},
          .inputs = {{.dtype = dice.pick(op.dtypes), .shape = data},
                     {.dtype = dice.pick<DType>({DType::int32, DType::int64}), .shape = indices}}};
}

Domain domain(const Call& call, std::size_t input) {
  if (input == 0) return {};
  return {.kind = Domain::Kind::indices, .size = call.inputs[0].shape[axis_of(call)]};
}

}  // namespace

std::size_t axis_of(const Call& call) {
  return normalize_axis(call.integer("axis"), call.inputs[0].shape);
}

std::vector<Op> ops() {
  return {{.name = "GatherElements",
           .family = "gather",
           .inputs = {{.name = "data"}, {.name = "indices"}},
           .outputs = {"output"},
           .attributes = {{.name = "axis", .fallback = Int{0}}},
           .dtypes = all_dtypes(),
           .infer = infer,
           .reference = reference,
           .sample = sample,
           .domain = domain,
           .variants = variants()}};
}

}  // namespace wgk::gather
