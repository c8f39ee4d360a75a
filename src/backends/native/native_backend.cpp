#include "backends/native/native_backend.h"

#include <array>
#include <bit>
#include <utility>

#include "core/text.h"
#include "runtime/interrupt.h"
#include "shader/kernel.h"
#include "shader/template.h"

namespace wgk::native {
namespace {

/// A host that ran ahead of the device without end would queue commands without end.
constexpr Int kMostSubmitsRunning = 16;
/// A multiple of any cache line.
constexpr Int kBufferAlignment = 256;

std::string feature_trial_wgsl(const Capabilities& device) {
  return render("shader/feature_trial.wgsl",
                {{"F16", device.f16}, {"SUBGROUPS", device.subgroups}});
}

}  // namespace

NativeBackend::NativeBackend(const Adapter& adapter, Capabilities capabilities)
    : capabilities_(std::move(capabilities)),
      connection_(adapter, capabilities_),
      outbox_(nullptr, api().BufferRelease),
      timestamps_(nullptr, api().QuerySetRelease),
      timestamp_values_(nullptr, api().BufferRelease),
      encoder_(nullptr, api().CommandEncoderRelease),
      pass_(nullptr, api().ComputePassEncoderRelease) {
  if (api().is_wgpu_native()) return;
  if (!compiles(feature_trial_wgsl(capabilities_))) {
    warn("this Dawn numbers WebGPU's features another way, so none is used; a newer one is faster");
    capabilities_ = restricted(capabilities_, {.without = capabilities_.features()});
  }
  if (capabilities_.matrix && !compiles(matrix_trial_wgsl(capabilities_)))
    fail_matrix_trial(capabilities_);
}

bool NativeBackend::compiles(const std::string& wgsl) {
  try {
    Pipeline(connection_, "trial", wgsl, {}).compiled();
    return true;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::shader) throw;
    return false;
  }
}

NativeBackend::~NativeBackend() {
  try {
    NativeBackend::wait();
  } catch (const Error&) {
    // A failed device has nothing to finish, but the application's may yet fire our callbacks.
    if (connection_.is_adopted() && progress_->submits_running > 0)
      std::ignore = progress_.release();
  }
}

Owned<WGPUBuffer> NativeBackend::make_buffer(Int bytes, WGPUBufferUsage usage) {
  WGPUBufferDescriptor descriptor{};
  descriptor.usage = usage;
  // wgpu packs buffers end to end, so one odd size would misalign all that follow.
  const Int whole_lines = round_up(bytes, kBufferAlignment);
  descriptor.size = static_cast<std::uint64_t>(
      whole_lines <= capabilities_.limits.buffer_bytes ? whole_lines : bytes);
  Owned<WGPUBuffer> buffer(nullptr, api().BufferRelease);
  connection_.attempt(ErrorKind::internal, text("a buffer of {}", byte_size(descriptor.size)), [&] {
    buffer.reset(api().DeviceCreateBuffer(connection_.device(), &descriptor));
  });
  return buffer;
}

Handle NativeBackend::create_buffer(Int bytes, BufferUse use) {
  WGPUBufferUsage usage = use == BufferUse::uniform
                              ? WGPUBufferUsage_Uniform
                              : WGPUBufferUsage_Storage | WGPUBufferUsage_CopySrc;
  // wgpu's own small buffers come first. Vulkan may place a storage buffer 16 bytes after one,
  // where every read straddles cache lines, but it aligns a buffer that could hold uniforms
  // further.
  if (api().is_wgpu_native()) usage |= WGPUBufferUsage_Uniform;
  return std::bit_cast<Handle>(make_buffer(bytes, usage | WGPUBufferUsage_CopyDst).release());
}

BufferRange NativeBackend::adopt_buffer(WGPUBuffer buffer, std::uint64_t offset, Int bytes) {
  const auto handle = std::bit_cast<Handle>(buffer);
  expect_usage(handle, WGPUBufferUsage_Storage, "Storage");
  if (offset % 256 != 0) refuse("offset is {}; expected a multiple of 256", offset);
  const std::uint64_t size = api().BufferGetSize(buffer);
  if (offset > size || std::cmp_greater(bytes, size - offset)) {
    refuse("the buffer has {} bytes, but the tensor needs {} from offset {}", size, bytes, offset);
  }
  adopted_buffers_.insert(handle);
  api().BufferAddRef(buffer);
  return {.buffer = handle, .offset = static_cast<Int>(offset), .bytes = bytes};
}

void NativeBackend::expect_usage(Handle buffer, WGPUBufferUsage usage,
                                 std::string_view name) const {
  if (connection_.is_adopted() &&
      (api().BufferGetUsage(object_of<WGPUBuffer>(buffer)) & usage) == 0) {
    refuse("the application's buffer lacks the usage {}, which this needs", name);
  }
}

void NativeBackend::destroy_buffer(Handle buffer) noexcept {
  if (const auto adopted = adopted_buffers_.find(buffer); adopted != adopted_buffers_.end()) {
    adopted_buffers_.erase(adopted);
  } else {
    api().BufferDestroy(object_of<WGPUBuffer>(buffer));
  }
  api().BufferRelease(object_of<WGPUBuffer>(buffer));
}

Handle NativeBackend::create_pipeline(const std::string& label, const std::string& wgsl,
                                      std::span<const BufferUse> bindings) {
  return std::bit_cast<Handle>(&pipelines_.emplace_back(connection_, label, wgsl, bindings));
}

Handle NativeBackend::create_bind_group(Handle pipeline, std::span<const BufferRange> ranges) {
  std::vector<WGPUBindGroupEntry> entries;
  entries.reserve(ranges.size());
  for (const BufferRange& range : ranges) {
    entries.push_back({.binding = static_cast<std::uint32_t>(entries.size()),
                       .buffer = object_of<WGPUBuffer>(range.buffer),
                       .offset = static_cast<std::uint64_t>(range.offset),
                       .size = static_cast<std::uint64_t>(range.bytes)});
  }
  const WGPUBindGroupDescriptor descriptor{.layout = object_of<Pipeline*>(pipeline)->layout(),
                                           .entryCount = entries.size(),
                                           .entries = entries.data()};
  Owned<WGPUBindGroup> group(nullptr, api().BindGroupRelease);
  connection_.watch(
      [&] { group.reset(api().DeviceCreateBindGroup(connection_.device(), &descriptor)); });
  return std::bit_cast<Handle>(group.release());
}

void NativeBackend::release_bind_group(Handle group) noexcept {
  api().BindGroupRelease(object_of<WGPUBindGroup>(group));
}

WGPUCommandEncoder NativeBackend::encoder() {
  connection_.check();
  if (!encoder_) encoder_.reset(api().DeviceCreateCommandEncoder(connection_.device(), nullptr));
  return encoder_.get();
}

void NativeBackend::begin_pass(const WGPUPassTimestampWrites* timestamps) {
  end_pass();
  const WGPUComputePassDescriptor descriptor{.timestampWrites = timestamps};
  pass_.reset(api().CommandEncoderBeginComputePass(encoder(), &descriptor));
}

void NativeBackend::end_pass() {
  if (pass_) api().ComputePassEncoderEnd(pass_.get());
  pass_.reset();
}

void NativeBackend::dispatch(Handle pipeline, Handle bind_group, std::uint32_t x, std::uint32_t y) {
  connection_.check();
  WGPUComputePipeline compiled = object_of<Pipeline*>(pipeline)->compiled();
  if (!pass_) begin_pass(nullptr);
  api().ComputePassEncoderSetPipeline(pass_.get(), compiled);
  api().ComputePassEncoderSetBindGroup(pass_.get(), 0, object_of<WGPUBindGroup>(bind_group), 0,
                                       nullptr);
  api().ComputePassEncoderDispatchWorkgroups(pass_.get(), x, y, 1);
}

void NativeBackend::submit() {
  connection_.check();
  if (!encoder_ && unsubmitted_bytes_ == 0) return;
  WGPUCommandEncoder recorded = encoder();
  Owned<WGPUCommandBuffer> commands(nullptr, api().CommandBufferRelease);
  connection_.watch([&] {
    end_pass();
    commands.reset(api().CommandEncoderFinish(recorded, nullptr));
  });
  encoder_.reset();
  unsubmitted_bytes_ = 0;
  WGPUCommandBuffer raw = commands.get();
  connection_.watch([&] { api().QueueSubmit(connection_.queue(), 1, &raw); });

  ++progress_->submits_running;
  api().QueueOnSubmittedWorkDone(
      connection_.queue(),
      {.mode = WGPUCallbackMode_AllowProcessEvents,
       .callback = [](WGPUQueueWorkDoneStatus, WGPUStringView, void* progress,
                      void*) { --static_cast<Progress*>(progress)->submits_running; },
       .userdata1 = progress_.get()});
  connection_.wait_until([&] { return progress_->submits_running <= kMostSubmitsRunning; }, false);
}

void NativeBackend::await_submits() {
  if (!connection_.wait_until([&] { return progress_->submits_running == 0; }, true)) {
    throw Interrupted();
  }
}

// On lavapipe, a submit of wgpu-native's blocks until the one before has run, and hears no
// interrupt.
void NativeBackend::await_turn() {
  if (capabilities_.kind == AdapterKind::software && api().DevicePoll != nullptr) await_submits();
}

void NativeBackend::wait() {
  await_turn();
  submit();
  await_submits();
}

void NativeBackend::start_timer() {
  if (!timestamps_) {
    timestamp_values_ = make_buffer(16, WGPUBufferUsage_QueryResolve | WGPUBufferUsage_CopySrc);
    const WGPUQuerySetDescriptor descriptor{.type = WGPUQueryType_Timestamp, .count = 2};
    timestamps_.reset(api().DeviceCreateQuerySet(connection_.device(), &descriptor));
  }
  const WGPUPassTimestampWrites writes{
      .querySet = timestamps_.get(), .beginningOfPassWriteIndex = 0, .endOfPassWriteIndex = 1};
  begin_pass(&writes);
}

double NativeBackend::stop_timer() {
  end_pass();
  api().CommandEncoderResolveQuerySet(encoder(), timestamps_.get(), 0, 2, timestamp_values_.get(),
                                      0);
  std::array<std::int64_t, 2> ticks{};
  read(std::bit_cast<Handle>(timestamp_values_.get()), 0, std::as_writable_bytes(std::span(ticks)));
  // WebGPU says nanoseconds; wgpu-native gives the device's own ticks.
  const double nanoseconds = api().QueueGetTimestampPeriod != nullptr
                                 ? api().QueueGetTimestampPeriod(connection_.queue())
                                 : 1;
  return static_cast<double>(ticks[1] - ticks[0]) * nanoseconds / 1000;
}

}  // namespace wgk::native

namespace wgk {

std::vector<Capabilities> list_adapters() {
  std::vector<Capabilities> all;
  for (const native::Adapter& adapter : native::find_adapters()) {
    // Only an open device can tell whether Dawn's features compile.
    all.push_back(adapter.api.is_wgpu_native()
                      ? adapter.capabilities
                      : native::NativeBackend(adapter, adapter.capabilities).capabilities());
  }
  return all;
}

std::unique_ptr<Backend> open_backend(std::size_t index, const Restrictions& restrictions) {
  const std::vector<native::Adapter> adapters = native::find_adapters(index == 0);
  if (index >= adapters.size()) return nullptr;
  return std::make_unique<native::NativeBackend>(
      adapters[index], restricted(adapters[index].capabilities, restrictions));
}

}  // namespace wgk
