#pragma once

// A webgpu.h library, loaded at run time.

#include <webgpu.h>
#include <wgpu.h>

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "backends/native/dawn.h"

namespace wgk::native {

// NOLINTBEGIN(cppcoreguidelines-macro-usage,bugprone-macro-parentheses)
#define WGK_WEBGPU_FUNCTIONS(X)           \
  X(AdapterAddRef)                        \
  X(AdapterGetInfo)                       \
  X(AdapterGetLimits)                     \
  X(AdapterHasFeature)                    \
  X(AdapterInfoFreeMembers)               \
  X(AdapterRelease)                       \
  X(AdapterRequestDevice)                 \
  X(BindGroupLayoutRelease)               \
  X(BindGroupRelease)                     \
  X(BufferAddRef)                         \
  X(BufferDestroy)                        \
  X(BufferGetConstMappedRange)            \
  X(BufferGetMappedRange)                 \
  X(BufferGetSize)                        \
  X(BufferGetUsage)                       \
  X(BufferMapAsync)                       \
  X(BufferRelease)                        \
  X(BufferUnmap)                          \
  X(CommandBufferRelease)                 \
  X(CommandEncoderBeginComputePass)       \
  X(CommandEncoderCopyBufferToBuffer)     \
  X(CommandEncoderFinish)                 \
  X(CommandEncoderRelease)                \
  X(CommandEncoderResolveQuerySet)        \
  X(ComputePassEncoderDispatchWorkgroups) \
  X(ComputePassEncoderEnd)                \
  X(ComputePassEncoderRelease)            \
  X(ComputePassEncoderSetBindGroup)       \
  X(ComputePassEncoderSetPipeline)        \
  X(ComputePipelineRelease)               \
  X(CreateInstance)                       \
  X(DeviceAddRef)                         \
  X(DeviceCreateBindGroup)                \
  X(DeviceCreateBindGroupLayout)          \
  X(DeviceCreateBuffer)                   \
  X(DeviceCreateCommandEncoder)           \
  X(DeviceCreateComputePipeline)          \
  X(DeviceCreateComputePipelineAsync)     \
  X(DeviceCreatePipelineLayout)           \
  X(DeviceCreateQuerySet)                 \
  X(DeviceCreateShaderModule)             \
  X(DeviceDestroy)                        \
  X(DeviceGetLimits)                      \
  X(DeviceGetQueue)                       \
  X(DeviceHasFeature)                     \
  X(DevicePopErrorScope)                  \
  X(DevicePushErrorScope)                 \
  X(DeviceRelease)                        \
  X(InstanceAddRef)                       \
  X(InstanceProcessEvents)                \
  X(InstanceRelease)                      \
  X(InstanceRequestAdapter)               \
  X(PipelineLayoutRelease)                \
  X(QuerySetRelease)                      \
  X(QueueOnSubmittedWorkDone)             \
  X(QueueRelease)                         \
  X(QueueSubmit)                          \
  X(QueueWriteBuffer)                     \
  X(ShaderModuleRelease)

// Null in any library but wgpu-native.
#define WGK_WGPU_NATIVE_FUNCTIONS(X) \
  X(DeviceCreateShaderModuleTrusted) \
  X(DevicePoll)                      \
  X(GetVersion)                      \
  X(InstanceEnumerateAdapters)       \
  X(QueueGetTimestampPeriod)

struct Library {
#define WGK_DECLARE(name) decltype(&wgpu##name) name = nullptr;
  WGK_WEBGPU_FUNCTIONS(WGK_DECLARE)
  WGK_WGPU_NATIVE_FUNCTIONS(WGK_DECLARE)
#undef WGK_DECLARE
  /// Null in any library but Dawn.
  void (*AdapterPropertiesSubgroupMatrixConfigsFreeMembers)(dawn::MatrixConfigs) = nullptr;
  /// Whether several threads may use a device, each with error scopes of its own. Only the bundled
  /// Dawn is known to allow that.
  bool takes_threads = false;

  [[nodiscard]] bool is_wgpu_native() const { return InstanceEnumerateAdapters != nullptr; }
};
// NOLINTEND(cppcoreguidelines-macro-usage,bugprone-macro-parentheses)

// These throw ErrorKind::no_device. A library is never unloaded: drivers leave threads behind.

Library bundled_dawn();
Library bundled_wgpu_native();
/// The one that WGK_WEBGPU_LIBRARY names, if it is set: "dawn", "wgpu-native" or a path.
std::optional<Library> chosen_library();

/// A function of a loaded library, or null. The bundled Dawn exports only wgpuGetProcAddress.
void* function_in(void* module, const char* name);

/// Gives a function by its name, or null.
using FindFunction = std::function<void*(const char*)>;

/// The application's own. Without `find`, the one that the program is linked to.
Library application_library(const FindFunction& find);

std::string to_string(WGPUStringView view);
inline WGPUStringView view_of(std::string_view words) { return {words.data(), words.size()}; }

}  // namespace wgk::native
