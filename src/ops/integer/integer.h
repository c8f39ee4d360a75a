#pragma once

// What quantizing and the products of quantized tensors share.

#include <algorithm>

#include "core/text.h"
#include "ops/compose.h"

namespace wgk::integer {

inline void expect_one_of(std::string_view name, DType dtype, const std::vector<DType>& expected) {
  if (std::ranges::count(expected, dtype) > 0) return;
  refuse("{} is {}; expected {}{}", name, dtype, expected.size() > 1 ? "one of " : "",
         join(expected));
}

/// An input that shaders can load as f32: itself, or a copy of it.
inline Slot as_real(Planner& planner, std::size_t input) {
  const Slot slot = planner.input(input);
  if (slot.dtype == DType::float32 || slot.dtype == DType::float16) return slot;
  return compose(planner, "Cast", {{"to", "float32"}}, {planner.shaped_input(input)})[0].slot;
}

}  // namespace wgk::integer
