// The contracts and references of NonZero, Compress, and their counters.

#include <algorithm>

#include "core/dtype.h"
#include "core/rng.h"
#include "core/text.h"
#include "ops/scan/scan.h"

namespace wgk::scan {
namespace {

/// The positions of the tested elements that are not zero. It refuses a wrong count.
std::vector<Int> selected(const Call& call, Arrays inputs) {
  std::vector<Int> positions;
  const Int tested = tested_count(call);
  for (Int i = 0; i < tested; ++i) {
    if (inputs.back()->real(i) != 0) positions.push_back(i);
  }
  if (call.has(kCount) && call.integer(kCount) != std::ssize(positions)) {
    refuse_count(call.op->name, call.integer(kCount), std::ssize(positions));
  }
  return positions;
}

Int checked_count(const Call& call) {
  const Int tested = tested_count(call);
  if (!call.has(kCount)) refuse("count is required where the data is not at hand");
  const Int given = call.integer(kCount);
  if (given < 0 || given > tested) refuse("count is {}; expected 0 to {}", given, tested);
  return given;
}

std::vector<TensorType> infer_non_zero(const Call& call) {
  return {{.dtype = DType::int64, .shape = {call.inputs[0].rank(), checked_count(call)}}};
}

void non_zero_reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const std::vector<Int> positions = selected(call, inputs);
  const Shape& shape = inputs[0]->shape();
  const Shape strides = strides_of(shape);
  Int next = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    for (const Int i : positions) outputs[0].set_integer(next++, i / strides[axis] % shape[axis]);
  }
}

Sample sample_non_zero(const Op& op, Rng& rng) {
  const Int rank = rng.one_in(6) ? rng.between(0, kMaxRank) : rng.between(1, 3);
  return {.inputs = {{rng.pick(op.dtypes), rng.shape(rank, rng.one_in(4) ? 50'000 : 3000)}}};
}

std::vector<TensorType> infer_compress(const Call& call) {
  TensorType output = call.inputs[0];
  const Int kept = checked_count(call);
  if (!call.has("axis")) return {{.dtype = output.dtype, .shape = {kept}}};
  output.shape[normalize_axis(call.integer("axis"), output.shape)] = kept;
  return {output};
}

void compress_reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const std::vector<Int> positions = selected(call, inputs);
  const AroundAxis axis = compressed_axis(call);
  Int next = 0;
  for (Int outer = 0; outer < axis.outer; ++outer) {
    for (const Int position : positions) {
      const Int start = (outer * axis.size + position) * axis.inner;
      for (Int i = 0; i < axis.inner; ++i) {
        outputs[0].set_integer(next++, inputs[0]->integer(start + i));
      }
    }
  }
}

Sample sample_compress(const Op& op, Rng& rng) {
  const Int rank = rng.between(1, 4);
  const TensorType input{rng.pick(op.dtypes), rng.shape(rank, rng.one_in(4) ? 50'000 : 3000)};
  const Int axis = rng.between(-1, rank - 1);
  const Int size = axis < 0 ? input.size() : input.shape[static_cast<std::size_t>(axis)];
  Sample call{.inputs = {input, {DType::boolean, {rng.one_in(4) ? rng.size(size) : size}}}};
  if (axis >= 0) call.attributes["axis"] = rng.spelling_of(axis, rank);
  return call;
}

/// Gives an operator its count, and returns its counter.
Op counter_for(Op& op, std::string_view name) {
  Op counter = op;
  counter.name = op.counter = name;
  op.inputs.push_back({.name = kCount, .kind = InputKind::attribute});
  op.attributes.push_back({.name = kCount});
  counter.domain = kWgk;
  counter.outputs = {kCount};
  counter.infer = [](const Call& call) {
    tested_count(call);
    return std::vector{TensorType{.dtype = DType::int64}};
  };
  counter.reference = [](const Call& call, Arrays inputs, std::span<Array> outputs) {
    outputs[0].set_integer(0, std::ssize(selected(call, inputs)));
  };
  counter.variants = {counter_variant()};
  return counter;
}

}  // namespace

AroundAxis compressed_axis(const Call& call) {
  const TensorType& input = call.inputs[0];
  if (!call.has("axis")) return {.outer = 1, .size = input.size(), .inner = 1};
  return around_axis(input.shape, normalize_axis(call.integer("axis"), input.shape));
}

Int tested_count(const Call& call) {
  const TensorType& tested = call.inputs.back();
  if (call.inputs.size() == 1) return tested.size();
  if (tested.dtype != DType::boolean || tested.rank() != 1) {
    refuse("condition is {} {}; expected a list of bool", tested.dtype, tested.shape);
  }
  return std::min(tested.size(), compressed_axis(call).size);
}

std::vector<Op> compaction_ops() {
  Op non_zero{.name = "NonZero",
              .family = "scan",
              .inputs = {{.name = "X"}},
              .outputs = {"Y"},
              .dtypes = all_dtypes(),
              .infer = infer_non_zero,
              .reference = non_zero_reference,
              .sample = sample_non_zero,
              // It has zeros of both signs.
              .distribution = [](const Call&,
                                 std::size_t) { return Distribution{Distribution::Kind::varied}; },
              .variants = {non_zero_variant()}};
  Op compress{.name = "Compress",
              .family = "scan",
              .inputs = {{.name = "input"}, {.name = "condition"}},
              .outputs = {"output"},
              .attributes = {{.name = "axis"}},
              .dtypes = all_dtypes(),
              .infer = infer_compress,
              .reference = compress_reference,
              .sample = sample_compress,
              .variants = {compress_variant()}};
  std::vector all{counter_for(non_zero, "NonZeroCount"), counter_for(compress, "CompressCount")};
  all.insert(all.end(), {non_zero, compress});
  return all;
}

}  // namespace wgk::scan
