#include <algorithm>

#include "core/rng.h"
#include "ops/standardize/standardize.h"

namespace wgk::standardize {
namespace {

Sample sample_axes(DType dtype, Rng& rng) {
  const Int rank = rng.between(1, 5);
  Shape axes;
  for (Int axis = 0; axis < rank; ++axis) {
    if (rng.one_in(2) || (axes.empty() && axis == rank - 1)) axes.push_back(axis);
  }
  return {.attributes = {{"axes", axes}}, .inputs = {{dtype, rng.shape(rank, 5000)}}};
}

}  // namespace

Distribution distribution(const Call& call, std::size_t input) {
  using enum Distribution::Kind;
  const bool batch = call.has("momentum");
  // An infinity makes a running mean infinite or NaN, as the order of the sum has it.
  return {.kind = batch && input == 4 ? positive : numbers,
          .size = input == 0 ? 4 : 1,
          .finite = batch && call.outputs.size() > 1};
}

Sample sample(const Op& op, Rng& rng) {
  const DType dtype = rng.pick(op.dtypes);
  if (op.attribute("axes") != nullptr) return sample_axes(dtype, rng);
  const bool microsoft = op.domain == kMicrosoft;
  const bool grouped = microsoft || op.attribute("num_groups") != nullptr;
  const Int groups = std::max<Int>(rng.size(12), 1);
  const Int channels = grouped ? groups * rng.between(1, 5) : groups;
  Shape shape =
      rng.shape(rng.between(op.outputs.size() == 3 ? 0 : 1, 3), rng.one_in(8) ? 5000 : 200);
  const bool channels_last = microsoft && !rng.one_in(3);
  shape.insert(channels_last ? shape.end() : shape.begin(), channels);
  shape.insert(shape.begin(), rng.between(1, 3));
  Sample call{.inputs = {{dtype, shape}}};
  TensorType each{rng.one_in(5) ? rng.pick(op.dtypes) : dtype, {channels}};
  if (grouped) call.attributes[microsoft ? "groups" : "num_groups"] = groups;
  if (grouped && !microsoft && rng.one_in(4)) {
    call.attributes.emplace(kOpset, Int{18});
    each.shape = {groups};
  }
  call.inputs.insert(call.inputs.end(), 2, each);
  if (microsoft) {
    call.attributes["channels_last"] = Int{channels_last};
    call.attributes["activation"] = rng.between(0, 1);
  }
  if (op.name == "SkipGroupNorm") {
    call.inputs.push_back({dtype, rng.one_in(2) ? Shape{shape[0], channels} : shape});
    if (rng.one_in(2)) call.inputs.push_back({dtype, {channels}});
    call.attributes.emplace(kOutputCount, rng.between(1, 2));
  }
  if (op.name == "BatchNormalization") {
    call.inputs.insert(call.inputs.end(), 2, each);
    if (count(shape) > 0 && rng.one_in(3)) {
      call.attributes["training_mode"] = Int{1};
      call.attributes.emplace(kOutputCount, Int{3});
    }
  }
  return call;
}

}  // namespace wgk::standardize
