#include "ops/fill/fill.h"

namespace wgk::fill {

Variant vec4s_variant(void (*plan)(Planner&)) {
  return {.name = "quads", .summary = "a thread writes four elements", .plan = plan};
}

Dispatch& add_vec4s(Planner& planner, std::string shader, DType dtype) {
  constexpr Int kThreads = 256;
  const Slot y = planner.output().as(dtype);
  return planner.dispatch(std::move(shader), kThreads, ceil_div(y.size(), 4 * kThreads))
      .writes("y", y, Access::vec4);
}

std::vector<Op> ops() {
  return {range_op(), constant_of_shape_op(), trilu_op(), one_hot_op(), eye_like_op()};
}

}  // namespace wgk::fill
