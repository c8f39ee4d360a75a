#include "backends/native/adapters.h"

#include <algorithm>
#include <span>
#include <thread>

#include "backends/native/dawn.h"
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

std::vector<MatrixShape> matrix_shapes(const dawn::MatrixConfigs& configs) {
  // Word 6 is a subgroup size in the newer layout, and a small type code in the older.
  const std::size_t words = configs.count > 1 && std::span(configs.words, 7)[6] >= 8 ? 7 : 5;
  const std::span all(configs.words, configs.count * words);
  std::vector<MatrixShape> shapes;
  for (std::size_t i = 0; i < configs.count; ++i) {
    const std::span entry = all.subspan(i * words, words);
    if (entry[0] == dawn::kComponentF16 && entry[1] == dawn::kComponentF32) {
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

/// Nothing for Dawn's null backend, which takes every command and computes nothing.
std::optional<Capabilities> describe(const Library& api, WGPUAdapter adapter,
                                     WGPUDevice opened = nullptr) {
  const auto has = [&](WGPUFeatureName name) {
    return (opened != nullptr ? api.DeviceHasFeature(opened, name)
                              : api.AdapterHasFeature(adapter, name)) != 0;
  };
  const bool matrices = !api.is_wgpu_native() && has(dawn::kSubgroupMatrixFeature);
  dawn::MatrixConfigs configs;
  WGPUAdapterInfo info{};
  if (matrices) info.nextInChain = &configs.chain;
  api.AdapterGetInfo(adapter, &info);

  Capabilities device{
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
      .no_matrix_reason = api.is_wgpu_native()
                              ? "wgpu-native has none; run wgk in Node or Chrome, or set "
                                "WGK_WEBGPU_LIBRARY to Dawn's shared library"
                              : "this adapter offers no subgroup matrices"};
  if (matrices) choose_matrix_shape(device, matrix_shapes(configs));
  const bool computes = info.backendType != WGPUBackendType_Null;
  api.AdapterInfoFreeMembers(info);
  return computes ? std::optional(device) : std::nullopt;
}

}  // namespace

std::vector<Adapter> find_adapters() {
  const Library api = load_library();
  const std::shared_ptr<WGPUInstanceImpl> instance = create_instance(api);
  std::vector<Adapter> adapters;
  for (WGPUAdapter raw : enumerate(api, instance.get())) {
    const std::shared_ptr<WGPUAdapterImpl> handle(raw, api.AdapterRelease);
    const std::optional<Capabilities> device = describe(api, raw);
    if (!device) continue;
    const bool asked_twice =
        !api.is_wgpu_native() && !adapters.empty() && adapters[0].capabilities.name == device->name;
    if (asked_twice) continue;
    const auto place = std::ranges::upper_bound(
        adapters, device->kind, {}, [](const Adapter& other) { return other.capabilities.kind; });
    adapters.insert(place,
                    {.api = api, .instance = instance, .handle = handle, .capabilities = *device});
  }
  return adapters;
}

Adapter adapter_of(const Library& api, WGPUInstance instance, WGPUAdapter adapter,
                   WGPUDevice device) {
  const std::optional<Capabilities> capabilities = describe(api, adapter, device);
  if (!capabilities)
    fail(ErrorKind::no_device, "the device is on a null backend, which computes nothing");
  api.InstanceAddRef(instance);
  api.AdapterAddRef(adapter);
  return {.api = api,
          .instance = {instance, api.InstanceRelease},
          .handle = {adapter, api.AdapterRelease},
          .capabilities = *capabilities,
          .adopted = device};
}

Owned<WGPUDevice> request_device(const Adapter& adapter, const Capabilities& wanted,
                                 WGPUDeviceDescriptor descriptor) {
  const Library& api = adapter.api;
  std::vector<WGPUFeatureName> features;
  if (wanted.f16) features.push_back(WGPUFeatureName_ShaderF16);
  if (wanted.timestamps) features.push_back(WGPUFeatureName_TimestampQuery);
  if (wanted.subgroups) features.push_back(subgroups_feature(api));
  if (wanted.matrix) features.push_back(dawn::kSubgroupMatrixFeature);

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
