#include "graph/fusion/fuse.h"

#include "graph/fusion/rules.h"

namespace wgk::graph {

void fuse(Trace& trace, Engine& engine) {
  Editor editor(trace, engine);
  for (Step& step : trace.steps) {
    if (editor.is_live(step)) fuse_attention(editor, step);
  }
  std::erase_if(trace.steps, [&](const Step& step) { return !editor.is_live(step); });
}

}  // namespace wgk::graph
