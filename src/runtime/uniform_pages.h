#pragma once

#include <span>
#include <vector>

#include "runtime/recorder.h"

namespace wgk {

/// Slots for uniforms, which keep their places when they are rewritten.
class UniformPages {
 public:
  /// A page has room for about twice `slots`.
  UniformPages(Recorder& recorder, std::size_t slots);
  UniformPages(const UniformPages&) = delete;
  UniformPages& operator=(const UniformPages&) = delete;
  UniformPages(UniformPages&&) = delete;
  UniformPages& operator=(UniformPages&&) = delete;
  ~UniformPages() { clear(); }

  /// A slot of at least `bytes`.
  BufferRange take(Int bytes);
  /// It reaches the device with the next flush.
  void set(const BufferRange& slot, std::span<const std::byte> bytes);
  /// One write for each changed page, after the dispatches so far.
  void flush();
  void clear() noexcept;

 private:
  struct Page {
    Handle buffer = 0;
    /// As long as its slots so far.
    std::vector<std::byte> contents;
    bool changed = false;
  };

  Recorder* recorder_;
  Int page_bytes_;
  std::vector<Page> pages_;
};

}  // namespace wgk
