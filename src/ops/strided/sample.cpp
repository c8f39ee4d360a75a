#include <algorithm>
#include <numeric>

#include "core/rng.h"
#include "ops/strided/strided.h"

namespace wgk::strided {
namespace {

Sample any_input(const Op& op, Rng& rng, Int least_rank, Int most_elements) {
  const Int rank = rng.one_in(4) ? rng.between(least_rank, kMaxRank) : rng.between(1, 3);
  return {.inputs = {{.dtype = rng.pick(op.dtypes), .shape = rng.shape(rank, most_elements)}}};
}

}  // namespace

Sample sample_transpose(const Op& op, Rng& rng) {
  Sample call = any_input(op, rng, 0, 40'000);
  std::vector<Int> perm;
  for (Int axis = 0; axis < call.inputs[0].rank(); ++axis) {
    perm.insert(perm.begin() + rng.between(0, axis), axis);
  }
  if (!rng.one_in(4)) call.attributes["perm"] = perm;
  return call;
}

Sample sample_slice(const Op& op, Rng& rng) {
  Sample call = any_input(op, rng, 0, 40'000);
  const TensorType& data = call.inputs[0];
  Shape starts;
  Shape ends;
  Shape axes;
  Shape steps;
  for (Int axis = data.rank() - 1; axis >= 0; --axis) {
    if (rng.one_in(3)) continue;
    const Int size = data.shape[static_cast<std::size_t>(axis)];
    const Int near = rng.one_in(2) ? rng.size(size / 2) : -size - rng.between(0, 2);
    const Int far = rng.one_in(2) ? -1 - rng.size(size / 3) : size + rng.between(0, 2);
    steps.push_back(rng.pick<Int>({1, 1, 1, 1, -1, 2, -3, 4}));
    starts.push_back(steps.back() > 0 ? near : far);
    ends.push_back(steps.back() > 0 ? far : near);
    axes.push_back(rng.spelling_of(axis, data.rank()));
  }
  call.attributes = {{"starts", starts}, {"ends", ends}, {"axes", axes}, {"steps", steps}};
  return call;
}

Sample sample_split(const Op& op, Rng& rng) {
  Sample call = any_input(op, rng, 1, 600);
  const Int axis = rng.between(0, call.inputs[0].rank() - 1);
  Int& size = call.inputs[0].shape[static_cast<std::size_t>(axis)];
  Shape lengths(static_cast<std::size_t>(rng.between(1, 4)));
  for (Int& length : lengths) length = rng.size(64);
  call.attributes["axis"] = rng.spelling_of(axis, call.inputs[0].rank());
  if (rng.one_in(3)) {
    size = std::max<Int>(lengths[0] * std::ssize(lengths) - rng.between(0, 1), 0);
    call.attributes["num_outputs"] = std::ssize(lengths);
  } else {
    size = std::reduce(lengths.begin(), lengths.end());
    call.attributes["split"] = lengths;
  }
  return call;
}

Sample sample_expand(const Op& op, Rng& rng) {
  Sample call = any_input(op, rng, 0, 40'000);
  Shape& shape = call.inputs[0].shape;
  Shape asked = shape;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (rng.one_in(2)) (rng.one_in(3) ? asked : shape)[axis] = 1;
  }
  if (!shape.empty() && rng.one_in(3)) shape.erase(shape.begin());
  call.attributes["shape"] = asked;
  return call;
}

Sample sample_tile(const Op& op, Rng& rng) {
  Sample call = any_input(op, rng, 0, 1000);
  call.attributes["repeats"] = rng.shape(call.inputs[0].rank(), 40);
  return call;
}

}  // namespace wgk::strided
