// Softmax over long rows in two dispatches, so that many workgroups can share a row, and so that
// every access is a whole vec4, whatever the rows' length.

#include <algorithm>

#include "ops/normalize/row_reduce.h"

namespace wgk::normalize {
namespace {

/// Shorter rows hold no whole vec4, or have vec4s that span three of them.
constexpr Int kShortestRow = 8;
constexpr Int kMostSplits = 8;
constexpr Int kThreads = 256;
/// One core takes longer over a row of more elements than a second dispatch does to start.
constexpr Int kLongRow = 32 * kKiB;
constexpr Int kLongUnalignedRow = 16 * kKiB;

Verdict judge(const Call& call, const Capabilities& device) {
  const Normalization n = describe(call);
  if (n.rows.inner > 1) return Verdict::cannot("the axis is not the last");
  if (n.rows.size < kShortestRow) return Verdict::cannot("rows are too short");
  if (n.rows.size <= (n.rows.size % 4 == 0 ? kLongRow : kLongUnalignedRow)) {
    return Verdict::could("one workgroup takes a row faster");
  }
  return 2 * n.rows.outer <= device.cores() ? Verdict::should()
                                            : Verdict::could("whole rows fill the device");
}

void plan(Planner& planner) {
  const Capabilities& device = planner.device();
  const AroundAxis rows = describe(planner.call()).rows;
  const Int row_vec4s = ceil_div(rows.size, 4);
  const Int threads = planner.tunable("WORKGROUP_SIZE", kThreads);
  const Int vec4s = planner.tunable("QUADS", 4);
  const Int to_fill = floor_pow2(2 * device.cores() / rows.outer);
  const Int splits = planner.tunable("PIECES", std::clamp<Int>(to_fill, 1, kMostSplits));
  const Int share = ceil_div(row_vec4s, splits);
  require_few_iterations(share / (threads * vec4s), device);

  const Slot sums = planner.scratch(DType::float32, rows.outer * splits * 2);
  Dispatch& summing = planner.dispatch("normalize/split_sums.wgsl", threads, rows.outer * splits);
  add_row_reduce(summing, threads, 2);
  summing.reads("x", planner.input(0), Access::vec4)
      .writes("sums", sums)
      .set("VEC4S", vec4s)
      .uniform("splits", splits)
      .uniform("size", rows.size)
      .uniform("share", share * 4);

  const Int groups_in_row = ceil_div(row_vec4s, threads * vec4s);
  planner.dispatch("normalize/split_results.wgsl", threads, rows.outer * groups_in_row)
      .reads("x", planner.input(0), Access::vec4)
      .reads("sums", sums)
      .writes("y", planner.output(), Access::vec4)
      .set("VEC4S", vec4s)
      .uniform("groups_in_row", groups_in_row)
      .set("SPLITS", splits)
      .uniform("size", rows.size);
}

}  // namespace

Variant splits_variant() {
  return {.name = "pieces",
          .summary = "workgroups sum splits of long rows, and a second pass writes the results",
          .tunables = {{.name = "WORKGROUP_SIZE", .values = {64, 128, 256, 512, 1024}},
                       {.name = "QUADS", .values = {1, 2, 4, 8}},
                       {.name = "PIECES", .values = {1, 2, 4, 8, 16}}},
          .judge = judge,
          .plan = plan};
}

}  // namespace wgk::normalize
