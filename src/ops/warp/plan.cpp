#include <algorithm>

#include "core/planner.h"
#include "ops/warp/warp.h"
#include "shader/lib/remap.h"

namespace wgk::warp {
namespace {

/// Threads for each core that keep its memory requests flowing.
constexpr Int kThreadsToFill = 4096;
/// Beyond this many channels for a thread, finding the taps costs nothing beside the loads.
constexpr Int kMostChannels = 16;

}  // namespace

void plan_grid_sample(Planner& planner) {
  const Call& call = planner.call();
  const Shape& shape = call.inputs[0].shape;
  const Shape image(shape.begin() + 2, shape.end());
  const Slot y = planner.output();
  const Int points = y.size() / (shape[0] * shape[1]);
  const Int share = std::clamp<Int>(y.size() / (planner.device().cores() * kThreadsToFill), 1,
                                    std::min(shape[1], kMostChannels));
  const Int shares = ceil_div(shape[1], share);
  const Int threads = planner.tunable("WORKGROUP_SIZE", 256);
  planner.dispatch("warp/grid_sample.wgsl", threads, ceil_div(shape[0] * shares * points, threads))
      .reads("x", planner.input(0), Access::scattered)
      .reads("grid", planner.input(1), Access::scattered)
      .writes("y", y)
      .set("AXES", std::ssize(image))
      .set("TAPS", Int{1} << static_cast<int>(mode_of(call)))
      .set("PADDING", call.string("padding_mode"))
      .uniform("zero", 0)
      .uniform("align_corners", call.integer("align_corners"))
      .uniform("batches", shape[0])
      .uniform("channels", shape[1])
      .uniform("image", count(image))
      .uniform("points", points)
      .uniform("share", share)
      .uniform("shares", shares)
      .uniform_real("farthest", kFarthest)
      .uniforms_for("size", image)
      .uniforms_for("stride", strides_of(image));
}

void plan_affine_grid(Planner& planner) {
  const Call& call = planner.call();
  const Shape& theta = call.inputs[0].shape;
  const Shape& grid = call.outputs[0].shape;
  dispatch_remap(planner, "warp/affine_grid.wgsl", planner.input(0), planner.output(),
                 {.from = {theta[1], theta[2]}, .to = {grid.begin() + 1, grid.end()}})
      .uniform("align_corners", call.integer("align_corners"));
}

void plan_roi_align(Planner& planner) {
  const Call& call = planner.call();
  const Shape& x = call.inputs[0].shape;
  const Shape& y = call.outputs[0].shape;
  const Int ratio = call.integer("sampling_ratio");
  // A region that lies in the image has this many samples in a bin, at most.
  if (ratio == 0) require_short_loops(planner, ceil_div(x[2], y[2]) * ceil_div(x[3], y[3]));
  const Int threads = planner.tunable("WORKGROUP_SIZE", 256);
  const Int vec4s = ceil_div(x[1], 4);
  Dispatch& dispatch = planner.dispatch("warp/roi_align.wgsl", threads,
                                        ceil_div(y[0] * vec4s * y[2] * y[3], threads));
  dispatch.checks_indices = true;
  dispatch.reads("x", planner.input(0), Access::scattered)
      .reads("rois", planner.input(1), Access::vec4)
      .reads("batches", planner.input(2))
      .writes("y", planner.output())
      .set("GREATEST", call.string("mode") == "max")
      .set("INT64", call.inputs[2].dtype == DType::int64)
      .uniform("zero", 0)
      .uniform("half_pixel", is_half_pixel(call))
      .uniform("vec4s", vec4s)
      .uniforms_for("x", x)
      .uniforms_for("y", y)
      .uniform_real("ratio", double(ratio))
      .uniform_real("most_samples", kMostSamples)
      .uniform_real("scale", call.real("spatial_scale"));
}

}  // namespace wgk::warp
