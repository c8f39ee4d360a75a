#include <algorithm>
#include <cmath>
#include <string>

#include "core/dtype.h"
#include "core/magnitudes.h"
#include "core/rng.h"
#include "ops/resize/resize.h"

namespace wgk::resize {
namespace {

void sample_options(Rng& rng, const std::string& mode, Attributes& attributes) {
  attributes["coordinate_transformation_mode"] = rng.pick<std::string>(
      {"half_pixel", "asymmetric", "align_corners", "pytorch_half_pixel", "half_pixel_symmetric",
       "tf_crop_and_resize", mode == "nearest" ? "tf_half_pixel_for_nn" : "half_pixel"});
  if (mode == "nearest") {
    attributes["nearest_mode"] =
        rng.pick<std::string>({"round_prefer_floor", "floor", "round_prefer_ceil", "ceil"});
    return;
  }
  attributes["antialias"] = Int{rng.one_in(3)};
  if (mode != "cubic") return;
  attributes["exclude_outside"] = rng.between(0, 1);
  attributes["cubic_coeff_a"] = rng.pick<double>({-0.75, -0.5});
}

/// Turns `scales` into the other ways to say which axes change, and how.
void sample_spelling(Rng& rng, const Shape& shape, Attributes& attributes) {
  const auto all = std::get<std::vector<double>>(attributes["scales"]);
  const bool lists_axes = rng.one_in(3);
  const bool crops =
      attributes["coordinate_transformation_mode"] == Attribute("tf_crop_and_resize");
  Shape axes;
  Shape sizes;
  std::vector<double> scales;
  std::vector<double> roi;
  std::vector<double> ends;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (lists_axes && all[i] == 1) continue;
    axes.push_back(rng.spelling_of(Int(i), std::ssize(all)));
    scales.push_back(all[i]);
    sizes.push_back(all[i] == 1 ? shape[i] : Int(all[i] * double(shape[i])) + rng.between(1, 2));
    roi.push_back(all[i] == 1 ? 0 : double(rng.between(-1, 4)) / 8);
    ends.push_back(all[i] == 1 ? 1 : double(rng.between(3, 9)) / 8);
  }
  roi.insert(roi.end(), ends.begin(), ends.end());
  if (lists_axes) attributes["axes"] = axes;
  if (crops) attributes.insert({{"roi", roi}, {"extrapolation_value", double(rng.between(0, 3))}});
  attributes["scales"] = scales;
  if (rng.one_in(2)) return;
  attributes.erase("scales");
  attributes["sizes"] = sizes;
  if (lists_axes && rng.one_in(2)) {
    attributes["keep_aspect_ratio_policy"] = rng.pick<std::string>({"not_larger", "not_smaller"});
  }
}

}  // namespace

Tolerance rounding(const Call& call, Arrays inputs) {
  const Resizing resizing = describe(call);
  if (resizing.mode == Mode::nearest) return {};
  double roundings = 0;
  for (const Axis& axis : resizing.axes) {
    const double stretch = resizing.antialias && axis.scale < 1 ? axis.scale : 1;
    if (axis.changes() && axis.output > 0) roundings += std::sqrt(1 / stretch);
  }
  const double largest =
      std::max(largest_finite(*inputs[0]), std::fabs(resizing.extrapolation.real(0)));
  return {.absolute = (resizing.mode == Mode::cubic ? 0x1p-19 : 0x1p-21) * roundings * largest};
}

Distribution distribution(const Call& call, std::size_t /*input*/) {
  return {.kind = Distribution::Kind::numbers, .finite = call.string("mode") != "nearest"};
}

Sample sample(const Op& op, Rng& rng) {
  const bool current = op.attribute("sizes") != nullptr;
  const DType dtype =
      rng.one_in(3) ? rng.pick(op.dtypes) : op.dtypes[rng.one_in(2) && op.dtypes.size() > 1];
  const bool floats = dtype == DType::float32 || dtype == DType::float16;
  // An integer near a tie may round either way, so integers get weights that float32 holds exactly.
  const bool exact = (dtype == DType::int8 || dtype == DType::uint8) && rng.one_in(2);
  std::string mode = exact ? "linear" : "nearest";
  if (floats) mode = rng.pick<std::string>({"nearest", "linear", current ? "cubic" : "linear"});
  const Int rank = current ? rng.between(1, 5) : 4;
  const Int first = current ? rng.between(0, rank - 1) : 2;
  Shape shape = rng.shape(rank, 600);
  std::vector<double> scales(shape.size(), 1);
  std::vector<double> options{2, 4};
  if (!exact) options.insert(options.end(), {3, 1.5, 2.25, 1.3});
  if (op.name != "Upsample") options.push_back(0.5);
  if (op.name != "Upsample" && !exact) options.insert(options.end(), {0.6, 0.25, 1.0 / 3});
  for (auto axis = std::size_t(first); axis < std::size_t(std::min(first + 3, rank)); ++axis) {
    if (axis > std::size_t(first) && rng.one_in(3)) continue;
    scales[axis] = rng.pick(options);
    shape[axis] = std::max<Int>(shape[axis], scales[axis] < 1 ? 4 : 1);
  }
  Sample call{.attributes = {{"mode", mode}, {"scales", scales}}, .inputs = {{dtype, shape}}};
  if (current && !exact) {
    sample_options(rng, mode, call.attributes);
    sample_spelling(rng, shape, call.attributes);
  }
  return call;
}

}  // namespace wgk::resize
