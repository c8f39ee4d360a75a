#pragma once

// BatchNormalization with given statistics, as arithmetic that the rules can fold or fuse.

#include <optional>

#include "graph/rewrite/editor.h"

namespace wgk::graph {

/// Y = (X - mean) * factor + offset, with a float32 of each for every channel.
struct Affine {
  ValueId mean = 0;
  ValueId factor = 0;
  ValueId offset = 0;
};

/// Whether the step is a BatchNormalization that does just that.
bool is_affine(const Step& step);

/// Inserts the steps that compute them, which run only once where their inputs are weights.
Affine affine_of(Editor& editor, const Step& step);

/// Inserts the arithmetic on `x`, whose last axis is the channels, and gives its dtype again.
ValueId apply_affine(Editor& editor, const Step& next, const Affine& affine, ValueId x);

/// `value` itself if it has that dtype, and else an inserted Cast.
ValueId cast_to(Editor& editor, const Step& next, DType dtype, ValueId value);

}  // namespace wgk::graph
