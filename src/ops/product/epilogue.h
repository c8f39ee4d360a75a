#pragma once

// What happens to finished sums, in whichever kernel finishes them.

#include "core/planner.h"
#include "ops/product/product.h"

namespace wgk::product {

/// The widest stores that Y allows.
Access result_access(const Product& p);

/// What epilogue.wgsl needs to write `target`.
void add_epilogue(Dispatch& dispatch, const Planner& planner, const Product& p, const Slot& target,
                  Access access);

/// The product that gives bare sums, for the first pass of a split.
Product without_epilogue(Product p);

}  // namespace wgk::product
