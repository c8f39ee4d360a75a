#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <deque>
#include <memory>
#include <set>
#include <vector>

#include "backends/native/connection.h"
#include "backends/native/pipeline.h"
#include "runtime/backend.h"

namespace wgk::native {

template <class Object>
Object object_of(Handle handle) {
  return std::bit_cast<Object>(handle);
}

class NativeBackend final : public Backend {
 public:
  NativeBackend(const Adapter& adapter, Capabilities capabilities);
  NativeBackend(const NativeBackend&) = delete;
  NativeBackend& operator=(const NativeBackend&) = delete;
  NativeBackend(NativeBackend&&) = delete;
  NativeBackend& operator=(NativeBackend&&) = delete;
  ~NativeBackend() override;

  [[nodiscard]] const Capabilities& capabilities() const override { return capabilities_; }
  Handle create_buffer(Int bytes, BufferUse use) override;
  void destroy_buffer(Handle buffer) noexcept override;
  Handle create_pipeline(const std::string& label, const std::string& wgsl,
                         std::span<const BufferUse> bindings) override;
  Handle create_bind_group(Handle pipeline, std::span<const BufferRange> ranges) override;
  void release_bind_group(Handle group) noexcept override;
  void write(Handle buffer, Int offset, std::span<const std::byte> bytes) override;
  void dispatch(Handle pipeline, Handle bind_group, std::uint32_t x, std::uint32_t y) override;
  void submit() override;
  void start_timer() override;
  void read(Handle buffer, Int offset, std::span<std::byte> out) override;
  void read_all(std::span<const Readback> reads) override;
  void wait() override;
  double stop_timer() override;

  /// Takes a reference to the application's buffer, which destroy_buffer gives back.
  BufferRange adopt_buffer(WGPUBuffer buffer, std::uint64_t offset, Int bytes);

  [[nodiscard]] const Connection& connection() const { return connection_; }

 private:
  static constexpr Int kInboxes = 4;

  /// Staging for a part of a read.
  struct Inbox {
    Owned<WGPUBuffer> buffer;
    Int bytes = 0;
    /// From the request to map it until it is unmapped, which an interrupt leaves to the next read.
    bool busy = false;
  };

  /// What callbacks write. It outlives the device, whose end may still fire them.
  struct Progress {
    std::atomic<Int> submits_running = 0;
    std::array<std::atomic<WGPUMapAsyncStatus>, kInboxes> map_statuses{};
    std::atomic<bool> outbox_mapped = false;
  };

  [[nodiscard]] const Library& api() const { return connection_.api(); }
  bool compiles(const std::string& wgsl);
  Owned<WGPUBuffer> make_buffer(Int bytes, WGPUBufferUsage usage);
  /// Only an adopted buffer can lack one.
  void expect_usage(Handle buffer, WGPUBufferUsage usage, std::string_view name) const;
  /// False where that would mean a wait. Then a later write may find it ready.
  bool write_through_outbox(Handle buffer, Int offset, std::span<const std::byte> bytes);
  void map_outbox();
  WGPUCommandEncoder encoder();
  void begin_pass(const WGPUPassTimestampWrites* timestamps);
  void end_pass();
  void await_submits();
  void await_turn();
  /// Starts the copies into the inbox with that number, and its mapping.
  void stage(std::span<const Readback> reads, std::size_t number);
  void await_mapping(std::size_t inbox);
  void unmap(std::size_t inbox);

  Capabilities capabilities_;
  std::unique_ptr<Progress> progress_ = std::make_unique<Progress>();
  Connection connection_;
  std::deque<Pipeline> pipelines_;
  std::multiset<Handle> adopted_buffers_;
  std::vector<Inbox> inboxes_;
  /// Staging for large writes. It is mapped again as soon as the device has read it.
  Owned<WGPUBuffer> outbox_;
  Int outbox_bytes_ = 0;
  Owned<WGPUQuerySet> timestamps_;
  Owned<WGPUBuffer> timestamp_values_;
  Owned<WGPUCommandEncoder> encoder_;
  Owned<WGPUComputePassEncoder> pass_;
  Int unsubmitted_bytes_ = 0;
};

}  // namespace wgk::native
