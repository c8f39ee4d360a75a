#include "core/dtype.h"
#include "core/parallel.h"
#include "ops/reduce/reduce.h"

namespace wgk::reduce {
namespace {

/// The input's kept axes, or its reduced ones.
Walk walk_over(const Shape& shape, const std::vector<bool>& reduced, bool which) {
  const Shape strides = strides_of(shape);
  Walk walk{.sizes = {}, .strides = {{}}};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (reduced[axis] != which) continue;
    walk.sizes.push_back(shape[axis]);
    walk.strides[0].push_back(strides[axis]);
  }
  return walk;
}

/// Calls `visit` with each offset of the walk's axes from `axis` on.
template <class Visit>
void for_each_offset(const Walk& walk, std::size_t axis, Int offset, const Visit& visit) {
  if (axis == walk.sizes.size()) {
    visit(offset);
    return;
  }
  for (Int i = 0; i < walk.sizes[axis]; ++i) {
    for_each_offset(walk, axis + 1, offset + i * walk.strides[0][axis], visit);
  }
}

}  // namespace

void reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const Reduction& reduction = reduction_of(call);
  const Array& x = *inputs[0];
  Array& y = outputs[0];
  const Walk kept = walk_over(x.shape(), reduced_axes(call), false);
  const Walk reduced = walk_over(x.shape(), reduced_axes(call), true);
  parallel_for(y.size(), reduced_count(call), [&](Int begin, Int end) {
    for (Int out = begin; out < end; ++out) {
      const Int first = offset_at(out, kept.sizes, kept.strides[0]);
      if (is_float(x.dtype())) {
        double total = reduction.start;
        for_each_offset(reduced, 0, first,
                        [&](Int at) { total = reduction.next_real(total, x.real(at)); });
        y.set_real(out, total);
      } else {
        auto total = static_cast<std::uint64_t>(reduction.start);
        for_each_offset(reduced, 0, first, [&](Int at) {
          total = reduction.next_integer(total, static_cast<std::uint64_t>(x.integer(at)));
        });
        y.set_integer(out, static_cast<Int>(total));
      }
    }
  });
}

}  // namespace wgk::reduce
