// Matmuls with a short K and at least one short side, which would leave most of a tile empty.

#include <algorithm>

#include "core/text.h"
#include "ops/matmul/dispatch.h"
#include "ops/matmul/epilogue.h"

namespace wgk::matmul {
namespace {

/// Past here, a thread that sums all of K alone is never the best.
constexpr Int kLongestK = 256;
/// Staging tiles costs more than it saves where K and both sides are at most this, or one side is
/// at most half of it. On an H200, 1,024 products of 32 x 32 x 32 take 6.7 us here and 8.9 us in
/// tiles.
constexpr Int kSmallSide = 32;
/// With no more of the smallest tiles for each core, any kernel takes only the time of its launch.
constexpr Int kFewTiles = 2;

Verdict judge(const Call& call, const Capabilities& device) {
  const Matmul p = simplified(call);
  if (p.k == 0) return Verdict::cannot("there is nothing to multiply");
  if (p.k > kLongestK) return Verdict::cannot(text("K is {}, over {}", p.k, kLongestK));
  const Int side = std::min(std::max(p.m, p.n), 2 * std::min(p.m, p.n));
  if (std::max(p.k, side) > kSmallSide) return Verdict::could("it fills tiles");
  const Int tiles = count(p.batch) * ceil_div(p.m, 16) * ceil_div(p.n, 32);
  if (tiles <= kFewTiles * device.cores()) return Verdict::could("it has few results");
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
