#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "wgk/tensor.h"
#include "wgk/types.h"

namespace wgk {

class Engine;

struct MemoryUse {
  std::uint64_t live_bytes = 0;    ///< Held by tensors.
  std::uint64_t pooled_bytes = 0;  ///< Kept for reuse, until Device::trim.
  std::uint64_t peak_bytes = 0;    ///< The most that both together have been.
};

/// Where tensors live and calls run. Copies share one device, from any number of threads.
class Device {
 public:
  /// `which` is "auto" (the best adapter; with none, the CPU and a warning), "gpu" (the best
  /// adapter, or an error), "cpu", or an index from `wgk devices`.
  explicit Device(std::string_view which = "auto");

  [[nodiscard]] std::string name() const;
  [[nodiscard]] bool is_gpu() const;

  template <std::ranges::contiguous_range Values>
  [[nodiscard]] Tensor upload(const Values& values, const Shape& shape) const {
    return upload_bytes(std::as_bytes(std::span(values)),
                        dtype_of<std::ranges::range_value_t<Values>>(), shape);
  }

  [[nodiscard]] Tensor upload_bytes(std::span<const std::byte> bytes, DType dtype,
                                    const Shape& shape) const;

  /// Like wgk::call, and also for a call with no input to tell the device, such as Constant.
  [[nodiscard]] std::vector<Tensor> call(std::string_view op, const std::vector<Tensor>& inputs,
                                         const Attributes& attributes = {}) const;

  /// Starts the enqueued calls now. They also start on a read, and when many are waiting.
  void submit() const;
  /// Returns when every enqueued call has finished.
  void wait() const;

  [[nodiscard]] MemoryUse memory() const;
  /// Gives pooled memory back to the driver.
  void trim() const;

 private:
  friend struct DeviceAccess;
  explicit Device(std::shared_ptr<Engine> engine) : engine_(std::move(engine)) {}

  std::shared_ptr<Engine> engine_;
};

}  // namespace wgk
