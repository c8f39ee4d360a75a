#include <algorithm>

#include "core/parallel.h"
#include "ops/pad/pad.h"

namespace wgk::pad {
namespace {

/// In the mode constant, it may lie outside the `size` elements.
Int source_of(Mode mode, Int place, Int size) {
  if (mode == Mode::constant) return place;
  if (mode == Mode::edge || size == 1) return std::clamp<Int>(place, 0, size - 1);
  const Int period = mode == Mode::wrap ? size : 2 * size - 2;
  const Int phase = (place % period + period) % period;
  return phase < size ? phase : period - phase;
}

}  // namespace

void reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const Padding padding = describe(call);
  const Int value = (padding.value_is_input ? *inputs[1] : padding.value).integer(0);
  const Shape strides = strides_of(padding.output);
  parallel_for(outputs[0].size(), 50, [&](Int begin, Int end) {
    for (Int i = begin; i < end; ++i) {
      Int source = 0;
      bool inside = true;
      for (std::size_t axis = 0; axis < strides.size() && inside; ++axis) {
        const Int place = i / strides[axis] % padding.output[axis] - padding.before[axis];
        const Int kept = source_of(padding.mode, place, padding.kept[axis]);
        inside = kept >= 0 && kept < padding.kept[axis];
        if (inside) source = source * inputs[0]->shape()[axis] + padding.cropped[axis] + kept;
      }
      outputs[0].set_integer(i, inside ? inputs[0]->integer(source) : value);
    }
  });
}

}  // namespace wgk::pad
