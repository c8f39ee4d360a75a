// Depthwise convolutions, and others whose groups have too few output channels for a tile.

#include <algorithm>

#include "ops/conv/kernel.h"

namespace wgk::conv {
namespace {

/// Of a group. With more, tiles are faster.
constexpr Int kMostColumns = 4;

/// Up to here, a thread's wait for memory is the call's time, so it gets the least work.
constexpr Int kFewResultsOfACore = 1024;

/// Whether the kernel takes a whole row of taps at once. Each length and stride is a pipeline, so
/// only those of common depthwise layers do.
bool slides(const Conv& p, const WindowAxis& row) {
  return p.inputs == 1 && row.dilation == 1 && row.stride <= 2 &&
         (row.kernel == 3 || row.kernel == 5 || row.kernel == 7);
}

void plan_direct(Planner& planner) {
  const Conv p = describe(planner.call());
  const Sliding sliding = sliding_of(p);
  const WindowAxis& row = sliding.window.back();
  const bool depthwise =
      p.x_last && p.y_last && p.inputs == 1 && sliding.columns == 1 && p.groups % 4 == 0;
  const bool wide = depthwise || (p.y_last && has_vec4_results(p, sliding));
  const bool deep = p.x_last && p.inputs % 4 == 0;
  const bool runs = slides(p, row) && planner.tunable("SLIDE", 1) == 1;

  const Int all_columns = p.groups * sliding.columns;
  const Int lanes = all_columns / (wide ? 4 : 1);
  const bool few = sliding.pixels * lanes <= kFewResultsOfACore * planner.device().cores();
  const bool three_taps = runs && row.kernel == 3;
  const Int most_pixels = three_taps && row.stride == 1 ? 8 : 4;
  const Int pixels = planner.tunable("PIXELS", few ? 1 : most_pixels);
  const bool three_rows = three_taps && pixels == 1 && sliding.window[0].kernel == 3;
  const Int threads = planner.tunable("THREADS", 128);
  const Int strips_in_line = ceil_div(row.output, pixels);
  const Int strips = sliding.pixels / row.output * strips_in_line;

  Dispatch& dispatch =
      planner.dispatch("conv/direct.wgsl", threads, ceil_div(strips * lanes, threads));
  add_patches(dispatch, p, sliding);
  add_results(planner, dispatch, p, sliding, vec4_if(wide));
  dispatch
      .reads("x", input_or_stand_in(planner, 0),
             depthwise || deep ? Access::vec4 : Access::scattered)
      .reads("w", input_or_stand_in(planner, 1), wide ? Access::vec4 : Access::scattered)
      .writes("y", planner.output(), vec4_if(wide))
      .set("DEPTHWISE", depthwise)
      .set("DEPTH", deep ? 4 : 1)
      .set("PIXELS", pixels)
      .set("THREE_ROWS", three_rows)
      .set("RUN", runs ? row.kernel : 1)
      .set("STEP", runs ? row.stride : 1)
      .uniform("lanes", lanes)
      .uniform("strips", strips)
      .uniform("strips_in_line", strips_in_line)
      .uniform("columns", sliding.columns)
      .uniform("w_column", p.packed ? 1 : sliding.k)
      .uniform("w_tap", p.packed ? p.inputs * all_columns : 1)
      .uniform("w_input", p.packed ? all_columns : sliding.k / std::max<Int>(p.inputs, 1));
}

}  // namespace

Variant direct_variant() {
  return {.name = "direct",
          .summary = "a thread sums the windows of a few neighbouring pixels",
          .tunables = {{.name = "PIXELS", .values = {1, 2, 4, 8}},
                       {.name = "THREADS", .values = {64, 128, 256}},
                       {.name = "SLIDE", .values = {0, 1}}},
          .judge =
              [](const Call& call, const Capabilities&) {
                return sliding_of(describe(call)).columns <= kMostColumns
                           ? Verdict::should()
                           : Verdict::could("a group has enough output channels for a tile");
              },
          .plan = plan_direct};
}

}  // namespace wgk::conv
