#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <type_traits>
#include <vector>

#include "backends/native/library.h"
#include "core/capabilities.h"

namespace wgk::native {

/// One reference to a WebGPU object.
template <class Object>
using Owned = std::unique_ptr<std::remove_pointer_t<Object>, void (*)(Object)>;

struct Adapter {
  Library api;
  std::shared_ptr<WGPUInstanceImpl> instance;
  std::shared_ptr<WGPUAdapterImpl> handle;
  Capabilities capabilities;
  /// How long to wait for the device before it counts as lost, where a wait might never end.
  std::optional<std::chrono::milliseconds> longest_wait;
  /// The application's device, to use rather than to request one.
  WGPUDevice adopted = nullptr;
};

/// Best first.
std::vector<Adapter> adapters_of(const Library& api);

/// Best first: the chosen library's, or else Dawn's along with those that only wgpu-native has.
/// With `best_only`, any after the first may be missing.
std::vector<Adapter> find_adapters(bool best_only = false);

/// The application's adapter, with only the features and limits that its `device` has.
Adapter adapter_of(const Library& api, WGPUInstance instance, WGPUAdapter adapter,
                   WGPUDevice device);

/// Asks for just the features and limits of `wanted`, so that the library checks plans against
/// them too. `descriptor` brings the callbacks.
Owned<WGPUDevice> request_device(const Adapter& adapter, const Capabilities& wanted,
                                 WGPUDeviceDescriptor descriptor);

}  // namespace wgk::native
