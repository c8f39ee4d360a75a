#pragma once

// Each rule looks for a pattern that ends in `last`, and puts one step in the place of that one.
// The pattern's other steps go only if nothing else uses them, so no rule can lose a result.

#include "graph/fusion/editor.h"

namespace wgk::graph {

/// Two products around a Softmax, with their transpositions, scale and mask.
void fuse_attention(Editor& editor, Step& last);

}  // namespace wgk::graph
