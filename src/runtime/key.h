#pragma once

#include <array>
#include <bit>
#include <string>

namespace wgk {

/// Adds the bytes of plain values to a cache key.
template <class... Values>
void append_key(std::string& key, const Values&... values) {
  (key.append(std::bit_cast<std::array<char, sizeof(Values)>>(values).data(), sizeof(Values)), ...);
}

}  // namespace wgk
