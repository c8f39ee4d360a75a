// For the command and the case runner, which run in a worker whose host can wait for the device.

#include <algorithm>

#include "backends/web/web_backend.h"

namespace wgk {
namespace {

using web::val;

web::Host host() { return web::Host(val::module_property("host")); }

std::vector<val> descriptions() { return emscripten::vecFromJSArray<val>(host()("adapters")); }

/// So that WebGPU checks plans against lowered limits too.
val ceilings_of(const Limits& limits) {
  val ceilings = val::object();
  const auto lower = [&](const char* name, Int to) { ceilings.set(name, static_cast<double>(to)); };
  lower("maxStorageBufferBindingSize", limits.binding_bytes);
  lower("maxStorageBuffersPerShaderStage", limits.storage_bindings);
  lower("maxComputeWorkgroupStorageSize", limits.workgroup_bytes);
  lower("maxComputeInvocationsPerWorkgroup", limits.workgroup_size);
  return ceilings;
}

}  // namespace

std::vector<Capabilities> list_adapters() {
  std::vector<Capabilities> all;
  // Only an open device can tell whether its subgroup matrices compile.
  while (const std::unique_ptr<Backend> backend = open_backend(all.size(), {})) {
    all.push_back(backend->capabilities());
  }
  return all;
}

std::unique_ptr<Backend> open_backend(std::size_t index, const Restrictions& restrictions) {
  const std::vector<val> adapters = descriptions();
  if (index >= adapters.size()) return nullptr;
  const Capabilities device = restricted(web::capabilities_of(adapters[index]), restrictions);
  const val opened =
      host()("open", index, val::array(device.features()), ceilings_of(device.limits));
  auto backend = std::make_unique<web::WebBackend>(web::Host(opened), device);
  backend->try_matrices();
  return backend;
}

}  // namespace wgk
