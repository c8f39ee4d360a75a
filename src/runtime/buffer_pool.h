#pragma once

#include <list>
#include <map>

#include "runtime/recorder.h"
#include "wgk/device.h"

namespace wgk {

/// A reusable buffer is rounded up to its size class.
enum class Sizing : std::uint8_t { reusable, exact };

/// Storage buffers, reused by size class. Dispatches run in order, so a buffer can go back while
/// dispatches that use it are still waiting.
class BufferPool {
 public:
  explicit BufferPool(Recorder& recorder) : recorder_(&recorder) {}
  BufferPool(const BufferPool&) = delete;
  BufferPool& operator=(const BufferPool&) = delete;
  BufferPool(BufferPool&&) = delete;
  BufferPool& operator=(BufferPool&&) = delete;
  ~BufferPool() { trim_to(0); }

  /// A whole buffer of at least `bytes`, holding anything. It is one of `preferred`, if that is
  /// idle and of the right size.
  BufferRange acquire(Int bytes, Sizing sizing, std::span<const Handle> preferred = {});
  void release(const BufferRange& buffer);

  /// Frees the longest idle first.
  void trim_to(Int pooled_bytes) noexcept;
  [[nodiscard]] MemoryUse memory() const;

 private:
  Handle create(Int bytes);
  BufferRange take(std::multimap<Int, std::list<BufferRange>::iterator>::iterator entry) noexcept;

  Recorder* recorder_;
  /// Oldest first.
  std::list<BufferRange> idle_;
  std::multimap<Int, std::list<BufferRange>::iterator> by_size_;
  Int live_bytes_ = 0;
  Int pooled_bytes_ = 0;
  Int peak_live_bytes_ = 0;
  Int peak_bytes_ = 0;
};

}  // namespace wgk
