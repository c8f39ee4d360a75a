#include "shader/lib/broadcast.h"

#include "core/text.h"

namespace wgk {
namespace {

/// Always as many, so that the rank is no part of the shader.
Shape last_first(const Shape& values) {
  Shape reversed(values.rbegin(), values.rend());
  reversed.resize(kMaxRank);
  return reversed;
}

}  // namespace

Walk broadcast_walk(std::span<const TensorType> inputs, const Shape& shape) {
  Walk walk{.sizes = shape};
  for (const TensorType& input : inputs) {
    walk.strides.push_back(broadcast_strides(input.shape, strides_of(input.shape), shape));
  }
  walk = simplify(walk);
  if (walk.sizes.empty()) walk = {.sizes = {1}, .strides = std::vector(inputs.size(), Shape{1})};
  return walk;
}

void set_broadcasts(Dispatch& dispatch, const Walk& walk, const std::vector<Int>& broadcasts) {
  dispatch.set("INPUTS", std::ssize(walk.strides)).set("BROADCASTS", broadcasts);
  if (broadcasts.empty()) return;
  dispatch.set("MOST_AXES", kMaxRank)
      .uniform("rank", std::ssize(walk.sizes))
      .uniforms_for("size", last_first(walk.sizes));
  for (const Int input : broadcasts) {
    dispatch.uniforms_for(text("x{}_stride", input),
                          last_first(walk.strides[static_cast<std::size_t>(input)]));
  }
}

}  // namespace wgk
