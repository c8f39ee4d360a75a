#include "backends/native/pipeline.h"

#include <array>
#include <chrono>
#include <thread>
#include <utility>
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

struct Pipeline::Source {
  std::string label;
  Owned<WGPUShaderModule> module;
  Owned<WGPUPipelineLayout> layout;

  [[nodiscard]] WGPUComputePipelineDescriptor descriptor() const {
    return {.label = view_of(label),
            .layout = layout.get(),
            .compute = {.module = module.get(), .entryPoint = view_of("main")}};
  }
};

Pipeline::Pipeline(Connection& connection, const std::string& label, const std::string& wgsl,
                   std::span<const BufferUse> bindings)
    : connection_(&connection),
      layout_(nullptr, connection.api().BindGroupLayoutRelease),
      outcome_(new Outcome{.what = "shader " + label,
                           .pipeline = {nullptr, connection.api().ComputePipelineRelease}}) {
  const Library& api = connection.api();
  WGPUDevice device = connection.device();
  Source source{label, {nullptr, api.ShaderModuleRelease}, {nullptr, api.PipelineLayoutRelease}};
  connection.attempt(ErrorKind::shader, outcome_->what,
                     [&] { source.module.reset(make_module(api, device, wgsl)); });

  std::vector<WGPUBindGroupLayoutEntry> entries;
  for (const BufferUse use : bindings) entries.push_back(layout_entry(entries.size(), use));
  connection.attempt(ErrorKind::shader, outcome_->what, [&] {
    const WGPUBindGroupLayoutDescriptor group{.entryCount = entries.size(),
                                              .entries = entries.data()};
    WGPUBindGroupLayout group_layout = api.DeviceCreateBindGroupLayout(device, &group);
    layout_.reset(group_layout);
    const WGPUPipelineLayoutDescriptor groups{.bindGroupLayoutCount = 1,
                                              .bindGroupLayouts = &group_layout};
    source.layout.reset(api.DeviceCreatePipelineLayout(device, &groups));
  });

  if (api.is_wgpu_native()) {
    compile(connection, source, *outcome_);
    await();
  } else if (ThreadGroup* threads = connection.threads()) {
    threads->start([&connection, own = std::move(source), outcome = outcome_] {
      compile(connection, own, *outcome);
    });
  } else {
    compile_in_library(source);
  }
}

void Pipeline::compile(Connection& connection, const Source& source, Outcome& outcome) {
  const WGPUComputePipelineDescriptor descriptor = source.descriptor();
  try {
    connection.attempt(ErrorKind::shader, outcome.what, [&] {
      outcome.pipeline.reset(
          connection.api().DeviceCreateComputePipeline(connection.device(), &descriptor));
    });
  } catch (const Error& error) {
    outcome.refusal = error;
  }
  outcome.done = true;
}

// Dawn has only two threads for this, however many cores there are.
void Pipeline::compile_in_library(const Source& source) {
  using Share = std::shared_ptr<Outcome>;
  const auto finish = [](WGPUCreatePipelineAsyncStatus, WGPUComputePipeline pipeline,
                         WGPUStringView message, void* to, void*) {
    const std::unique_ptr<Share> share(static_cast<Share*>(to));
    Outcome& outcome = **share;
    outcome.pipeline.reset(pipeline);
    if (pipeline == nullptr) {
      outcome.refusal.emplace(ErrorKind::shader,
                              text("cannot create {}: {}", outcome.what, to_string(message)));
    }
    outcome.done = true;
  };
  const WGPUComputePipelineDescriptor descriptor = source.descriptor();
  connection_->api().DeviceCreateComputePipelineAsync(
      connection_->device(), &descriptor,
      {.mode = WGPUCallbackMode_AllowProcessEvents,
       .callback = finish,
       .userdata1 = std::make_unique<Share>(outcome_).release()});
}

void Pipeline::await() {
  for (connection_->check(); !outcome_->done; connection_->check()) {
    connection_->process_events();
    if (!outcome_->done) std::this_thread::sleep_for(std::chrono::microseconds(250));
  }
  if (const std::optional<Error>& refusal = outcome_->refusal) throw Error(*refusal);
}

}  // namespace wgk::native
