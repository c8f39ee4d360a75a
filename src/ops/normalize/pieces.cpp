// Softmax over long lines in two dispatches, so that many workgroups can share a line, and so that
// every access is a whole quad, whatever the lines' length.

#include <algorithm>

#include "ops/normalize/team.h"

namespace wgk::normalize {
namespace {

/// Shorter lines hold no whole quad, or have quads that span three of them.
constexpr Int kShortestLine = 8;
constexpr Int kMostPieces = 8;
constexpr Int kThreads = 256;
/// One core takes longer over a line of more elements than a second dispatch does to start.
constexpr Int kLongLine = 32 * kKiB;
constexpr Int kLongRaggedLine = 16 * kKiB;

Verdict judge(const Call& call, const Capabilities& device) {
  const Normalization n = describe(call);
  if (n.lines.inner > 1) return Verdict::cannot("the axis is not the last");
  if (n.lines.size < kShortestLine) return Verdict::cannot("lines are too short");
  if (n.lines.size <= (n.lines.size % 4 == 0 ? kLongLine : kLongRaggedLine)) {
    return Verdict::could("one workgroup takes a line faster");
  }
  return 2 * n.lines.outer <= device.cores() ? Verdict::should()
                                             : Verdict::could("whole lines fill the device");
}

void plan(Planner& planner) {
  const Capabilities& device = planner.device();
  const AroundAxis lines = describe(planner.call()).lines;
  const Int line_quads = ceil_div(lines.size, 4);
  const Int threads = planner.tunable("WORKGROUP_SIZE", kThreads);
  const Int quads = planner.tunable("QUADS", 4);
  const Int to_fill = floor_pow2(2 * device.cores() / lines.outer);
  const Int pieces = planner.tunable("PIECES", std::clamp<Int>(to_fill, 1, kMostPieces));
  const Int share = ceil_div(line_quads, pieces);
  require_few_turns(share / (threads * quads), device);

  const Slot sums = planner.scratch(DType::float32, lines.outer * pieces * 2);
  Dispatch& summing = planner.dispatch("normalize/piece_sums.wgsl", threads, lines.outer * pieces);
  add_teams(summing, threads);
  summing.reads("x", planner.input(0), Access::vec4)
      .writes("sums", sums)
      .set("LOG", false)
      .set("QUADS", quads)
      .uniform("pieces", pieces)
      .uniform("size", lines.size)
      .uniform("share", share * 4);

  const Int groups_in_line = ceil_div(line_quads, threads * quads);
  planner.dispatch("normalize/piece_results.wgsl", threads, lines.outer * groups_in_line)
      .reads("x", planner.input(0), Access::vec4)
      .reads("sums", sums)
      .writes("y", planner.output(), Access::vec4)
      .set("QUADS", quads)
      .uniform("groups_in_line", groups_in_line)
      .set("PIECES", pieces)
      .uniform("size", lines.size);
}

}  // namespace

Variant pieces_variant() {
  return {.name = "pieces",
          .summary = "workgroups sum pieces of long lines, and a second pass writes the results",
          .tunables = {{.name = "WORKGROUP_SIZE", .values = {64, 128, 256, 512, 1024}},
                       {.name = "QUADS", .values = {1, 2, 4, 8}},
                       {.name = "PIECES", .values = {1, 2, 4, 8, 16}}},
          .judge = judge,
          .plan = plan};
}

}  // namespace wgk::normalize
