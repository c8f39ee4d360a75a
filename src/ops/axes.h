#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "core/call.h"
#include "core/text.h"

namespace wgk {

/// The axes of the first input that the attribute `axes` lists. Without any, all of them.
inline std::vector<std::size_t> listed_axes(const Call& call) {
  const Shape& shape = call.inputs[0].shape;
  std::vector<std::size_t> axes;
  if (!call.has("axes") || call.integers("axes").empty()) {
    axes.resize(shape.size());
    std::iota(axes.begin(), axes.end(), 0);
    return axes;
  }
  for (const Int given : call.integers("axes")) {
    const std::size_t axis = normalize_axis(given, shape);
    if (std::ranges::count(axes, axis) > 0) {
      refuse("axes {} name axis {} twice; expected each once", call.integers("axes"), axis);
    }
    axes.push_back(axis);
  }
  return axes;
}

}  // namespace wgk
