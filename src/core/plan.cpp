#include "core/plan.h"

#include <algorithm>
#include <utility>

#include "core/text.h"

namespace wgk {

Dispatch& Dispatch::set(std::string_view name, Parameter value) {
  parameters.insert_or_assign(std::string(name), std::move(value));
  return *this;
}

Dispatch& Dispatch::set_number(std::string_view name, Int value) {
  return set(name, Parameter(value));
}

Dispatch& Dispatch::reads(std::string_view name, const Slot& slot, Access access) {
  bindings.push_back({.name = std::string(name), .slot = slot, .writes = false, .access = access});
  return *this;
}

Dispatch& Dispatch::writes(std::string_view name, const Slot& slot, Access access) {
  bindings.push_back({.name = std::string(name), .slot = slot, .writes = true, .access = access});
  return *this;
}

Dispatch& Dispatch::updates(std::string_view name, const Slot& slot) {
  writes(name, slot, Access::vec4).bindings.back().updates = true;
  return *this;
}

Dispatch& Dispatch::uniform(std::string_view name, Int value) {
  if (!std::in_range<std::uint32_t>(value) && !std::in_range<std::int32_t>(value)) {
    fail(ErrorKind::unsupported, "{} is {}, which is past 32-bit indexing", name, value);
  }
  uniforms.push_back({.name = std::string(name), .value = static_cast<std::uint32_t>(value)});
  return *this;
}

Dispatch& Dispatch::leading_uniform(std::string_view name, Int value) {
  uniform(name, value);
  std::ranges::rotate(uniforms, uniforms.end() - 1);
  return *this;
}

Dispatch& Dispatch::uniform_real(std::string_view name, double value) {
  uniforms.push_back({.name = std::string(name), .value = static_cast<float>(value)});
  return *this;
}

Dispatch& Dispatch::uniforms_for(std::string_view name, const std::vector<Int>& values) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    uniform(name, values[i]).uniforms.back().name += std::to_string(i);
  }
  return *this;
}

std::string to_string(const Choice& choice) {
  std::string words = choice.variant;
  for (const auto& [name, value] : choice.tunables) words += text(" {}={}", name, value);
  return words;
}

}  // namespace wgk
