#include "graph/rewrite/rewrite.h"

#include <utility>

#include "graph/rewrite/rules.h"

namespace wgk::graph {

void rewrite(Trace& trace, Engine& engine, const Unstable& unstable, bool fuses, bool folds) {
  Editor editor(trace, engine, unstable);
  // The larger patterns first: the later rules would take their parts.
  for (const auto rule :
       {fuse_normalization, fuse_gelu, fuse_rotation, fuse_attention, fuse_caches, fuse_integer,
        fuse_matmul, fuse_skip, split_skip, fuse_quantized, fuse_conv}) {
    if (fuses) editor.apply(rule);
  }
  if (fuses && folds) editor.apply(fuse_projections);
  widen_statistics(editor);
  if (fuses) {
    choose_layouts(editor);
    editor.apply(fuse_chain, true);
  }
  std::move(editor).finish();
}

}  // namespace wgk::graph
