#include <algorithm>

#include "core/dtype.h"
#include "core/rng.h"
#include "core/text.h"
#include "ops/gather/gather.h"

namespace wgk::gather {
namespace {

std::vector<TensorType> infer(const Call& call) {
  check_element_indices(call);
  return {{.dtype = call.inputs[0].dtype, .shape = call.inputs[1].shape}};
}

void reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const std::vector<Int> named = named_elements(call, *inputs[1]);
  for (std::size_t i = 0; i < named.size(); ++i) {
    outputs[0].set_integer(static_cast<Int>(i), inputs[0]->integer(named[i]));
  }
}

std::vector<TensorType> infer_slices(const Call& call) {
  check_axis_indices(call);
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

std::vector<TensorType> infer_tuples(const Call& call) {
  const Tuples tuples = tuples_of(call);
  if (tuples.sizes.empty()) {
    refuse("indices are {}; expected a last size of 1 or more", call.inputs[1].shape);
  }
  return {{.dtype = call.inputs[0].dtype, .shape = tuples.selection}};
}

void reference_tuples(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const auto bytes = static_cast<std::size_t>(tuples_of(call).slice) * size_of(inputs[0]->dtype());
  auto out = outputs[0].bytes().begin();
  for (const Int slice : named_slices(call, *inputs[1])) {
    const std::size_t start = static_cast<std::size_t>(slice) * bytes;
    out = std::ranges::copy(inputs[0]->bytes().subspan(start, bytes), out).out;
  }
}

Sample sample_batched_tuples(const Op& op, Rng& rng) {
  Sample call = sample_tuples(op, rng, 1);
  const Shape batch = rng.shape(rng.between(0, 2), 6);
  for (TensorType& input : call.inputs) {
    input.shape.insert(input.shape.begin(), batch.begin(), batch.end());
  }
  call.attributes["batch_dims"] = std::ssize(batch);
  return call;
}

Distribution distribution(const Call& call, std::size_t input) {
  return input == 0 ? Distribution{} : index_distribution(call);
}

}  // namespace

std::vector<Op> ops() {
  const Op elements{.name = "GatherElements",
                    .family = "gather",
                    .inputs = {{.name = "data"}, {.name = "indices"}},
                    .outputs = {"output"},
                    .attributes = {{.name = "axis", .fallback = Int{0}}},
                    .dtypes = all_dtypes(),
                    .infer = infer,
                    .reference = reference,
                    .sample = sample_elements,
                    .distribution = distribution,
                    .variants = variants()};
  Op slices = elements;
  slices.name = "Gather";
  slices.infer = infer_slices;
  slices.reference = reference_slices;
  slices.sample = sample_slices;
  slices.variants = {slices_variant()};
  Op tuples = elements;
  tuples.name = "GatherND";
  tuples.attributes = {{.name = "batch_dims", .fallback = Int{0}}};
  tuples.infer = infer_tuples;
  tuples.reference = reference_tuples;
  tuples.sample = sample_batched_tuples;
  tuples.variants = {tuples_variant()};
  return {elements, slices, tuples, reverse_sequence_op()};
}

}  // namespace wgk::gather
