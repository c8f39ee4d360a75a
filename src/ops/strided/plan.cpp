#include <algorithm>
#include <numeric>
#include <utility>

#include "core/dtype.h"
#include "core/planner.h"
#include "ops/strided/strided.h"
#include "shader/lib/runs.h"

namespace wgk::strided {
namespace {

/// Nearly every view has at most this many axes beside those of its runs or its matrices.
constexpr Int kUsualAxes = 4;
constexpr Int kTileThreads = 256;
/// A tile's workgroup memory, less its padding. Twice this would pass WebGPU's default limit.
constexpr Int kTileBytes = 8 * kKiB;

/// A view in the fewest axes, and in units as wide as its runs allow.
struct Units {
  View view;
  DType dtype;
};

/// Keeps at least one axis.
View simplified(const View& view) {
  const Walk walk = simplify({.sizes = view.sizes, .strides = {view.strides}});
  if (walk.sizes.empty()) return {.sizes = {1}, .strides = {1}, .offset = view.offset};
  return {.sizes = walk.sizes, .strides = walk.strides[0], .offset = view.offset};
}

/// The largest divisor of `most` that divides the start of every run along `axis`.
Int alignment(const View& view, std::size_t axis, Int most) {
  Int common = std::gcd(most, view.offset);
  for (std::size_t other = 0; other < view.strides.size(); ++other) {
    if (other != axis) common = std::gcd(common, view.strides[other]);
  }
  return common;
}

Units in_units(View view, DType dtype, Int widest) {
  const auto element = static_cast<Int>(size_of(dtype));
  for (Int& stride : view.strides) stride *= element;
  view.offset *= element;
  view.sizes.push_back(element);
  view.strides.push_back(1);
  view = simplified(view);

  const std::size_t last = view.sizes.size() - 1;
  const Int run = view.strides[last] == 1 ? view.sizes[last] : 1;
  const Int unit = alignment(view, last, std::gcd(widest, run));
  for (std::size_t axis = 0; axis < last; ++axis) view.strides[axis] /= unit;
  view.sizes[last] /= unit;
  view.offset /= unit;
  return {.view = simplified(view), .dtype = bits_dtype(static_cast<std::size_t>(unit))};
}

/// The uniforms of axes.wgsl.
void set_axes(Dispatch& dispatch, Shape sizes, Shape x_strides, Shape y_strides) {
  const Int room = std::ssize(sizes) <= kUsualAxes ? kUsualAxes : 2 * kMaxRank;
  dispatch.set("AXES", room).uniform("rank", std::ssize(sizes));
  for (Shape* axes : {&sizes, &x_strides, &y_strides}) {
    std::ranges::reverse(*axes);
    axes->resize(static_cast<std::size_t>(room));
  }
  dispatch.uniforms_for("size", sizes)
      .uniforms_for("x_stride", x_strides)
      .uniforms_for("y_stride", y_strides);
}

/// A batch of matrices whose rows are contiguous in the input, and whose columns are in the output.
struct Matrices {
  Units units;
  /// The axis of the view along a row. Its last axis is along a column.
  std::size_t across = 0;

  explicit Matrices(const Call& call)
      : units(in_units(views_of(call)[0], call.inputs[0].dtype, 8)),
        across(static_cast<std::size_t>(std::ranges::find(units.view.strides, 1) -
                                        units.view.strides.begin())) {}

  [[nodiscard]] Int rows() const { return units.view.sizes.back(); }
  [[nodiscard]] Int columns() const { return units.view.sizes[across]; }
};

Verdict judge_tiles(const Call& call, const Capabilities& /*device*/) {
  const Matrices matrices(call);
  if (matrices.across + 1 == matrices.units.view.sizes.size()) {
    return Verdict::cannot("the last axis stays last");
  }
  if (size_of(matrices.units.dtype) < 4 && matrices.rows() % 4 != 0) {
    return Verdict::cannot("the output's rows would share words");
  }
  const bool fills = matrices.rows() >= 8 && matrices.columns() >= 3 &&
                     matrices.rows() * matrices.columns() >= 2 * kTileThreads;
  return fills ? Verdict::should() : Verdict::could("most of a tile would be empty");
}

void plan_tiles(Planner& planner) {
  const Matrices matrices(planner.call());
  const DType bits = matrices.units.dtype;
  const Int slot_bytes = std::max<Int>(static_cast<Int>(size_of(bits)), 4);
  const Int area = kTileBytes / slot_bytes;
  // 32 columns wide, unless the matrix is too narrow or too short for that.
  const Int widest = std::clamp<Int>(ceil_pow2(matrices.columns()), 4, 32);
  const Int tallest = std::clamp<Int>(ceil_pow2(matrices.rows()), 4, area / widest);
  const Int height = planner.tunable("TILE_ROWS", tallest);
  const Int width = planner.tunable("TILE_COLUMNS", std::max<Int>(area / height, 4));
  require(width * height >= 4 * kTileThreads, "a tile holds less than a vec4 for each thread");

  View batch = matrices.units.view;
  Shape y_strides = strides_of(batch.sizes);
  const bool aligned = alignment(batch, matrices.across, 4) == 4;
  const Int row_stride = batch.strides.back();
  const Int column_stride = y_strides[matrices.across];
  for (Shape* axes : {&batch.sizes, &batch.strides, &y_strides}) {
    axes->pop_back();
    axes->erase(axes->begin() + static_cast<std::ptrdiff_t>(matrices.across));
  }
  const Int down = ceil_div(matrices.rows(), height);
  const Int across = ceil_div(matrices.columns(), width);
  const bool vec4s = matrices.rows() % 4 == 0;

  Dispatch& dispatch =
      planner.dispatch("strided/tiles.wgsl", kTileThreads, count(batch.sizes) * down * across);
  dispatch.workgroup_bytes = width * height / 32 * 33 * slot_bytes;
  dispatch.reads("x", planner.input(0).as(bits), vec4_if(aligned))
      .writes("y", planner.output().as(bits), vec4_if(vec4s))
      .set("WIDTH", width)
      .set("HEIGHT", height)
      .set("WRITES_VEC4S", vec4s)
      .uniform("rows", matrices.rows())
      .uniform("columns", matrices.columns())
      .uniform("row_stride", row_stride)
      .uniform("column_stride", column_stride)
      .uniform("tiles_down", down)
      .uniform("tiles_across", across);
  set_axes(dispatch, batch.sizes, batch.strides, y_strides);
}

}  // namespace

void plan_views(Planner& planner) {
  const std::vector<View> views = views_of(planner.call());
  for (std::size_t i = 0; i < views.size(); ++i) {
    if (planner.output(i).bytes == 0) continue;
    auto [view, bits] = in_units(views[i], planner.input(0).dtype, 4);
    const Runs runs{.length = view.sizes.back(),
                    .step = view.strides.back(),
                    .aligned = alignment(view, view.sizes.size() - 1, 4) == 4};
    view.sizes.pop_back();
    view.strides.pop_back();
    Dispatch& dispatch = dispatch_runs(planner, "strided/view.wgsl", planner.input(0).as(bits),
                                       planner.output(i).as(bits), runs);
    set_axes(dispatch.uniform("offset", view.offset), view.sizes, view.strides, {});
  }
}

Variant tiles_variant() {
  const std::vector<Int> sides{16, 32, 64, 128};
  return {.name = "tiles",
          .summary = "through a tile of workgroup memory, so that loads and stores are in order",
          .tunables = {{.name = "TILE_ROWS", .values = sides},
                       {.name = "TILE_COLUMNS", .values = sides}},
          .judge = judge_tiles,
          .plan = plan_tiles};
}

}  // namespace wgk::strided
