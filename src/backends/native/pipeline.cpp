#include "backends/native/pipeline.h"

#include <array>
#include <chrono>
#include <thread>
#include <vector>

#include "core/text.h"

namespace wgk::native {
namespace {

WGPUBindGroupLayoutEntry layout_entry(std::size_t binding, BufferUse use) {
  constexpr std::array kTypes{WGPUBufferBindingType_Uniform, WGPUBufferBindingType_ReadOnlyStorage,
                              WGPUBufferBindingType_Storage};
  WGPUBindGroupLayoutEntry entry{};
  entry.binding = static_cast<std::uint32_t>(binding);
  entry.visibility = WGPUShaderStage_Compute;
  entry.buffer.type = kTypes.at(static_cast<std::size_t>(use));
  return entry;
}

WGPUShaderModule make_module(const Library& api, WGPUDevice device, const std::string& wgsl) {
  WGPUShaderSourceWGSL source{.chain = {nullptr, WGPUSType_ShaderSourceWGSL},
                              .code = view_of(wgsl)};
  const WGPUShaderModuleDescriptor descriptor{.nextInChain = &source.chain};
  if (api.DeviceCreateShaderModuleTrusted == nullptr) {
    return api.DeviceCreateShaderModule(device, &descriptor);
  }
  // Bounds checks stay. What goes is the counter that wgpu adds to every loop in case it is
  // endless.
  return api.DeviceCreateShaderModuleTrusted(device, &descriptor,
                                             WGPUShaderRuntimeChecks_BoundsChecks);
}

}  // namespace

Pipeline::Pipeline(Connection& connection, const std::string& label, const std::string& wgsl,
                   std::span<const BufferUse> bindings)
    : connection_(&connection),
      what_("shader " + label),
      layout_(nullptr, connection.api().BindGroupLayoutRelease),
      outcome_(new Outcome{.pipeline = {nullptr, connection.api().ComputePipelineRelease}}) {
  const Library& api = connection.api();
  WGPUDevice device = connection.device();
  Owned<WGPUShaderModule> module(nullptr, api.ShaderModuleRelease);
  connection.attempt(ErrorKind::shader, what_,
                     [&] { module.reset(make_module(api, device, wgsl)); });

  std::vector<WGPUBindGroupLayoutEntry> entries;
  for (const BufferUse use : bindings) entries.push_back(layout_entry(entries.size(), use));
  connection.attempt(ErrorKind::shader, what_, [&] {
    const WGPUBindGroupLayoutDescriptor group{.entryCount = entries.size(),
                                              .entries = entries.data()};
    WGPUBindGroupLayout group_layout = api.DeviceCreateBindGroupLayout(device, &group);
    layout_.reset(group_layout);
    const WGPUPipelineLayoutDescriptor groups{.bindGroupLayoutCount = 1,
                                              .bindGroupLayouts = &group_layout};
    const Owned<WGPUPipelineLayout> layout(api.DeviceCreatePipelineLayout(device, &groups),
                                           api.PipelineLayoutRelease);
    start({.label = view_of(label),
           .layout = layout.get(),
           .compute = {.module = module.get(), .entryPoint = view_of("main")}});
  });
}

void Pipeline::start(const WGPUComputePipelineDescriptor& descriptor) {
  const Library& api = connection_->api();
  if (api.is_wgpu_native()) {
    outcome_->pipeline.reset(api.DeviceCreateComputePipeline(connection_->device(), &descriptor));
    outcome_->done = true;
    return;
  }
  using Share = std::shared_ptr<Outcome>;
  const auto finish = [](WGPUCreatePipelineAsyncStatus, WGPUComputePipeline pipeline,
                         WGPUStringView message, void* to, void*) {
    const std::unique_ptr<Share> share(static_cast<Share*>(to));
    Outcome& outcome = **share;
    outcome.pipeline.reset(pipeline);
    outcome.refusal = to_string(message);
    outcome.done = true;
  };
  api.DeviceCreateComputePipelineAsync(connection_->device(), &descriptor,
                                       {.mode = WGPUCallbackMode_AllowProcessEvents,
                                        .callback = finish,
                                        .userdata1 = std::make_unique<Share>(outcome_).release()});
}

void Pipeline::await() {
  for (connection_->process_events(); !outcome_->done; connection_->process_events()) {
    connection_->check();
    std::this_thread::sleep_for(std::chrono::microseconds(250));
  }
  connection_->check();
  if (!outcome_->pipeline)
    fail(ErrorKind::shader, "cannot create {}: {}", what_, outcome_->refusal);
}

}  // namespace wgk::native
