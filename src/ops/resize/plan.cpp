// A small dispatch lists the inputs and weights of each coordinate, whatever the mode, so that the
// pass over the tensor only gathers.

#include <algorithm>
#include <array>
#include <cmath>

#include "core/dtype.h"
#include "core/text.h"
#include "ops/compose.h"
#include "ops/resize/resize.h"
#include "shader/lib/remap.h"

namespace wgk::resize {
namespace {

/// Output x lies at (x + shift) * factor * span / divisor + offset in the input.
struct Line {
  float shift = 0;
  float factor = 1;
  float span = 1;
  float divisor = 1;
  float offset = 0;
};

Line line_of(Transform transform, const Axis& axis) {
  if (!axis.changes()) return {};
  const auto input = float(axis.input);
  const auto steps = float(axis.output - 1);
  Line centres{.shift = 0.5F, .divisor = axis.scale, .offset = -0.5F};
  switch (transform) {
    case Transform::half_pixel:
      break;
    case Transform::half_pixel_symmetric:
      centres.offset += input / 2 * (1 - float(axis.output) / (axis.scale * input));
      break;
    case Transform::pytorch_half_pixel:
      return steps > 0 ? centres : Line{};
    case Transform::align_corners:
      return {.span = input - 1, .divisor = std::max(steps, 1.0F)};
    case Transform::asymmetric:
      return {.divisor = axis.scale};
    case Transform::tf_half_pixel_for_nn:
      return {.shift = 0.5F, .divisor = axis.scale};
    case Transform::tf_crop_and_resize:
      if (steps == 0) return {.offset = (axis.start + axis.end) / 2 * (input - 1)};
      return {0, axis.end - axis.start, input - 1, steps, axis.start * (input - 1)};
  }
  return centres;
}

/// Whether the nearest input of output x is x / scale, rounded down.
bool repeats(Transform transform, const Axis& axis) {
  if (!axis.changes()) return true;
  if (axis.output % axis.input != 0 || axis.scale != float(Int{axis.output / axis.input}))
    return false;
  if (transform <= Transform::pytorch_half_pixel) return axis.nearest <= Nearest::round_prefer_ceil;
  return transform == Transform::asymmetric && axis.nearest == Nearest::floor;
}

double stretch_of(const Resizing& resizing, const Axis& axis) {
  return resizing.antialias ? std::min(axis.scale, 1.0F) : 1;
}

/// How many pairs of inputs an output has along this axis.
Int pairs_of(const Resizing& resizing, const Axis& axis) {
  if (resizing.mode == Mode::nearest) return 1;
  return Int(std::ceil((resizing.mode == Mode::cubic ? 2 : 1) / stretch_of(resizing, axis)));
}

/// Neighbouring axes that one dispatch resizes.
struct Pass {
  std::size_t first = 0;
  std::size_t end = 0;
};

/// Those that shrink the tensor most go first.
std::vector<Pass> passes_of(const Resizing& resizing) {
  const std::vector<Axis>& axes = resizing.axes;
  std::vector<Pass> passes;
  for (std::size_t i = axes.size(); i-- > 0;) {
    if (!axes[i].changes()) continue;
    const bool bilinear = !passes.empty() && passes.back().end == i + 2 &&
                          pairs_of(resizing, axes[i]) * pairs_of(resizing, axes[i + 1]) == 1;
    if (bilinear || (!passes.empty() && resizing.mode == Mode::nearest)) {
      passes.back().first = i;
    } else {
      passes.push_back({i, i + 1});
    }
  }
  std::ranges::stable_sort(passes, {}, [&](const Pass& pass) {
    double growth = 1;
    for (std::size_t i = pass.first; i < pass.end; ++i) growth *= axes[i].scale;
    return growth;
  });
  return passes;
}

/// The taps of all the axes' coordinates, as taps.wgsl lays them out.
struct Table {
  Slot slot;
  Shape begins;
  Int coordinates = 0;
  Int pairs = 0;
};

Table add_table(Planner& planner, const Resizing& resizing, std::span<const Axis> axes) {
  Table table{.pairs = pairs_of(resizing, axes[0])};
  require_short_loops(planner, 3 * table.pairs);
  for (const Axis& axis : axes) {
    table.begins.push_back(table.coordinates);
    table.coordinates += round_up(axis.output, 4);
  }
  table.slot = planner.scratch(DType::uint32, 4 * table.coordinates * table.pairs);
  constexpr Int kThreads = 64;
  Dispatch& dispatch =
      planner.dispatch("resize/taps.wgsl", kThreads, ceil_div(table.coordinates, kThreads));
  dispatch.writes("taps", table.slot, Access::vec4)
      .set("AXES", std::ssize(axes))
      .set("NEAREST", resizing.mode == Mode::nearest)
      .uniform("zero", 0)
      .uniform("coordinates", table.coordinates)
      .uniform("pairs", table.pairs)
      .uniform("cubic", resizing.mode == Mode::cubic)
      .uniform("crops", resizing.transform == Transform::tf_crop_and_resize)
      .uniform("excludes_outside", resizing.excludes_outside)
      .uniform("normalizes", resizing.excludes_outside || resizing.antialias)
      .uniform_real("cubic_a", resizing.cubic_a)
      .uniform_real("stretch", stretch_of(resizing, axes[0]))
      .uniforms_for("begin", table.begins);
  // For each Nearest: a fraction above this rounds up.
  constexpr std::array kThresholds{0.5F, 0.5F - 0x1p-25F, 1.0F, 0.0F};
  for (std::size_t i = 0; i < axes.size(); ++i) {
    require(axes[i].input <= Int{1} << 24, "an axis between two resized ones is too long");
    const Line line = line_of(resizing.transform, axes[i]);
    for (const auto& [name, value] :
         {std::pair("shift", line.shift),
          {"factor", line.factor},
          {"span", line.span},
          {"divisor", line.divisor},
          {"offset", line.offset},
          {"last", float(axes[i].input - 1)},
          {"threshold", kThresholds.at(std::size_t(axes[i].nearest))}}) {
      dispatch.uniform_real(text("{}{}", name, i), value);
    }
  }
  return table;
}

void add_pass(Planner& planner, const Resizing& resizing, std::span<const Axis> axes, Slot x,
              Slot y, const Remap& remap) {
  const bool nearest = resizing.mode == Mode::nearest;
  const auto is_repeated = [&](const Axis& axis) { return repeats(resizing.transform, axis); };
  const bool repeated = nearest && std::ranges::all_of(axes, is_repeated);
  const Table table = repeated ? Table{} : add_table(planner, resizing, axes);
  if (nearest) {
    x = x.as(bits_dtype(size_of(x.dtype)));
    y = y.as(x.dtype);
  }
  Dispatch& dispatch = dispatch_remap(
      planner, nearest ? "resize/nearest.wgsl" : "resize/weighted.wgsl", x, y, remap);
  dispatch.set("REPEATS", repeated)
      .set("CROPS", resizing.transform == Transform::tf_crop_and_resize)
      .uniforms_for("begin", table.begins)
      .uniform("coordinates", table.coordinates);
  if (!repeated) dispatch.reads("taps", table.slot, Access::vec4);
  if (nearest) {
    for (std::size_t i = 0; i < axes.size() && repeated; ++i) {
      dispatch.uniform(text("copies{}", i), axes[i].output / axes[i].input);
    }
    dispatch.set("WIDE_VALUE", size_of(y.dtype) == 8)
        .uniform("value_low", resizing.extrapolation.integer(0) & 0xFFFFFFFF)
        .uniform("value_high", resizing.extrapolation.integer(0) >> 32);
    return;
  }
  // The greatest int32 that a float32 holds.
  const double most = y.dtype == DType::int32 ? 0x1p31 - 128 : (y.dtype == DType::int8 ? 127 : 255);
  dispatch.set("PAIRS", table.pairs <= 2 ? text("{}u", table.pairs) : "u.pairs")
      .set("ROUNDS", !is_float(y.dtype))
      .uniform("pairs", table.pairs)
      .uniform_real("value", resizing.extrapolation.real(0))
      .uniform_real("least", y.dtype == DType::uint8 ? 0 : -double(ceil_pow2(Int(most))))
      .uniform_real("most", most);
}

void plan(Planner& planner) {
  const Resizing resizing = describe(planner.call());
  ShapedSlot x = planner.shaped_input(0);
  require(resizing.mode == Mode::nearest || x.slot.dtype != DType::float64,
          "X is float64, which a GPU resizes only in the mode nearest");
  const std::vector<Pass> passes = passes_of(resizing);
  if (passes.empty()) compose(planner, "Expand", {{"shape", x.shape}}, {x}, {planner.output()});
  for (const Pass& pass : passes) {
    Shape to = x.shape;
    for (std::size_t i = pass.first; i < pass.end; ++i) to[i] = resizing.axes[i].output;
    const Slot y =
        &pass == &passes.back() ? planner.output() : planner.scratch(DType::float32, count(to));
    add_pass(planner, resizing, std::span(resizing.axes).subspan(pass.first, pass.end - pass.first),
             x.slot, y, remap_between(x.shape, to, pass.first, pass.end));
    x = y.shaped(to);
  }
}

}  // namespace

Variant variant() {
  return remap_variant("gather", "each thread makes four outputs from a table of taps", plan);
}

}  // namespace wgk::resize
