#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "wgk/types.h"

namespace wgk {

struct TensorData;

/// Values on a Device. Copies share them, and the last copy frees them.
/// A Tensor stays usable after the Device object that made it is gone.
class Tensor {
 public:
  /// Holds nothing: every use but assignment throws.
  Tensor() = default;

  [[nodiscard]] DType dtype() const;
  [[nodiscard]] const Shape& shape() const;
  /// The number of elements.
  [[nodiscard]] std::int64_t size() const;

  /// Waits for the calls enqueued so far, and returns the elements. T must match dtype().
  template <class T>
  [[nodiscard]] std::vector<T> read() const {
    static_assert(!std::is_same_v<T, bool>, "std::vector<bool> packs bits: use read_bytes");
    expect(dtype_of<T>());
    std::vector<T> values(static_cast<std::size_t>(size()));
    read_bytes(std::as_writable_bytes(std::span(values)));
    return values;
  }

  /// Like read, into memory of exactly the tensor's size.
  void read_bytes(std::span<std::byte> out) const;

 private:
  friend struct TensorAccess;
  explicit Tensor(std::shared_ptr<TensorData> data) : data_(std::move(data)) {}
  void expect(DType asked) const;

  std::shared_ptr<TensorData> data_;
};

}  // namespace wgk
