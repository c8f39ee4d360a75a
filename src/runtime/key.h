#pragma once

// Keys for caches: equal exactly where what went into them is.

#include <array>
#include <bit>
#include <string>
#include <vector>

#include "wgk/types.h"

namespace wgk {

/// Adds the bytes of plain values.
template <class... Values>
void append_key(std::string& key, const Values&... values) {
  (key.append(std::bit_cast<std::array<char, sizeof(Values)>>(values).data(), sizeof(Values)), ...);
}

template <class T>
void append_list(std::string& key, const std::vector<T>& values) {
  append_key(key, values.size());
  for (const T value : values) append_key(key, value);
}

void append_attributes(std::string& key, const Attributes& attributes);

}  // namespace wgk
