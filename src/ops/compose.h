#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "core/planner.h"

namespace wgk {

/// Adds a call of another operator to a plan, planned and tuned as that call would be alone:
///
///   const ShapedSlot t = compose(planner, "Transpose", {}, {planner.shaped_input(0)})[0];
///   compose(planner, "MatMul", {}, {t, weights.shaped({k, n})}, {planner.output()});
///
/// An empty input is left out, and one that decides shapes is given as an attribute. Results past
/// those in `outputs` go to new scratch memory. No result may share a slot with an input.
std::vector<ShapedSlot> compose(Planner& planner, std::string_view op, const Attributes& attributes,
                                const std::vector<std::optional<ShapedSlot>>& inputs,
                                std::vector<Slot> outputs = {});

}  // namespace wgk
