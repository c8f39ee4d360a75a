#include <algorithm>
#include <string>

#include "core/magnitudes.h"
#include "core/rng.h"
#include "ops/warp/warp.h"

namespace wgk::warp {
namespace {

void add_sides(Rng& rng, Int count, Int most, Shape& shape) {
  for (Int i = 0; i < count; ++i) shape.push_back(std::max<Int>(rng.size(most), 1));
}

}  // namespace

Tolerance rounding(const Call& call, Arrays inputs) {
  const bool cubic = call.has("padding_mode") && mode_of(call) == Mode::cubic;
  return {.absolute = (cubic ? 0x1p-18 : 0x1p-20) * largest_finite(*inputs[0])};
}

Distribution distribution(const Call& call, std::size_t input) {
  using enum Distribution::Kind;
  const Shape& x = call.inputs[0].shape;
  if (input == 2) return {.kind = positions, .size = x[0]};
  const Int coordinates = call.inputs.size() == 3 ? std::max(x[2], x[3]) : 2;
  return {.kind = numbers, .size = input == 1 ? coordinates : 1, .finite = true};
}

Sample sample_grid_sample(const Op& op, Rng& rng) {
  const Int rank = rng.one_in(3) ? rng.between(1, 3) : 2;
  TensorType x{rng.pick(op.dtypes), {rng.between(1, 2), rng.size(5)}};
  TensorType grid{rng.one_in(6) ? rng.pick(op.dtypes) : x.dtype, {x.shape[0]}};
  add_sides(rng, rank, 9, x.shape);
  add_sides(rng, rank, rank == 3 ? 4 : 9, grid.shape);
  grid.shape.push_back(rank);
  return {.attributes = {{"mode", rng.pick<std::string>({"linear", "nearest", "cubic"})},
                         {"padding_mode", rng.pick<std::string>({"zeros", "border", "reflection"})},
                         {"align_corners", rng.between(0, 1)}},
          .inputs = {x, grid}};
}

Sample sample_affine_grid(const Op& op, Rng& rng) {
  const Int rank = rng.between(2, 3);
  Shape size{rng.between(1, 3), 3};
  add_sides(rng, rank, 20, size);
  return {.attributes = {{"size", size}, {"align_corners", rng.between(0, 1)}},
          .inputs = {{rng.pick(op.dtypes), {size[0], rank, rank + 1}}}};
}

Sample sample_roi_align(const Op& op, Rng& rng) {
  TensorType x{rng.pick(op.dtypes), {rng.between(1, 3), rng.between(1, 6)}};
  add_sides(rng, 2, 24, x.shape);
  const Int regions = rng.size(12);
  Sample call{.attributes = {{"output_height", rng.between(1, 4)},
                             {"output_width", rng.between(1, 4)},
                             {"spatial_scale", rng.pick<double>({1, 0.5, 1.25})},
                             {"sampling_ratio", rng.between(0, 3)},
                             {"mode", rng.one_in(3) ? "max" : "avg"}},
              .inputs = {x, {x.dtype, {regions, 4}}, {DType::int64, {regions}}}};
  if (rng.one_in(3)) call.attributes["coordinate_transformation_mode"] = "output_half_pixel";
  return call;
}

}  // namespace wgk::warp
