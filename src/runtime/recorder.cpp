#include "runtime/recorder.h"

#include <algorithm>
#include <chrono>

#include "runtime/key.h"
#include "wgk/error.h"

namespace wgk {
namespace {

constexpr std::size_t kMostBindGroups = 8192;

}  // namespace

Handle Recorder::bind_group(Handle pipeline, std::span<const BufferRange> ranges) {
  key_.clear();
  append_key(key_, pipeline);
  for (const BufferRange& range : ranges) append_key(key_, range.buffer, range.offset, range.bytes);
  auto found = bind_groups_.find(key_);
  if (found == bind_groups_.end()) {
    if (bind_groups_.size() == kMostBindGroups) release_bind_groups();
    found = bind_groups_.emplace(key_, backend_->create_bind_group(pipeline, ranges)).first;
  }
  return found->second;
}

void Recorder::dispatch(Handle pipeline, Handle bind_group,
                        const std::array<std::uint32_t, 2>& grid, double work) {
  if (pending_ > 0 && pending_work_ + work > most_work_) end_batch();
  pending_work_ += work;
  backend_->dispatch(pipeline, bind_group, grid[0], grid[1]);
  if (++pending_ < batch_ || timing_) return;
  submit();
  batch_ = std::min(batch_ + kShortestBatch, kLongestBatch);
}

void Recorder::end_batch() {
  if (timing_) timed_microseconds_ += backend_->stop_timer();
  submit();
  if (timing_) backend_->start_timer();
}

void Recorder::write(Handle buffer, Int offset, std::span<const std::byte> bytes) {
  if (pending_ > 0) submit();
  const std::size_t whole = bytes.size() / 4 * 4;
  if (whole > 0) backend_->write(buffer, offset, bytes.first(whole));
  if (whole == bytes.size()) return;
  std::array<std::byte, 4> tail{};
  std::ranges::copy(bytes.subspan(whole), tail.begin());
  backend_->write(buffer, offset + static_cast<Int>(whole), tail);
}

void Recorder::destroy_buffer(Handle buffer) noexcept {
  try {
    submit();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the backend reports it on its next use
  }
  // A new buffer may get the same handle.
  release_bind_groups();
  backend_->destroy_buffer(buffer);
}

void Recorder::submit() {
  pending_ = 0;
  pending_work_ = 0;
  backend_->submit();
}

void Recorder::wait() {
  backend_->wait();
  submit();
  batch_ = kShortestBatch;
}

void Recorder::read(std::span<const Readback> reads) {
  if (!reads.empty()) {
    backend_->read_all(reads);
    batch_ = kShortestBatch;
  }
  submit();
}

double Recorder::time(const std::function<void()>& work) {
  const bool timestamps = backend_->capabilities().timestamps;
  if (timestamps) {
    backend_->start_timer();
  } else {
    backend_->wait();
  }
  const auto start = std::chrono::steady_clock::now();
  const auto stop = [&] {
    timing_ = false;
    pending_ = 0;
    pending_work_ = 0;
    if (timestamps) return timed_microseconds_ + backend_->stop_timer();
    backend_->wait();
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
        .count();
  };
  timing_ = timestamps;
  timed_microseconds_ = 0;
  try {
    work();
  } catch (...) {
    stop();
    throw;
  }
  return stop();
}

void Recorder::release_bind_groups() noexcept {
  for (const auto& [key, group] : bind_groups_) backend_->release_bind_group(group);
  bind_groups_.clear();
}

}  // namespace wgk
