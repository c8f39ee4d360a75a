// WebGPU does not tell how many cores a GPU has.

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "core/capabilities.h"

namespace wgk {
namespace {

/// The makers' counts, by the whole name that the driver gives: a laptop's part has fewer.
constexpr auto kCards = std::to_array<std::pair<std::string_view, Int>>({
    {"NVIDIA A10G", 80},
    {"NVIDIA A100-SXM4-40GB", 108},
    {"NVIDIA A100-SXM4-80GB", 108},
    {"NVIDIA GeForce RTX 3060", 28},
    {"NVIDIA GeForce RTX 3060 Ti", 38},
    {"NVIDIA GeForce RTX 3070", 46},
    {"NVIDIA GeForce RTX 3080", 68},
    {"NVIDIA GeForce RTX 3090", 82},
    {"NVIDIA GeForce RTX 4060", 24},
    {"NVIDIA GeForce RTX 4060 Ti", 34},
    {"NVIDIA GeForce RTX 4070", 46},
    {"NVIDIA GeForce RTX 4070 SUPER", 56},
    {"NVIDIA GeForce RTX 4080", 76},
    {"NVIDIA GeForce RTX 4090", 128},
    {"NVIDIA GeForce RTX 5070", 48},
    {"NVIDIA GeForce RTX 5080", 84},
    {"NVIDIA GeForce RTX 5090", 170},
    {"NVIDIA H100 80GB HBM3", 132},
    {"NVIDIA H100 PCIe", 114},
    {"NVIDIA H200", 132},
    {"NVIDIA L4", 58},
    {"NVIDIA L40S", 142},
    {"Tesla T4", 40},
});

}  // namespace

Int Capabilities::cores() const {
  // Guessing high costs a little needless splitting; guessing low leaves the device idle.
  constexpr std::array<Int, 4> by_kind{128, 32, 64, 4};
  return by_kind.at(static_cast<std::size_t>(kind));
}

Int Capabilities::counted_cores() const {
  const auto card = std::ranges::find(kCards, name, &decltype(kCards)::value_type::first);
  return card != kCards.end() ? card->second : cores();
}

}  // namespace wgk
