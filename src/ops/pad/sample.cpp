#include <algorithm>
#include <string>

#include "core/rng.h"
#include "ops/pad/pad.h"

namespace wgk::pad {

Sample sample(const Op& op, Rng& rng) {
  const Int rank = rng.between(1, 4);
  TensorType data{rng.pick(op.dtypes), rng.shape(rank, 1000)};
  const auto mode = rng.pick<std::string>({"constant", "reflect", "edge", "wrap"});
  const bool lists_axes = rng.one_in(3);
  Shape axes;
  Shape pads;
  Shape after;
  for (Int axis = 0; axis < rank; ++axis) {
    Int& size = data.shape[std::size_t(axis)];
    if (mode != "constant") size = std::max<Int>(size, 1);
    const bool padded = !rng.one_in(3) || (axes.empty() && axis == rank - 1);
    if (!padded && lists_axes) continue;
    const Int most = mode == "reflect" && !rng.one_in(8) ? std::min<Int>(size - 1, 4) : 4;
    const auto margin = [&] {
      return size > 2 && rng.one_in(6) ? -rng.between(1, (size - 1) / 2) : rng.between(0, most);
    };
    axes.push_back(rng.spelling_of(axis, rank));
    pads.push_back(padded ? margin() : 0);
    after.push_back(padded ? margin() : 0);
  }
  pads.insert(pads.end(), after.begin(), after.end());
  Sample call{.attributes = {{"pads", pads}, {"mode", mode}}, .inputs = {data}};
  if (lists_axes) call.attributes["axes"] = axes;
  if (mode == "constant" && rng.one_in(2)) {
    call.inputs.push_back({.dtype = data.dtype});
    call.left_out = {1};
  }
  return call;
}

}  // namespace wgk::pad
