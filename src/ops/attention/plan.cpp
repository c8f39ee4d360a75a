#include <algorithm>

#include "core/planner.h"
#include "core/text.h"
#include "ops/attention/attention.h"

namespace wgk::attention {
namespace {

constexpr Int kThreads = 128;
/// The keys that a thread scores between two corrections of its sums.
constexpr Int kChunk = 8;
/// A thread keeps a query and its sums in registers, of which it has about 250.
constexpr Int kMostFeatures = 64;
/// With fewer threads than this, a core mostly waits.
constexpr Int kThreadsToFillACore = 256;

void plan(Planner& planner) {
  const Attention a = describe(planner.call());
  const Capabilities& device = planner.device();
  const Int heads = a.batches * a.heads;
  const Int spare = device.cores() * kThreadsToFillACore / (heads * a.queries);
  // The threads that split a query's keys.
  const Int splits = planner.tunable("LANES", spare >= 2 || a.queries <= kThreads / 4 ? 4 : 1);

  // Where cores are idle, a larger tile saves waits for memory and crowds out nothing.
  const Int budget = std::min(device.limits.workgroup_bytes, (spare >= 2 ? 32 : 16) * kKiB);
  const Int tile = std::min<Int>(floor_pow2(budget / (8 * a.features)), 128);
  const Int vec4s = a.features / 4;
  const Int slots = std::max(2 * tile * vec4s, kThreads);
  const Int blocks = ceil_div(a.queries, kThreads / splits);

  Dispatch& dispatch = planner.dispatch("attention/flash.wgsl", kThreads, heads * blocks);
  dispatch.workgroup_bytes = slots * 16;
  dispatch.reads("q", planner.input(0), Access::vec4)
      .reads("k", planner.input(1), Access::vec4)
      .reads("v", planner.input(2), Access::vec4)
      .writes("y", planner.output(), Access::vec4)
      .set("VEC4S", vec4s)
      .set("SPLITS", splits)
      .set("CHUNK", kChunk)
      .set("TILE", tile)
      .set("SLOTS", slots)
      .set("MASK", !a.mask.empty())
      .uniform("blocks", blocks)
      .uniform("heads", a.heads)
      .uniform("queries", a.queries)
      .uniform("keys", a.keys)
      .uniform_real("scale", planner.call().real("scale"))
      .uniforms_for("q", a.q)
      .uniforms_for("k", a.k)
      .uniforms_for("v", a.v)
      .uniforms_for("y", a.y)
      .uniforms_for("mask", a.mask);
  if (!a.mask.empty()) dispatch.reads("mask", planner.input(3));
}

Verdict judge(const Call& call, const Capabilities& /*device*/) {
  const Int features = describe(call).features;
  if (features % 4 == 0 && features <= kMostFeatures) return Verdict::should();
  return Verdict::cannot(
      text("a head has {} features; expected a multiple of 4, to {}", features, kMostFeatures));
}

}  // namespace

Variant flash_variant() {
  return {.name = "streamed",
          .summary = "flash attention: queries stay in registers while keys and values stream past",
          .tunables = {{.name = "LANES", .values = {1, 2, 4}}},
          .judge = judge,
          .plan = plan};
}

}  // namespace wgk::attention
