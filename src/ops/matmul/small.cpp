// Matmuls with a short K and at least one short side, which would leave most of a tile empty.

#include <algorithm>

#include "core/text.h"
#include "ops/matmul/dispatch.h"
#include "ops/matmul/epilogue.h"

namespace wgk::matmul {
namespace {

/// Past here, a thread that sums all of K alone is never the best.
constexpr Int kLongestK = 256;
/// Up to here, for K and the shorter side, staging tiles costs more than it saves.
constexpr Int kSmallSide = 16;
/// With fewer results, any kernel takes only the time of its launch.
constexpr Int kFewestResults = 16 * kKiB;

Verdict judge(const Call& call, const Capabilities& /*device*/) {
  const Matmul p = simplified(call);
  if (p.k == 0) return Verdict::cannot("there is nothing to multiply");
  if (p.k > kLongestK) return Verdict::cannot(text("K is {}, over {}", p.k, kLongestK));
  if (std::max(p.k, std::min(p.m, p.n)) > kSmallSide) return Verdict::could("it fills tiles");
  if (call.outputs[0].size() < kFewestResults) return Verdict::could("it has few results");
  return Verdict::should();
}

void plan(Planner& planner) {
  const Matmul p = simplified(planner.call());
  const Int threads = planner.tunable("WORKGROUP_SIZE", 128);
  // With one vec4 in a row, threads that own one row each read and write neighbouring memory.
  const Int rows = planner.tunable("ROWS", p.n > 4 && p.m >= 4 ? 4 : 1);
  const bool a_vec4 = p.a.along_k && p.k % 4 == 0 && lines_align(p.a, 4);
  const bool b_vec4 = lines_align(p.b, 4) && (!p.b.along_k || a_vec4);
  const Tiling tiling{
      .m = rows, .n = 4, .k = 1, .rows = p.m, .columns = p.n, .stores = result_access(p)};
  add_matmul(planner, p, "matmul/small.wgsl", threads, tiling, [&](Dispatch& dispatch) {
    dispatch.reads("a", planner.input(0), a_vec4 ? Access::vec4 : Access::scattered)
        .reads("b", planner.input(1), b_vec4 ? Access::vec4 : Access::scattered)
        .set("ROWS", rows)
        .set("STEP", a_vec4 ? 4 : 1)
        .uniform("jobs", dispatch.groups);
    dispatch.groups = ceil_div(dispatch.groups, threads);
  });
}

}  // namespace

Variant small_variant() {
  return {.name = "small",
          .summary = "tiny matrices, or a tiny one and many vectors: a thread sums a few results",
          .tunables = {{.name = "ROWS", .values = {1, 2, 4, 8}},
                       {.name = "WORKGROUP_SIZE", .values = {64, 128, 256}}},
          .judge = judge,
          .plan = plan};
}

}  // namespace wgk::matmul
