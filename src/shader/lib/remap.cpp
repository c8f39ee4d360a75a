#include "shader/lib/remap.h"

#include <span>
#include <utility>

#include "core/planner.h"

namespace wgk {

Remap remap_between(const Shape& from, const Shape& to, std::size_t first, std::size_t end) {
  return {.from = {from.begin() + Int(first), from.begin() + Int(end)},
          .to = {to.begin() + Int(first), to.begin() + Int(end)},
          .inner = count(std::span(to).subspan(end))};
}

Dispatch& dispatch_remap(Planner& planner, std::string shader, const Slot& x, const Slot& y,
                         const Remap& remap) {
  const Int threads = planner.tunable("WORKGROUP_SIZE", 256);
  const bool along_inner = remap.inner % 4 == 0;
  Shape strides = strides_of(remap.from);
  for (Int& stride : strides) stride *= remap.inner;
  return planner.dispatch(std::move(shader), threads, ceil_div(y.size(), threads * 4))
      .reads("x", x, along_inner ? Access::vec4 : Access::scattered)
      .writes("y", y, Access::vec4)
      .set("AXES", std::ssize(remap.to))
      .set("ALONG_INNER", along_inner)
      .set("ALONG_ROW", remap.inner == 1 && remap.to.back() % 4 == 0)
      .uniform("inner", remap.inner)
      .uniform("outer_stride", count(remap.from) * remap.inner)
      .uniforms_for("to", remap.to)
      .uniforms_for("stride", strides);
}

Variant remap_variant(std::string_view name, std::string_view summary, void (*plan)(Planner&),
                      Verdict (*judge)(const Call&, const Capabilities&)) {
  return {.name = name,
          .summary = summary,
          .tunables = {{.name = "WORKGROUP_SIZE", .values = {64, 128, 256, 512, 1024}}},
          .judge = judge,
          .plan = plan};
}

void require_short_loops(const Planner& planner, Int iterations) {
  require(planner.device().kind != AdapterKind::software || iterations < 30'000,
          "one result has too many inputs for a software adapter");
}

}  // namespace wgk
