#include <algorithm>
#include <numeric>

#include "core/dice.h"
#include "ops/strided/strided.h"

namespace wgk::strided {
namespace {

Sample any_input(const Op& op, Dice& dice, Int least_rank, Int most_elements) {
  const Int rank = dice.one_in(4) ? dice.between(least_rank, kMaxRank) : dice.between(1, 3);
  return {.inputs = {{.dtype = dice.pick(op.dtypes), .shape = dice.shape(rank, most_elements)}}};
}

}  // namespace

Sample sample_transpose(const Op& op, Dice& dice) {
  Sample call = any_input(op, dice, 0, 40'000);
  std::vector<Int> perm;
  for (Int axis = 0; axis < call.inputs[0].rank(); ++axis) {
    perm.insert(perm.begin() + dice.between(0, axis), axis);
  }
  if (!dice.one_in(4)) call.attributes["perm"] = perm;
  return call;
}

Sample sample_slice(const Op& op, Dice& dice) {
  Sample call = any_input(op, dice, 0, 40'000);
  const TensorType& data = call.inputs[0];
  Shape starts;
  Shape ends;
  Shape axes;
  Shape steps;
  for (Int axis = data.rank() - 1; axis >= 0; --axis) {
    if (dice.one_in(3)) continue;
    const Int size = data.shape[static_cast<std::size_t>(axis)];
    const Int near = dice.one_in(2) ? dice.size(size / 2) : -size - dice.between(0, 2);
    const Int far = dice.one_in(2) ? -1 - dice.size(size / 3) : size + dice.between(0, 2);
    steps.push_back(dice.pick<Int>({1, 1, 1, 1, -1, 2, -3, 4}));
    starts.push_back(steps.back() > 0 ? near : far);
    ends.push_back(steps.back() > 0 ? far : near);
    axes.push_back(dice.spelling_of(axis, data.rank()));
  }
  call.attributes = {{"starts", starts}, {"ends", ends}, {"axes", axes}, {"steps", steps}};
  return call;
}

Sample sample_split(const Op& op, Dice& dice) {
  Sample call = any_input(op, dice, 1, 600);
  const Int axis = dice.between(0, call.inputs[0].rank() - 1);
  Int& size = call.inputs[0].shape[static_cast<std::size_t>(axis)];
  Shape lengths(static_cast<std::size_t>(dice.between(1, 4)));
  for (Int& length : lengths) length = dice.size(64);
  call.attributes["axis"] = dice.spelling_of(axis, call.inputs[0].rank());
  if (dice.one_in(3)) {
    size = std::max<Int>(lengths[0] * std::ssize(lengths) - dice.between(0, 1), 0);
    call.attributes["num_outputs"] = std::ssize(lengths);
  } else {
    size = std::reduce(lengths.begin(), lengths.end());
    call.attributes["split"] = lengths;
  }
  return call;
}

Sample sample_expand(const Op& op, Dice& dice) {
  Sample call = any_input(op, dice, 0, 40'000);
  Shape& shape = call.inputs[0].shape;
  Shape asked = shape;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (dice.one_in(2)) (dice.one_in(3) ? asked : shape)[axis] = 1;
  }
  if (!shape.empty() && dice.one_in(3)) shape.erase(shape.begin());
  call.attributes["shape"] = asked;
  return call;
}

Sample sample_tile(const Op& op, Dice& dice) {
  Sample call = any_input(op, dice, 0, 1000);
  call.attributes["repeats"] = dice.shape(call.inputs[0].rank(), 40);
  return call;
}

}  // namespace wgk::strided
