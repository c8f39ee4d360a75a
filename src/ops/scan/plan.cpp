// No workgroup waits for another. Where a line is split, a first pass gives the splits' totals.

#include <optional>

#include "core/dtype.h"
#include "core/planner.h"
#include "ops/scan/scan.h"

namespace wgk::scan {
namespace {

constexpr Int kScanThreads = 256;
/// Lines side by side that make a whole memory transaction, and a whole cache line.
constexpr Int kSectorLines = 8;
constexpr Int kMostAcross = 32;
/// This many tiles in turn take about as long as a second dispatch.
constexpr Int kFreeTiles = 4;

/// How the threads of a workgroup lie over the lines.
struct Layout {
  Int lines;
  /// Neighbouring threads take this many neighbouring lines.
  Int across;
  /// Threads on one line.
  Int along;
  /// Workgroups that cover the lines, and tiles that cover one line.
  Int groups;
  Int tiles;
};

Int items_by_rule(const Call& call) { return size_of(call.inputs[0].dtype) == 8 ? 4 : 8; }

Layout layout_of(const Call& call, const Capabilities& device, Int threads, Int items) {
  const AroundAxis axis = scanned_axis(call);
  const Int lines = axis.outer * axis.inner;
  const Int across = std::min(ceil_pow2(axis.inner), kMostAcross);
  const bool thread_per_line = across >= kSectorLines && lines >= device.cores() * 1024;
  const Int along =
      thread_per_line ? 1 : std::min(threads / across, ceil_pow2(ceil_div(axis.size, items)));
  return {lines, across, along, ceil_div(lines, threads / along),
          ceil_div(axis.size, along * items)};
}

DType partial_dtype(const Call& call) {
  if (formula_of(call) == Formula::log_sum_exp) return DType::uint64;
  const DType dtype = call.inputs[0].dtype;
  return is_float(dtype) ? DType::float32 : bits_dtype(size_of(dtype));
}

void plan_scan(Planner& planner, bool split) {
  const Call& call = planner.call();
  const AroundAxis axis = scanned_axis(call);
  const Int threads = planner.tunable("WORKGROUP_SIZE", kScanThreads);
  const Int items = planner.tunable("ITEMS", items_by_rule(call));
  const Layout layout = layout_of(call, planner.device(), threads, items);
  // Each workgroup adds up the totals of the splits before it, so they must be few.
  const Int filling = std::min(planner.device().cores() * 8 / layout.groups, 32 * layout.along);
  const Int wanted = split ? planner.tunable("SPLITS", floor_pow2(std::max<Int>(filling, 2))) : 1;
  const Int share = std::min(ceil_div(layout.tiles, wanted), kMostTiles);
  const Int splits = ceil_div(layout.tiles, share);

  const DType partial = partial_dtype(call);
  const DType dtype = is_float(call.inputs[0].dtype) ? call.inputs[0].dtype : partial;
  const bool reverse = is_set(call, "reverse");
  const auto add_pass = [&](bool totals) -> Dispatch& {
    const bool staged = !totals && layout.across < kSectorLines && layout.along > 1;
    Dispatch& pass = planner.dispatch("scan/scan.wgsl", threads, layout.groups * splits);
    const Int stage_bytes = threads * items * 33 / 32 * std::max(Int(size_of(dtype)), Int{4});
    pass.workgroup_bytes = threads * Int(size_of(partial)) + (staged ? stage_bytes : 0);
    return pass.reads("x", planner.input(0).as(dtype), Access::scattered)
        .set("LOG_SUM_EXP", formula_of(call) == Formula::log_sum_exp)
        .set("PRODUCT", formula_of(call) == Formula::product)
        .set("WIDE", partial == DType::uint64)
        .set("ITEMS", items)
        .set("STAGED", staged)
        .set("TOTALS", totals)
        .set("CARRIES", !totals && splits > 1)
        .set("EXCLUSIVE", !totals && is_set(call, "exclusive"))
        .uniform("lines", layout.lines)
        .uniform("size", axis.size)
        .uniform("inner", axis.inner)
        .uniform("offset", reverse ? (axis.size - 1) * axis.inner : 0)
        .uniform("step", reverse ? -axis.inner : axis.inner)
        .uniform("across", layout.across)
        .uniform("along", layout.along)
        .uniform("splits", splits)
        .uniform("share", share * layout.along * items);
  };
  std::optional<Slot> totals;
  if (splits > 1) {
    totals = planner.scratch(partial, splits * layout.lines);
    add_pass(true).writes("totals", *totals);
  }
  Dispatch& last = add_pass(false).writes("y", planner.output().as(dtype));
  if (totals) last.reads("totals", *totals);
}

Layout layout_by_rule(const Call& call, const Capabilities& device) {
  return layout_of(call, device, kScanThreads, items_by_rule(call));
}

Verdict judge_splits(const Call& call, const Capabilities& device) {
  const Layout layout = layout_by_rule(call, device);
  if (layout.tiles == 1) return Verdict::cannot("a line fits in one tile");
  if (layout.tiles <= kFreeTiles) return Verdict::could("the lines are short");
  return layout.groups < 2 * device.cores() ? Verdict::should()
                                            : Verdict::could("whole lines fill the device");
}

}  // namespace

std::vector<Variant> scan_variants() {
  const Tunable threads{.name = "WORKGROUP_SIZE", .values = {64, 128, 256, 512, 1024}};
  const Tunable items{.name = "ITEMS", .values = {2, 4, 8, 16}};
  return {{.name = "splits",
           .summary = "workgroups share a line: one pass totals each split, and one scans it",
           .tunables = {threads, items, {.name = "SPLITS", .values = {2, 4, 16, 64, 256, 1024}}},
           .judge = judge_splits,
           .plan = [](Planner& planner) { plan_scan(planner, true); }},
          {.name = "lines",
           .summary = "a workgroup scans whole lines, tile after tile",
           .tunables = {threads, items},
           .plan = [](Planner& planner) { plan_scan(planner, false); }}};
}

}  // namespace wgk::scan
