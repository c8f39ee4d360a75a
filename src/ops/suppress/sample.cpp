#include "core/rng.h"
#include "ops/suppress/suppress.h"

namespace wgk::suppress {

Distribution distribution(const Call& /*call*/, std::size_t input) {
  return {.kind = Distribution::Kind::numbers, .finite = input == 0};
}

Sample sample(const Op& op, Rng& rng) {
  const DType dtype = rng.pick(op.dtypes);
  const Shape scores{rng.between(1, 3), rng.between(1, 4), rng.size(600)};
  Sample call{.attributes = {{"max_output_boxes_per_class", 1 + rng.size(400)},
                             {"iou_threshold", double(rng.between(0, 8)) / 8},
                             {"center_point_box", rng.between(0, 1)}},
              .inputs = {{dtype, {scores[0], scores[2], 4}}, {dtype, scores}}};
  if (rng.one_in(2)) call.attributes["score_threshold"] = double(rng.between(-3, 3)) / 4;
  return call;
}

}  // namespace wgk::suppress
