// Hardmax: an ArgMax, and a pass that marks its results.

#include <algorithm>
#include <cmath>

#include "ops/compose.h"
#include "ops/normalize/normalize.h"
#include "shader/lib/remap.h"

namespace wgk::normalize {
namespace {

void hardmax_reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const AroundAxis rows = describe(call).rows;
  for (Int row = 0; rows.size > 0 && row < rows.outer * rows.inner; ++row) {
    const Int first = row / rows.inner * rows.size * rows.inner + row % rows.inner;
    Int best = first;
    for (Int i = first; i < first + rows.size * rows.inner; i += rows.inner) {
      const double most = inputs[0]->real(best);
      if (!std::isnan(most) && !(inputs[0]->real(i) <= most)) best = i;
    }
    outputs[0].set_real(best, 1);
  }
}

void plan_hardmax(Planner& planner) {
  const auto [outer, size, inner] = describe(planner.call()).rows;
  const ShapedSlot best = compose(planner, "ArgMax", {{"axis", Int{1}}},
                                  {planner.input(0).shaped({outer, size, inner})})[0];
  dispatch_remap(planner, "normalize/hardmax.wgsl", best.slot, planner.output(),
                 {.from = {1}, .to = {size}, .inner = inner});
}

}  // namespace

Op hardmax_op(Op softmax) {
  softmax.name = "Hardmax";
  softmax.reference = hardmax_reference;
  softmax.rounding = nullptr;
  softmax.variants = {remap_variant("marks", "an ArgMax, and a pass that marks it", plan_hardmax)};
  return softmax;
}

}  // namespace wgk::normalize
