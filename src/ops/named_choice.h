#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>

#include "core/call.h"
#include "core/text.h"

namespace wgk {

/// Which of `names` a string attribute is. It refuses any other.
inline std::size_t place_among(const Call& call, std::string_view attribute,
                               std::initializer_list<std::string_view> names) {
  const auto* found = std::ranges::find(names, call.string(attribute));
  if (found == names.end()) {
    refuse("{} is \"{}\"; expected one of {}", attribute, call.string(attribute), join(names));
  }
  return static_cast<std::size_t>(found - names.begin());
}

/// The same, as a value of an enum that has the names' order.
template <class Enum>
Enum named_choice(const Call& call, std::string_view attribute,
                  std::initializer_list<std::string_view> names) {
  return static_cast<Enum>(place_among(call, attribute, names));
}

}  // namespace wgk
