#pragma once

// For an application that has its own WebGPU device: wgk runs on it, and on its buffers, with no
// copy. docs/webgpu.md has the rules.

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "wgk/device.h"
#include "wgk/tensor.h"
#include "wgk/types.h"

// What WGPUInstance and the others point to, in any webgpu.h.
struct WGPUInstanceImpl;
struct WGPUAdapterImpl;
struct WGPUDeviceImpl;
struct WGPUBufferImpl;

namespace wgk {

/// The application's objects: `device` came from `adapter`, and that from `instance`.
struct WebGpuObjects {
  WGPUInstanceImpl* instance = nullptr;
  WGPUAdapterImpl* adapter = nullptr;
  WGPUDeviceImpl* device = nullptr;
  /// Gives a function of the library that made them, such as "wgpuQueueSubmit", or null.
  /// Without it, wgk looks in the shared libraries that the program is linked to.
  std::function<void*(const char* name)> find_function;
};

/// Runs on the application's device, within its features and limits. wgk holds references of its
/// own, and leaves the device's callbacks alone.
Device adopt_device(const WebGpuObjects& objects);

/// The bytes of `buffer` from `offset` on, as a tensor of an adopted `device`. The buffer needs
/// Storage usage, and must not be destroyed while the tensor lives.
Tensor adopt_buffer(const Device& device, WGPUBufferImpl* buffer, DType dtype, const Shape& shape,
                    std::uint64_t offset = 0);

/// Like wgk::call, with the results written over `outputs`, which must have their dtypes and
/// shapes, and buffers that no other tensor of the call has.
void call_into(std::string_view op, const std::vector<Tensor>& inputs,
               const std::vector<Tensor>& outputs, const Attributes& attributes = {});

}  // namespace wgk
