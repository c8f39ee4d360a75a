#pragma once

// What the family's planners share.

#include "core/planner.h"
#include "ops/quantized/quantized.h"

namespace wgk::quantized {

/// The exponent field of a float32 whose lowest bit is worth 1.
constexpr Int kUnitExponent = 150;

/// What codes.wgsl needs. It binds each matrix of weights but for its bias.
void add_codes(Dispatch& dispatch, const Planner& planner, const QuantizedMatmul& p, Access access);

/// A, or its normalisation in scratch memory.
ShapedSlot normalized_input(Planner& planner, const QuantizedMatmul& p);

/// The parameters of the steps after the products.
void add_finish(Dispatch& dispatch, const QuantizedMatmul& p);

/// One dispatch for the two matrices of `p`, each with a result of its own, where that pays. The
/// planner's variant must have the tunables of few-rows.
bool can_pair(const Planner& planner, const QuantizedMatmul& p);
void add_pair(Planner& planner, const QuantizedMatmul& p, const Slot& a, const Slot& first,
              const Slot& second);

}  // namespace wgk::quantized
