#pragma once

// The few extensions of Dawn's webgpu.h that wgk uses. The standard header lacks them.

#include <webgpu.h>

#include <array>
#include <cstdint>

namespace wgk::native::dawn {

// NOLINTBEGIN(clang-analyzer-optin.core.EnumCastOutOfRange)
constexpr auto kTogglesType = static_cast<WGPUSType>(0x0005000A);
constexpr auto kMatrixConfigsType = static_cast<WGPUSType>(0x0005003B);
constexpr auto kImplicitSynchronizationFeature = static_cast<WGPUFeatureName>(0x00050004);
constexpr auto kSubgroupMatrixFeature = static_cast<WGPUFeatureName>(0x00050034);
// NOLINTEND(clang-analyzer-optin.core.EnumCastOutOfRange)

constexpr std::array kEnabledToggles{"allow_unsafe_apis", "vulkan_enable_f16_on_nvidia",
                                     "use_vulkan_memory_model", "disable_workgroup_init"};
constexpr std::array kDisabledToggles{"timestamp_quantization"};

struct Toggles {
  WGPUChainedStruct chain{nullptr, kTogglesType};
  std::size_t enabled_count = kEnabledToggles.size();
  const char* const* enabled = kEnabledToggles.data();
  std::size_t disabled_count = kDisabledToggles.size();
  const char* const* disabled = kDisabledToggles.data();
};

constexpr std::uint32_t kComponentF32 = 1;
constexpr std::uint32_t kComponentF16 = 2;
constexpr std::uint32_t kComponentI32 = 4;
constexpr std::uint32_t kComponentI8 = 6;

struct MatrixConfigs {
  WGPUChainedStruct chain{nullptr, kMatrixConfigsType};
  std::size_t count = 0;
  /// Each entry is component type, result type, M, N, K, and in newer Dawn the least and the
  /// greatest subgroup size.
  const std::uint32_t* words = nullptr;
};

}  // namespace wgk::native::dawn
