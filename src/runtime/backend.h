#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/capabilities.h"

namespace wgk {

/// A backend's name for one of its objects. Never 0.
using Handle = std::uintptr_t;

/// WebGPU's largest, for the offset of any binding.
constexpr Int kBindingAlignment = 256;

struct BufferRange {
  Handle buffer = 0;
  Int offset = 0;
  Int bytes = 0;
};

struct Readback {
  Handle buffer = 0;
  Int offset = 0;
  std::span<std::byte> out;
};

enum class BufferUse : std::uint8_t { uniform, read, write };

/// One WebGPU device: all of wgk that differs between a native library and JavaScript.
/// Callers hold a lock, pass only valid commands, and keep offsets at multiples of 4.
class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  Backend(Backend&&) = delete;
  Backend& operator=(Backend&&) = delete;
  /// Frees the pipelines. The caller has freed the rest.
  virtual ~Backend() = default;

  [[nodiscard]] virtual const Capabilities& capabilities() const = 0;

  /// `read` and `write` both give a storage buffer that can be copied from and to.
  virtual Handle create_buffer(Int bytes, BufferUse use) = 0;
  /// Only once every dispatch that uses it is submitted.
  virtual void destroy_buffer(Handle buffer) noexcept = 0;

  /// The entry point is `main`, and `bindings` are those of group 0, in order. It may go on
  /// compiling, and then its first dispatch waits for it, and throws if it failed.
  virtual Handle create_pipeline(const std::string& label, const std::string& wgsl,
                                 std::span<const BufferUse> bindings) = 0;
  virtual Handle create_bind_group(Handle pipeline, std::span<const BufferRange> ranges) = 0;
  virtual void release_bind_group(Handle group) noexcept = 0;

  /// Takes effect before the dispatches not yet submitted. `bytes` is a multiple of 4 long.
  virtual void write(Handle buffer, Int offset, std::span<const std::byte> bytes) = 0;
  virtual void dispatch(Handle pipeline, Handle bind_group, std::uint32_t x, std::uint32_t y) = 0;
  virtual void submit() = 0;
  /// The dispatches from here to stop_timer form one timed pass. Needs timestamps.
  virtual void start_timer() = 0;

  // Only these wait for the device. Each submits first.

  /// `out` may have any length.
  virtual void read(Handle buffer, Int offset, std::span<std::byte> out) = 0;
  /// A backend that can does them in one wait.
  virtual void read_all(std::span<const Readback> reads) {
    for (const Readback& each : reads) read(each.buffer, each.offset, each.out);
  }
  /// Submits first.
  virtual void wait() = 0;
  /// Microseconds on the device.
  virtual double stop_timer() = 0;
};

// Each platform, under src/backends, defines these two.

/// Best first. Throws ErrorKind::no_device where WebGPU itself is missing or unusable.
std::vector<Capabilities> list_adapters();

/// Null where list_adapters has no such index.
std::unique_ptr<Backend> open_backend(std::size_t index, const Restrictions& restrictions);

}  // namespace wgk
