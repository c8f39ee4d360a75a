#include "shader/lib/runs.h"

#include <utility>

#include "core/planner.h"

namespace wgk {

Dispatch& dispatch_runs(Planner& planner, std::string shader, const Slot& x, const Slot& y,
                        const Runs& runs) {
  const Int threads = planner.tunable("WORKGROUP_SIZE", 256);
  // 16 bytes for each thread, however small the units.
  const Int vec4s = planner.tunable("QUADS", 4 / static_cast<Int>(size_of(y.dtype)));
  const bool whole_vec4s = runs.length % 4 == 0;
  return planner.dispatch(std::move(shader), threads, ceil_div(y.size(), threads * vec4s * 4))
      .reads("x", x, vec4_if(whole_vec4s && runs.aligned && runs.step == 1))
      .writes("y", y, Access::vec4)
      .set("VEC4S", vec4s)
      .set("WHOLE_VEC4S", whole_vec4s)
      .set("CONTIGUOUS", runs.step == 1)
      .set("REPEATS", runs.step == 0)
      .uniform("run_length", runs.length)
      .uniform("step", runs.step);
}

Variant runs_variant(void (*plan)(Planner&)) {
  return {.name = "runs",
          .summary = "in the output's order, 16 bytes for each thread",
          .tunables = {{.name = "WORKGROUP_SIZE", .values = {64, 128, 256, 512, 1024}},
                       {.name = "QUADS", .values = {1, 2, 4}}},
          .plan = plan};
}

}  // namespace wgk
