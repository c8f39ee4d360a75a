#pragma once

#include <memory>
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
  /// The application's device, to use rather than to request one.
  WGPUDevice adopted = nullptr;
};

/// Best first.
std::vector<Adapter> find_adapters();

/// The application's adapter, with only the features and limits that its `device` has.
Adapter adapter_of(const Library& api, WGPUInstance instance, WGPUAdapter adapter,
                   WGPUDevice device);

/// Asks for just the features and limits of `wanted`, so that the library checks plans against
/// them too. `descriptor` brings the callbacks.
Owned<WGPUDevice> request_device(const Adapter& adapter, const Capabilities& wanted,
                                 WGPUDeviceDescriptor descriptor);

}  // namespace wgk::native
