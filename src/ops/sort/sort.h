#pragma once

// TopK and Unique. With k as long as the axis TopK is a stable sort, which is how other operators
// compose one.

#include <vector>

#include "core/planner.h"

namespace wgk::sort {

AroundAxis sorted_axis(const Call& call);

/// For references. Every NaN counts as one value above infinity.
bool is_below(const Array& x, Int a, Int b);

/// What keys.wgsl needs.
void set_keys(Dispatch& dispatch, DType dtype, bool largest_first);

std::vector<Variant> variants();

/// Unique's input around the axis that it compares along, which is all of it without `axis`.
AroundAxis unique_axis(const Call& call);
void plan_unique(Planner& planner);
void plan_unique_count(Planner& planner);
std::vector<Op> unique_ops();

}  // namespace wgk::sort
