#include <algorithm>
#include <array>

#include "core/text.h"
#include "ops/named_choice.h"
#include "ops/named_inputs.h"
#include "ops/warp/warp.h"
#include "shader/lib/remap.h"

namespace wgk::warp {
namespace {

/// Before this, RoiAlign had no shift by half a pixel.
constexpr Int kOpsetOfHalfPixels = 16;
constexpr Int kMostSamplingRatio = 128;
/// Up to here, float32 holds every coordinate and the half beside it.
constexpr Int kLongestSide = Int{1} << 23;

void check_image(const Shape& x, const Shape& y) {
  const auto image = std::span(x).subspan(2);
  check_shape(y);
  if (count(y) > 0 && (count(x) == 0 || std::ranges::max(image) > kLongestSide)) {
    refuse("X has shape {}; expected an image with sides from 1 to {}", x, kLongestSide);
  }
}

std::vector<TensorType> infer_grid_sample(const Call& call) {
  const TensorType& x = call.inputs[0];
  const TensorType& grid = call.inputs[1];
  mode_of(call);
  padding_of(call);
  if (x.rank() < 3 || x.rank() > 6) {
    refuse("X has shape {}; expected a batch, channels and an image of 1 to 4 axes", x.shape);
  }
  if (grid.rank() != x.rank() || grid.shape[0] != x.shape[0] || grid.shape.back() != x.rank() - 2) {
    refuse("grid has shape {}; with X {}, expected [{}, {} sizes, {}]", grid.shape, x.shape,
           x.shape[0], x.rank() - 2, x.rank() - 2);
  }
  if (grid.dtype != x.dtype && !call.takes(grid.dtype)) {
    refuse("grid is {}; expected one of {}", grid.dtype, join(call.op->dtypes));
  }
  TensorType y = x;
  std::copy(grid.shape.begin() + 1, grid.shape.end() - 1, y.shape.begin() + 2);
  check_image(x.shape, y.shape);
  return {y};
}

std::vector<TensorType> infer_affine_grid(const Call& call) {
  const TensorType& theta = call.inputs[0];
  const Shape& size = call.integers("size");
  const Int rank = std::ssize(size) - 2;
  if (rank != 2 && rank != 3) refuse("size is {}; expected [N, C, H, W] or [N, C, D, H, W]", size);
  expect_type(call, "theta", {theta.dtype, {size[0], rank, rank + 1}});
  TensorType grid{theta.dtype, size};
  grid.shape.erase(grid.shape.begin() + 1);
  grid.shape.push_back(rank);
  return {grid};
}

std::vector<TensorType> infer_roi_align(const Call& call) {
  const TensorType& x = call.inputs[0];
  const TensorType& batches = call.inputs[2];
  is_half_pixel(call);
  place_among(call, "mode", {"avg", "max"});
  if (x.rank() != 4) refuse("X has shape {}; expected [N, C, H, W]", x.shape);
  if (batches.rank() != 1 || (batches.dtype != DType::int64 && batches.dtype != DType::int32)) {
    refuse("batch_indices is {} {}; expected a list of int64 or int32", batches.dtype,
           batches.shape);
  }
  expect_type(call, "rois", {x.dtype, {batches.size(), 4}});
  const Int ratio = call.integer("sampling_ratio");
  if (ratio < 0 || ratio > kMostSamplingRatio) {
    refuse("sampling_ratio is {}; expected 0 to {}", ratio, kMostSamplingRatio);
  }
  const Shape bins{call.integer("output_height"), call.integer("output_width")};
  if (std::ranges::min(bins) < 1) refuse("the output's sides are {}; expected 1 or more", bins);
  const Shape shape{batches.size(), x.shape[1], bins[0], bins[1]};
  check_image(x.shape, shape);
  return {{x.dtype, shape}};
}

}  // namespace

Mode mode_of(const Call& call) {
  // The last two are the names of operator set 16.
  const std::size_t place =
      place_among(call, "mode", {"nearest", "linear", "cubic", "bilinear", "bicubic"});
  return static_cast<Mode>(place > 2 ? place - 2 : place);
}

Padding padding_of(const Call& call) {
  return named_choice<Padding>(call, "padding_mode", {"zeros", "border", "reflection"});
}

bool is_half_pixel(const Call& call) {
  constexpr std::string_view kName = "coordinate_transformation_mode";
  if (call.has(kName)) return place_among(call, kName, {"half_pixel", "output_half_pixel"}) == 0;
  return !call.has(kOpset) || call.integer(kOpset) >= kOpsetOfHalfPixels;
}

std::vector<Op> ops() {
  using enum AttributeKind;
  const AttributeSpec align_corners{"align_corners", flag, Int{0}};
  std::vector<Op> all{
      {.name = "GridSample",
       .inputs = {{"X"}, {"grid"}},
       .outputs = {"Y"},
       .attributes = {{"mode", string, "linear"}, {"padding_mode", string, "zeros"}, align_corners},
       .infer = infer_grid_sample,
       .reference = ForTools<Reference>(grid_sample_reference),
       .sample = sample_grid_sample,
       .variants = {remap_variant("points", "a thread reads one point in several channels",
                                  plan_grid_sample)}},
      {.name = "AffineGrid",
       .inputs = {{"theta"}, {"size", InputKind::attribute}},
       .outputs = {"grid"},
       .attributes = {{.name = "size", .kind = integers, .required = true}, align_corners},
       .infer = infer_affine_grid,
       .reference = ForTools<Reference>(affine_grid_reference),
       .sample = sample_affine_grid,
       .variants = {remap_variant("points", "a thread makes four coordinates", plan_affine_grid)}},
      {.name = "RoiAlign",
       .inputs = {{"X"}, {"rois"}, {"batch_indices"}},
       .outputs = {"Y"},
       .attributes = {{"output_height", integer, Int{1}},
                      {"output_width", integer, Int{1}},
                      {"spatial_scale", real, 1.0},
                      {"sampling_ratio", integer, Int{0}},
                      {"mode", string, "avg"},
                      {"coordinate_transformation_mode", string},
                      {kOpset, integer}},
       .infer = infer_roi_align,
       .reference = ForTools<Reference>(roi_align_reference),
       .sample = sample_roi_align,
       .variants = {
           remap_variant("bins", "a thread samples one bin in four channels", plan_roi_align)}}};
  for (Op& op : all) {
    op.family = "warp";
    op.dtypes = {DType::float32, DType::float16};
    op.rounding = rounding;
    op.distribution = distribution;
  }
  return all;
}

}  // namespace wgk::warp
