#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/shape.h"

namespace wgk {

/// A tensor on the host.
class Array {
 public:
  Array() : Array(TensorType{}) {}
  /// All zeros.
  explicit Array(TensorType type);

  [[nodiscard]] const TensorType& type() const { return type_; }
  [[nodiscard]] DType dtype() const { return type_.dtype; }
  [[nodiscard]] const Shape& shape() const { return type_.shape; }
  [[nodiscard]] Int size() const { return std::ssize(bytes_) / element_size_; }

  [[nodiscard]] std::span<std::byte> bytes() { return bytes_; }
  [[nodiscard]] std::span<const std::byte> bytes() const { return bytes_; }

  /// An element of any dtype. 64-bit integers may round.
  [[nodiscard]] double real(Int index) const;
  /// An element's bits, sign-extended for a signed integer dtype.
  [[nodiscard]] Int integer(Int index) const;

  /// Rounds to a float dtype. For an integer dtype, truncates and wraps.
  void set_real(Int index, double value);
  /// Stores the low bits.
  void set_integer(Int index, Int value);

 private:
  TensorType type_;
  Int element_size_;
  std::vector<std::byte> bytes_;
};

/// Refuses one whose bytes do not fill its shape.
Array to_array(const TensorAttribute& attribute);
TensorAttribute to_attribute(const Array& array);

using Arrays = std::span<const Array* const>;

std::vector<const Array*> pointers_to(const std::vector<Array>& arrays);

}  // namespace wgk
