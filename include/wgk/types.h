#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

namespace wgk {

enum class DType : std::uint8_t {
  float16,
  float32,
  float64,
  bfloat16,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  boolean,
  /// These four take a byte for each element, as in NumPy's ml_dtypes. Only its low bits are read.
  int4,
  uint4,
  int2,
  uint2,
};

/// The name that NumPy and case files use: "float32", "bool".
std::string_view name_of(DType dtype);

/// Bytes in one element.
std::size_t size_of(DType dtype);

/// Sizes, outermost first. Tensors are dense and row-major.
using Shape = std::vector<std::int64_t>;

/// A tensor as the value of an attribute, such as Constant's `value`.
struct TensorAttribute {
  DType dtype = DType::float32;
  Shape shape;
  std::vector<std::byte> bytes;

  bool operator==(const TensorAttribute&) const = default;
};

using Attribute = std::variant<std::int64_t, double, std::vector<std::int64_t>, std::string,
                               std::vector<double>, TensorAttribute>;

/// An operator's attributes, by their ONNX names.
using Attributes = std::map<std::string, Attribute, std::less<>>;

/// An IEEE binary16 value on the host.
struct Half {
  std::uint16_t bits = 0;

  Half() = default;
  /// Rounds to nearest, ties to even.
  explicit Half(double value);
  explicit operator float() const;
};

template <class T>
constexpr DType dtype_of() {
  if constexpr (std::is_same_v<T, Half>) {
    return DType::float16;
  } else if constexpr (std::is_same_v<T, float>) {
    return DType::float32;
  } else if constexpr (std::is_same_v<T, double>) {
    return DType::float64;
  } else if constexpr (std::is_same_v<T, bool>) {
    return DType::boolean;
  } else {
    static_assert(std::is_integral_v<T>, "no DType matches this C++ type");
    constexpr bool sign = std::is_signed_v<T>;
    if (sizeof(T) == 1) return sign ? DType::int8 : DType::uint8;
    if (sizeof(T) == 2) return sign ? DType::int16 : DType::uint16;
    if (sizeof(T) == 4) return sign ? DType::int32 : DType::uint32;
    return sign ? DType::int64 : DType::uint64;
  }
}

}  // namespace wgk
