#pragma once

// What the kernels share: the convolution as they see it, and the two ends of their shaders.

#include "core/planner.h"
#include "ops/conv/conv.h"

namespace wgk::conv {

/// For each group, a matmul of [pixels, k] patches and [k, columns] weights.
struct Sliding {
  /// An ordinary one, also for a transposed convolution. It has two axes or more, so that sound and
  /// pictures share pipelines.
  Window window;
  /// The convolution's own, with as many axes.
  Window given;
  Int pixels = 0;
  Int k = 0;
  /// A transposed convolution has each output channel once for each phase.
  Int columns = 0;
};

Sliding sliding_of(const Conv& p);

/// What patches.wgsl needs, but for a binding of X.
void add_patches(Dispatch& dispatch, const Conv& p, const Sliding& sliding);

/// Whether Y has whole vec4s of a pixel's columns, or with channels first, of a column's pixels.
bool has_vec4_results(const Conv& p, const Sliding& sliding);

/// What results.wgsl needs, but for a binding of Y with that access.
void add_results(Planner& planner, Dispatch& dispatch, const Conv& p, const Sliding& sliding,
                 Access access);

/// An input, or where it is left out or empty, some memory to bind in its place.
Slot input_or_stand_in(Planner& planner, std::optional<std::size_t> input);

}  // namespace wgk::conv
