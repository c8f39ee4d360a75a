#include "runtime/buffer_pool.h"

#include <algorithm>

#include "wgk/error.h"

namespace wgk {
namespace {

/// The pool keeps as much as tensors have ever held at once, and at least this.
constexpr Int kAlwaysKept = 256 * kMiB;

/// Of the idle buffers of one size, in search of a preferred one.
constexpr int kMostTried = 256;

/// Eight classes for each doubling, so that at most an eighth is wasted.
Int size_class(Int bytes) { return round_up(bytes, std::max<Int>(floor_pow2(bytes) / 8, 256)); }

}  // namespace

BufferRange BufferPool::acquire(Int bytes, Sizing sizing, std::span<const Handle> preferred) {
  const Int largest = recorder_->backend().capabilities().limits.buffer_bytes / 4 * 4;
  const Int size = sizing == Sizing::exact ? bytes : std::min(size_class(bytes), largest);
  // The one released last, so that a repeated call meets the same buffers and bind groups.
  const auto [first, end] = by_size_.equal_range(size);
  auto chosen = first != end ? std::prev(end) : end;
  auto each = end;
  for (int tried = 0; !preferred.empty() && each != first && tried < kMostTried; ++tried) {
    if (std::ranges::count(preferred, (--each)->second->buffer) == 0) continue;
    chosen = each;
    break;
  }
  const BufferRange buffer =
      first != end ? take(chosen) : BufferRange{.buffer = create(size), .bytes = size};
  live_bytes_ += size;
  peak_live_bytes_ = std::max(peak_live_bytes_, live_bytes_);
  peak_bytes_ = std::max(peak_bytes_, live_bytes_ + pooled_bytes_);
  return buffer;
}

void BufferPool::release(const BufferRange& buffer) {
  by_size_.emplace(buffer.bytes, idle_.insert(idle_.end(), buffer));
  live_bytes_ -= buffer.bytes;
  pooled_bytes_ += buffer.bytes;
}

void BufferPool::trim_to(Int pooled_bytes) noexcept {
  while (pooled_bytes_ > pooled_bytes) {
    recorder_->destroy_buffer(take(by_size_.lower_bound(idle_.front().bytes)).buffer);
  }
}

MemoryUse BufferPool::memory() const {
  return {.live_bytes = static_cast<std::uint64_t>(live_bytes_),
          .pooled_bytes = static_cast<std::uint64_t>(pooled_bytes_),
          .peak_bytes = static_cast<std::uint64_t>(peak_bytes_)};
}

Handle BufferPool::create(Int bytes) {
  trim_to(std::max(kAlwaysKept, peak_live_bytes_));
  try {
    return recorder_->backend().create_buffer(bytes, BufferUse::write);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::out_of_memory || pooled_bytes_ == 0) throw;
  }
  trim_to(0);
  // Memory comes back only when the device is done with it.
  recorder_->backend().wait();
  return recorder_->backend().create_buffer(bytes, BufferUse::write);
}

BufferRange BufferPool::take(
    std::multimap<Int, std::list<BufferRange>::iterator>::iterator entry) noexcept {
  const BufferRange buffer = *entry->second;
  idle_.erase(entry->second);
  by_size_.erase(entry);
  pooled_bytes_ -= buffer.bytes;
  return buffer;
}

}  // namespace wgk
