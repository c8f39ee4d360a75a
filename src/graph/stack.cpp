#include "graph/stack.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "core/text.h"
#include "ops/registry.h"

namespace wgk::graph {
namespace {

constexpr std::size_t kPartsInLevel = 32;

TensorType with_axis(TensorType type, Int axis, Int size) {
  const std::size_t place = normalize_axis(axis, Shape(type.shape.size() + 1, 1));
  type.shape.insert(type.shape.begin() + static_cast<std::ptrdiff_t>(place), size);
  check_shape(type.shape);
  return type;
}

}  // namespace

Value Stack::joined(Engine& engine, std::vector<Value> parts) const {
  if (how_.reversed) std::ranges::reverse(parts);
  return engine.call(op_named("Concat"), {{"axis", how_.axis}}, parts)[0];
}

void Stack::push(Engine& engine, const Variable& value) {
  const TensorType& type = value.type();
  if (type_ && type != *type_) {
    refuse("one iteration gives {} {} and another {} {}; a stacked output needs the same from all",
           type_->dtype, type_->shape, type.dtype, type.shape);
  }
  type_ = type;
  Value part = view_of(*value.on_device(engine), with_axis(type, how_.axis, 1));
  for (std::size_t level = 0;; ++level) {
    if (level == levels_.size()) levels_.emplace_back();
    levels_[level].push_back(part);
    if (levels_[level].size() < kPartsInLevel) return;
    part = joined(engine, std::exchange(levels_[level], {}));
  }
}

Value Stack::finish(Engine& engine) {
  if (!type_) {
    // A file may leave the rank open.
    const Int axis = std::clamp(how_.axis, -1 - how_.declared.rank(), how_.declared.rank());
    return engine.allocate(with_axis(how_.declared, axis, 0));
  }
  std::vector<Value> parts;
  for (const std::vector<Value>& level : levels_ | std::views::reverse) {
    parts.insert(parts.end(), level.begin(), level.end());
  }
  return joined(engine, std::move(parts));
}

}  // namespace wgk::graph
