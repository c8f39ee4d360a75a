#pragma once

#include <string>

#include "core/op.h"
#include "core/plan.h"

namespace wgk {

/// An input of shape [outer, from..., inner] and an output of shape [outer, to..., inner]. Each
/// output comes from inputs that share its outer and inner place.
struct Remap {
  Shape from;
  Shape to;
  Int inner = 1;
};

/// The axes of two shapes from `first` up to `end`.
Remap remap_between(const Shape& from, const Shape& to, std::size_t first, std::size_t end);

/// Dispatches `shader`, which defines `vec4_at` and includes shader/lib/remap.wgsl.
Dispatch& dispatch_remap(Planner& planner, std::string shader, const Slot& x, const Slot& y,
                         const Remap& remap);

/// A variant whose `plan` calls dispatch_remap. Without a `judge`, it should run every call.
Variant remap_variant(std::string_view name, std::string_view summary, void (*plan)(Planner&),
                      Verdict (*judge)(const Call&, const Capabilities&) = Verdict::always);

/// lavapipe ends a thread's loops after 65,535 iterations in all.
void require_short_loops(const Planner& planner, Int iterations);

}  // namespace wgk
