#pragma once

#include <array>
#include <functional>
#include <memory>
#include <string>
#include <unordered_map>

#include "runtime/backend.h"
#include "runtime/work.h"

namespace wgk {

/// Puts a Backend's commands in program order, batches dispatches, and reuses bind groups.
class Recorder {
 public:
  explicit Recorder(std::unique_ptr<Backend> backend)
      : backend_(std::move(backend)), most_work_(work_per_submit(backend_->capabilities())) {}
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  Recorder(Recorder&&) = delete;
  Recorder& operator=(Recorder&&) = delete;
  ~Recorder() { release_bind_groups(); }

  [[nodiscard]] Backend& backend() const { return *backend_; }

  /// From a cache. It holds until the next call of any member but `dispatch`.
  Handle bind_group(Handle pipeline, std::span<const BufferRange> ranges);
  /// Starts another submit where `work` would be too much for this one: see work.h.
  void dispatch(Handle pipeline, Handle bind_group, const std::array<std::uint32_t, 2>& grid,
                double work);
  /// After the dispatches so far. The last word is filled up with zeros.
  void write(Handle buffer, Int offset, std::span<const std::byte> bytes);
  void destroy_buffer(Handle buffer) noexcept;
  void submit();
  /// Submits, and returns when the device has finished.
  void wait();
  /// Submits the dispatches so far with the copies, and waits unless there are none.
  void read(std::span<const Readback> reads);

  /// Microseconds that the dispatches of `work` take: by timestamps, else by the wall clock.
  double time(const std::function<void()>& work);

 private:
  /// Enough to make a submit's cost small.
  static constexpr int kLongestBatch = 128;
  /// An idle device should start early, so batches begin with this many dispatches and grow by it.
  static constexpr int kShortestBatch = 16;

  void end_batch();
  void release_bind_groups() noexcept;

  std::unique_ptr<Backend> backend_;
  std::unordered_map<std::string, Handle> bind_groups_;
  std::string key_;
  int pending_ = 0;
  int batch_ = kLongestBatch;
  double most_work_;
  double pending_work_ = 0;
  bool timing_ = false;
  /// Of the timed passes that have ended.
  double timed_microseconds_ = 0;
};

}  // namespace wgk
