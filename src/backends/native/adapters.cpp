#include "backends/native/adapters.h"

#include <algorithm>
#include <span>
#include <thread>

#include "backends/native/dawn.h"
#include "backends/native/quiet.h"
#include "core/text.h"

namespace wgk::native {
namespace {

template <class Object>
struct Request {
  bool done = false;
  Object object = nullptr;
  std::string message;

  template <class Status>
  static void finish(Status /*status*/, Object object, WGPUStringView message, void* self, void*) {
    *static_cast<Request*>(self) = {.done = true, .object = object, .message = to_string(message)};
  }

  void wait(const Library& api, WGPUInstance instance) const {
    while (!done) {
      api.InstanceProcessEvents(instance);
      std::this_thread::yield();
    }
  }
};

// NOLINTBEGIN(clang-analyzer-optin.core.EnumCastOutOfRange)
WGPUFeatureName subgroups_feature(const Library& api) {
  return api.is_wgpu_native() ? static_cast<WGPUFeatureName>(WGPUNativeFeature_Subgroup)
                              : WGPUFeatureName_Subgroups;
}

std::shared_ptr<WGPUInstanceImpl> create_instance(const Library& api) {
  WGPUInstanceExtras extras{};
  extras.chain.sType = static_cast<WGPUSType>(WGPUSType_InstanceExtras);
  // OpenGL falls short of WebGPU's limits, and probing for it is slow and noisy.
  extras.backends = WGPUInstanceBackend_Primary;
  dawn::Toggles toggles;
  WGPUInstanceDescriptor descriptor{};
  descriptor.nextInChain = api.is_wgpu_native() ? &extras.chain : &toggles.chain;
  WGPUInstance instance = api.CreateInstance(&descriptor);
  if (instance == nullptr) fail(ErrorKind::no_device, "the WebGPU library made no instance");
  return {instance, api.InstanceRelease};
}
// NOLINTEND(clang-analyzer-optin.core.EnumCastOutOfRange)

std::vector<WGPUAdapter> enumerate(const Library& api, WGPUInstance instance) {
  std::vector<WGPUAdapter> adapters;
  if (api.is_wgpu_native()) {
    adapters.resize(api.InstanceEnumerateAdapters(instance, nullptr, nullptr));
    if (!adapters.empty()) api.InstanceEnumerateAdapters(instance, nullptr, adapters.data());
    return adapters;
  }
  const WithoutDawnWarnings quiet;
  // The standard API cannot list adapters, only ask for one by preference.
  for (const auto power : {WGPUPowerPreference_HighPerformance, WGPUPowerPreference_LowPower}) {
    dawn::Toggles toggles;
    WGPURequestAdapterOptions options{};
    options.nextInChain = &toggles.chain;
    options.featureLevel = WGPUFeatureLevel_Core;
    options.powerPreference = power;
    Request<WGPUAdapter> request;
    api.InstanceRequestAdapter(instance, &options,
                               {.mode = WGPUCallbackMode_AllowProcessEvents,
                                .callback = Request<WGPUAdapter>::finish,
                                .userdata1 = &request});
    request.wait(api, instance);
    if (request.object != nullptr) adapters.push_back(request.object);
  }
  return adapters;
}

std::vector<MatrixShape> matrix_shapes(const dawn::MatrixConfigs& configs, std::uint32_t component,
                                       std::uint32_t result) {
  // Word 6 is a subgroup size in the newer layout, and a small type code in the older.
  const std::size_t words = configs.count > 1 && std::span(configs.words, 7)[6] >= 8 ? 7 : 5;
  const std::span all(configs.words, configs.count * words);
  std::vector<MatrixShape> shapes;
  for (std::size_t i = 0; i < configs.count; ++i) {
    const std::span entry = all.subspan(i * words, words);
    if (entry[0] == component && entry[1] == result) {
      shapes.push_back({.m = entry[2], .n = entry[3], .k = entry[4]});
    }
  }
  return shapes;
}

AdapterKind kind_of(WGPUAdapterType type) {
  if (type == WGPUAdapterType_DiscreteGPU) return AdapterKind::discrete;
  if (type == WGPUAdapterType_IntegratedGPU) return AdapterKind::integrated;
  return type == WGPUAdapterType_CPU ? AdapterKind::software : AdapterKind::unknown;
}

Limits limits_of(const Library& api, WGPUAdapter adapter, WGPUDevice opened) {
  WGPULimits limits{};
  opened != nullptr ? api.DeviceGetLimits(opened, &limits) : api.AdapterGetLimits(adapter, &limits);
  // Some report the largest integer to mean no limit.
  const auto bytes = [](std::uint64_t n) { return Int(std::min(n, std::uint64_t{1} << 40U)); };
  return {.binding_bytes = bytes(limits.maxStorageBufferBindingSize),
          .buffer_bytes = bytes(limits.maxBufferSize),
          .storage_bindings =
              std::min(limits.maxStorageBuffersPerShaderStage, limits.maxBindingsPerBindGroup - 1),
          .workgroup_bytes = limits.maxComputeWorkgroupStorageSize,
          .workgroup_size =
              std::min(limits.maxComputeInvocationsPerWorkgroup, limits.maxComputeWorkgroupSizeX),
          .groups_per_dimension = limits.maxComputeWorkgroupsPerDimension};
}

/// On Metal, wgpu-native reports 1024 threads, but silently drops the dispatch of a pipeline whose
/// registers allow fewer. It also waits for ever on commands that the watchdog has ended.
void guard_against_metal(Adapter& adapter) {
  Int& threads = adapter.capabilities.limits.workgroup_size;
  threads = std::min(threads, Limits{}.workgroup_size);
  adapter.longest_wait = std::chrono::minutes(1);
}

/// Fills in the rest of `found`. False for Dawn's null backend, which takes every command and
/// computes nothing.
bool describe(Adapter& found) {
  const Library& api = found.api;
  WGPUAdapter adapter = found.handle.get();
  WGPUDevice opened = found.adopted;
  const auto has = [&](WGPUFeatureName name) {
    return (opened != nullptr ? api.DeviceHasFeature(opened, name)
                              : api.AdapterHasFeature(adapter, name)) != 0;
  };
  const bool matrices = !api.is_wgpu_native() && has(dawn::kSubgroupMatrixFeature);
  dawn::MatrixConfigs configs;
  WGPUAdapterInfo info{};
  if (matrices) info.nextInChain = &configs.chain;
  api.AdapterGetInfo(adapter, &info);

  found.capabilities = {
      .name = to_string(info.device),
      .driver = to_string(info.description),
      .implementation = api.is_wgpu_native() ? "wgpu-native" : "Dawn",
      .kind = kind_of(info.adapterType),
      .limits = limits_of(api, adapter, opened),
      .f16 = has(WGPUFeatureName_ShaderF16),
      .timestamps = has(WGPUFeatureName_TimestampQuery),
      .subgroups = has(subgroups_feature(api)),
      .subgroups_need_enable = !api.is_wgpu_native(),
      .subgroup_size = info.subgroupMinSize == info.subgroupMaxSize ? info.subgroupMinSize : 0,
      .packed_dot = true,
      .no_matrix_reason = api.is_wgpu_native() ? "wgpu-native has none"
                                               : "this adapter offers no subgroup matrices"};
  if (matrices) {
    choose_matrix_shape(found.capabilities,
                        matrix_shapes(configs, dawn::kComponentF16, dawn::kComponentF32));
    choose_int8_matrix_shape(found.capabilities,
                             matrix_shapes(configs, dawn::kComponentI8, dawn::kComponentI32));
  }
  if (api.is_wgpu_native() && info.backendType == WGPUBackendType_Metal) guard_against_metal(found);
  const bool computes = info.backendType != WGPUBackendType_Null;
  api.AdapterInfoFreeMembers(info);
  if (matrices && api.AdapterPropertiesSubgroupMatrixConfigsFreeMembers != nullptr) {
    api.AdapterPropertiesSubgroupMatrixConfigsFreeMembers(configs);
  }
  return computes;
}

void insert_by_kind(std::vector<Adapter>& adapters, Adapter adapter) {
  const auto kind = [](const Adapter& each) { return each.capabilities.kind; };
  const auto place = std::ranges::upper_bound(adapters, kind(adapter), {}, kind);
  adapters.insert(place, std::move(adapter));
}

/// So that `wgk devices` says why an adapter is not on Dawn.
std::vector<Adapter> with_reason(std::vector<Adapter> adapters, std::string_view why) {
  for (Adapter& adapter : adapters) {
    if (!adapter.api.is_wgpu_native()) continue;
    adapter.capabilities.no_matrix_reason += text(", and stands in for Dawn: {}", why);
  }
  return adapters;
}

}  // namespace

std::vector<Adapter> adapters_of(const Library& api) {
  const std::shared_ptr<WGPUInstanceImpl> instance = create_instance(api);
  std::vector<Adapter> adapters;
  for (WGPUAdapter raw : enumerate(api, instance.get())) {
    Adapter adapter{.api = api, .instance = instance, .handle = {raw, api.AdapterRelease}};
    if (!describe(adapter)) continue;
    const bool asked_twice = !api.is_wgpu_native() && !adapters.empty() &&
                             adapters[0].capabilities.name == adapter.capabilities.name;
    if (!asked_twice) insert_by_kind(adapters, std::move(adapter));
  }
  return adapters;
}

std::vector<Adapter> find_adapters(bool best_only) {
  if (const std::optional<Library> chosen = chosen_library()) {
    return with_reason(adapters_of(*chosen), "WGK_WEBGPU_LIBRARY asks for it");
  }
  std::vector<Adapter> adapters;
  std::string why_not_dawn = "Dawn does not offer this adapter";
  try {
    adapters = adapters_of(bundled_dawn());
  } catch (const Error& error) {
    why_not_dawn = error.what();
  }
  if (best_only && !adapters.empty() && adapters[0].capabilities.kind == AdapterKind::discrete) {
    return adapters;
  }
  std::vector<Adapter> others;
  try {
    others = with_reason(adapters_of(bundled_wgpu_native()), why_not_dawn);
  } catch (const Error& error) {
    if (adapters.empty()) fail(error.kind(), "{}; and {}", why_not_dawn, error.what());
  }
  for (const Adapter& adapter : adapters) {
    const auto same =
        std::ranges::find(others, adapter.capabilities.name,
                          [](const Adapter& other) { return other.capabilities.name; });
    if (same != others.end()) others.erase(same);
  }
  for (Adapter& other : others) insert_by_kind(adapters, std::move(other));
  return adapters;
}

Adapter adapter_of(const Library& api, WGPUInstance instance, WGPUAdapter adapter,
                   WGPUDevice device) {
  api.InstanceAddRef(instance);
  api.AdapterAddRef(adapter);
  Adapter adopted{.api = api,
                  .instance = {instance, api.InstanceRelease},
                  .handle = {adapter, api.AdapterRelease},
                  .adopted = device};
  if (!describe(adopted)) {
    fail(ErrorKind::no_device, "the device is on a null backend, which computes nothing");
  }
  return adopted;
}

Owned<WGPUDevice> request_device(const Adapter& adapter, const Capabilities& wanted,
                                 WGPUDeviceDescriptor descriptor) {
  const Library& api = adapter.api;
  std::vector<WGPUFeatureName> features;
  if (wanted.f16) features.push_back(WGPUFeatureName_ShaderF16);
  if (wanted.timestamps) features.push_back(WGPUFeatureName_TimestampQuery);
  if (wanted.subgroups) features.push_back(subgroups_feature(api));
  if (wanted.matrix) features.push_back(dawn::kSubgroupMatrixFeature);
  if (api.takes_threads) features.push_back(dawn::kImplicitSynchronizationFeature);

  WGPULimits limits{};
  api.AdapterGetLimits(adapter.handle.get(), &limits);
  const auto lower = []<class T>(T& limit, Int to) { limit = std::min(limit, static_cast<T>(to)); };
  lower(limits.maxStorageBufferBindingSize, wanted.limits.binding_bytes);
  // wgk's own uniform and staging buffers need room, however low a test sets this.
  lower(limits.maxBufferSize, std::max(wanted.limits.buffer_bytes, Limits{}.buffer_bytes));
  lower(limits.maxStorageBuffersPerShaderStage, wanted.limits.storage_bindings);
  lower(limits.maxComputeWorkgroupStorageSize, wanted.limits.workgroup_bytes);
  lower(limits.maxComputeInvocationsPerWorkgroup, wanted.limits.workgroup_size);
  lower(limits.maxComputeWorkgroupsPerDimension, wanted.limits.groups_per_dimension);
  limits.maxImmediateSize = 0;

  dawn::Toggles toggles;
  if (!api.is_wgpu_native()) descriptor.nextInChain = &toggles.chain;
  descriptor.requiredFeatureCount = features.size();
  descriptor.requiredFeatures = features.data();
  descriptor.requiredLimits = &limits;
  Request<WGPUDevice> request;
  api.AdapterRequestDevice(adapter.handle.get(), &descriptor,
                           {.mode = WGPUCallbackMode_AllowProcessEvents,
                            .callback = Request<WGPUDevice>::finish,
                            .userdata1 = &request});
  request.wait(api, adapter.instance.get());
  if (request.object == nullptr) {
    fail(ErrorKind::no_device, "cannot open {}: {}", wanted.name, request.message);
  }
  return {request.object, api.DeviceRelease};
}

}  // namespace wgk::native
