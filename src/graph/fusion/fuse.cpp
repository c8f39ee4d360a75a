#include "graph/fusion/fuse.h"

#include <ranges>

#include "graph/fusion/rules.h"

namespace wgk::graph {

void fuse(Trace& trace, Engine& engine) {
  Editor editor(trace, engine);
  // The larger patterns first: the later rules would take their parts.
  for (const auto rule : {fuse_normalization, fuse_gelu, fuse_attention, fuse_product, fuse_skip}) {
    for (Step& step : trace.steps) {
      if (editor.is_live(step)) rule(editor, step);
    }
  }
  for (Step& step : trace.steps | std::views::reverse) {
    if (editor.is_live(step)) fuse_chain(editor, step);
  }
  std::erase_if(trace.steps, [&](const Step& step) { return !editor.is_live(step); });
}

}  // namespace wgk::graph
