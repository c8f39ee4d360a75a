#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string_view>

namespace wgk {

using Int = std::int64_t;

constexpr Int kKiB = 1024;
constexpr Int kMiB = 1024 * kKiB;
constexpr Int kGiB = 1024 * kMiB;

constexpr Int ceil_div(Int value, Int step) { return (value + step - 1) / step; }
constexpr Int round_up(Int value, Int step) { return ceil_div(value, step) * step; }

/// The nearest power of two on that side, and at least 1.
constexpr Int ceil_pow2(Int value) {
  return static_cast<Int>(std::bit_ceil(static_cast<std::uint64_t>(std::max<Int>(value, 1))));
}
constexpr Int floor_pow2(Int value) {
  return static_cast<Int>(std::bit_floor(static_cast<std::uint64_t>(std::max<Int>(value, 1))));
}

constexpr Int log2_of(Int power) { return std::countr_zero(static_cast<std::uint64_t>(power)); }

/// Random bits for position `index` of stream `seed` (SplitMix64), the same on every platform.
constexpr std::uint64_t random_bits(std::uint64_t seed, std::uint64_t index) {
  std::uint64_t z = seed * 0xD1342543DE82EF95U + (index + 1) * 0x9E3779B97F4A7C15U;
  z = (z ^ (z >> 30U)) * 0xBF58476D1CE4E5B9U;
  z = (z ^ (z >> 27U)) * 0x94D049BB133111EBU;
  return z ^ (z >> 31U);
}

/// FNV-1a: unlike std::hash, the same on every platform.
constexpr std::uint64_t stable_hash(std::string_view bytes,
                                    std::uint64_t hash = 0xCBF29CE484222325U) {
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001B3U;
  return hash;
}

}  // namespace wgk
