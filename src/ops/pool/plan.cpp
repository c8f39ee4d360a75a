#include <algorithm>

#include "core/dtype.h"
#include "ops/compose.h"
#include "ops/pool/pool.h"
#include "shader/lib/remap.h"

namespace wgk::pool {
namespace {

/// From this many taps on, a pass for each axis saves more loads than its scratch memory costs.
constexpr Int kManyTaps = 36;

/// The side of the square windows that models use, whose loops are unrolled. 0 for any other.
Int unrolled_side(const Window& window) {
  const Int side = window[0].kernel;
  const bool square = window.size() == 2 && window[1].kernel == side;
  return square && (side == 2 || side == 3 || side == 5) ? side : 0;
}

/// A norm's first pass takes the powers, and its last the root.
void add_pass(Planner& planner, const Pool& pool, const Slot& x, const Slot& y, bool first,
              bool last) {
  require_short_loops(planner, pool.taps());
  const auto field = [&](Int WindowAxis::* name) { return each(pool.window, name); };
  const Int power = pool.method == Method::norm ? pool.power : 1;
  Dispatch& dispatch =
      dispatch_remap(planner, "pool/pool.wgsl", x, y,
                     {field(&WindowAxis::input), field(&WindowAxis::output), pool.inner});
  dispatch.set("METHOD", pool.method == Method::greatest ? "pool/greatest.wgsl" : "pool/sum.wgsl")
      .set("SIDE", unrolled_side(pool.window))
      .set("FLOAT", is_float(x.dtype))
      .set("AVERAGE", pool.method == Method::average)
      .set("POWER", first ? power : 1)
      .set("ROOT", last ? power : 1)
      .set("INDICES", pool.gives_indices)
      .set("COLUMN_MAJOR", pool.gives_indices && pool.column_major)
      .uniform("lowest", x.dtype == DType::int8 ? -128 : 0)
      .uniform("counts_padding", pool.counts_padding)
      .uniforms_for("input", field(&WindowAxis::input))
      .uniforms_for("kernel", field(&WindowAxis::kernel))
      .uniforms_for("step", field(&WindowAxis::stride))
      .uniforms_for("dilation", field(&WindowAxis::dilation))
      .uniforms_for("before", field(&WindowAxis::before))
      .uniforms_for("after", field(&WindowAxis::after));
  if (pool.gives_indices) dispatch.writes("indices", planner.output(1), Access::vec4);
}

void plan_direct(Planner& planner) {
  add_pass(planner, describe(planner.call()), planner.input(0), planner.output(), true, true);
}

Verdict judge_separable(const Call& call, const Capabilities& /*device*/) {
  const Pool pool = describe(call);
  if (pool.gives_indices) return Verdict::cannot("it gives no indices");
  const auto slides = [](const WindowAxis& axis) { return axis.kernel > 1; };
  const bool pays = pool.taps() >= kManyTaps && std::ranges::count_if(pool.window, slides) > 1;
  return pays ? Verdict::should() : Verdict::could("the window is small");
}

/// Outer axes go first, since their loads are contiguous.
void plan_separable(Planner& planner) {
  const Pool whole = describe(planner.call());
  Slot x = planner.input(0);
  const DType between = whole.method == Method::greatest ? x.dtype : DType::float32;
  Pool pass = whole;
  pass.inner *= count(each(whole.window, &WindowAxis::input));
  for (const WindowAxis& axis : whole.window) {
    const bool last = &axis == &whole.window.back();
    const Slot y =
        last ? planner.output() : planner.scratch(between, x.size() / axis.input * axis.output);
    pass.window = {axis};
    pass.inner /= axis.input;
    add_pass(planner, pass, x, y, &axis == whole.window.data(), last);
    x = y;
  }
}

Verdict judge_reduce(const Call& call, const Capabilities& /*device*/) {
  const Pool pool = describe(call);
  if (pool.gives_indices || (pool.method == Method::norm && pool.power > 2)) {
    return Verdict::cannot("no reduction gives this result");
  }
  const bool whole = std::ranges::all_of(pool.window, [](const WindowAxis& axis) {
    return axis.output == 1 && axis.kernel == axis.input && axis.dilation == 1 && axis.before == 0;
  });
  return whole ? Verdict::should() : Verdict::cannot("the window is not the whole image");
}

void plan_reduce(Planner& planner) {
  const Pool pool = describe(planner.call());
  const char* norm = pool.power == 1 ? "ReduceL1" : "ReduceL2";
  const char* sum = pool.method == Method::norm ? norm : "ReduceMean";
  const Shape shape{planner.output().size() / pool.inner, pool.taps(), pool.inner};
  compose(planner, pool.method == Method::greatest ? "ReduceMax" : sum, {{"axes", Shape{1}}},
          {planner.input(0).shaped(shape)}, {planner.output()});
}

}  // namespace

std::vector<Variant> variants() {
  return {{.name = "reduce",
           .summary = "a reduction, where the window is the whole image",
           .judge = judge_reduce,
           .plan = plan_reduce},
          remap_variant("separable", "a pass for each axis", plan_separable, judge_separable),
          remap_variant("direct", "each thread joins the windows of four outputs", plan_direct)};
}

}  // namespace wgk::pool
