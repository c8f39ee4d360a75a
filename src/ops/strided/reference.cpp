// Each reference works out coordinates as ONNX defines them, without the kernels' views.

#include "core/parallel.h"
#include "ops/strided/strided.h"

namespace wgk::strided {
namespace {

/// One coordinate of the input.
struct Place {
  std::size_t axis;
  Int at;
};

/// Fills `y` from `x`. `source` turns each coordinate of an output into one of the input.
template <class Source>
void fill(const Array& x, Array& y, const Source& source) {
  Shape strides = strides_of(x.shape());
  strides.insert(strides.begin(), y.shape().size() - strides.size(), 0);
  parallel_for(y.size(), 20, [&](Int begin, Int end) {
    for (Int i = begin; i < end; ++i) {
      Int from = 0;
      Int rest = i;
      for (std::size_t axis = strides.size(); axis-- > 0; rest /= y.shape()[axis]) {
        const Place place = source(Place{.axis = axis, .at = rest % y.shape()[axis]});
        from += place.at * strides[place.axis];
      }
      y.set_integer(i, x.integer(from));
    }
  });
}

}  // namespace

void transpose_reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const std::vector<std::size_t> perm = permutation(call);
  fill(*inputs[0], outputs[0], [&](Place to) { return Place{.axis = perm[to.axis], .at = to.at}; });
}

void slice_reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const std::vector<Range> taken = ranges(call);
  fill(*inputs[0], outputs[0], [&](Place to) {
    return Place{.axis = to.axis, .at = taken[to.axis].start + to.at * taken[to.axis].step};
  });
}

void split_reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const std::size_t axis = split_axis(call);
  Int start = 0;
  for (Array& part : outputs) {
    fill(*inputs[0], part, [&](Place to) {
      return Place{.axis = to.axis, .at = to.at + (to.axis == axis ? start : 0)};
    });
    start += part.shape()[axis];
  }
}

void repeat_reference(const Call& /*call*/, Arrays inputs, std::span<Array> outputs) {
  Shape shape = inputs[0]->shape();
  shape.insert(shape.begin(), outputs[0].shape().size() - shape.size(), 1);
  fill(*inputs[0], outputs[0],
       [&](Place to) { return Place{.axis = to.axis, .at = to.at % shape[to.axis]}; });
}

}  // namespace wgk::strided
