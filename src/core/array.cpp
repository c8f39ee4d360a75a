#include "core/array.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#include "core/dtype.h"
#include "core/text.h"

namespace wgk {
namespace {

static_assert(std::endian::native == std::endian::little, "WebGPU buffers are little-endian");

template <class T>
T load(std::span<const std::byte> bytes, Int index) {
  T value;
  std::memcpy(&value, &bytes[static_cast<std::size_t>(index) * sizeof(T)], sizeof(T));
  return value;
}

template <class T>
void store(std::span<std::byte> bytes, Int index, T value) {
  std::memcpy(&bytes[static_cast<std::size_t>(index) * sizeof(T)], &value, sizeof(T));
}

std::uint16_t to_bfloat16(float value) {
  if (std::isnan(value)) return 0x7FC0;
  const auto bits = std::bit_cast<std::uint32_t>(value);
  return static_cast<std::uint16_t>((bits + 0x7FFFU + ((bits >> 16U) & 1U)) >> 16U);
}

/// Defined for every double, unlike a cast.
Int wrap_to_integer(double value) {
  if (!std::isfinite(value)) return 0;
  const auto magnitude = static_cast<std::uint64_t>(std::fmod(std::fabs(value), 0x1p64));
  return static_cast<Int>(value < 0 ? 0 - magnitude : magnitude);
}

/// The value of a sub-byte dtype that has these low bits.
Int wrapped(Int bits, DType dtype) {
  const auto from_lowest = static_cast<std::uint64_t>(bits) - std::uint64_t(lowest(dtype));
  return lowest(dtype) + static_cast<Int>(from_lowest % (1U << bits_of(dtype)));
}

}  // namespace

Array::Array(TensorType type)
    : type_(std::move(type)), element_size_(static_cast<Int>(size_of(type_.dtype))) {
  check_shape(type_.shape);
  if (std::cmp_greater(type_.bytes(), bytes_.max_size())) throw std::bad_alloc();
  bytes_.resize(static_cast<std::size_t>(type_.bytes()));
}

Array to_array(const TensorAttribute& attribute) {
  const TensorType type{.dtype = attribute.dtype, .shape = attribute.shape};
  check_shape(type.shape);
  if (std::ssize(attribute.bytes) != type.bytes()) {
    refuse("{} bytes were given, but {} {} takes {}", attribute.bytes.size(), type.dtype,
           type.shape, type.bytes());
  }
  Array array(type);
  std::ranges::copy(attribute.bytes, array.bytes().begin());
  return array;
}

TensorAttribute to_attribute(const Array& array) {
  return {.dtype = array.dtype(),
          .shape = array.shape(),
          .bytes = {array.bytes().begin(), array.bytes().end()}};
}

double Array::real(Int index) const {
  switch (dtype()) {
    case DType::float16:
      return static_cast<float>(load<Half>(bytes_, index));
    case DType::float32:
      return load<float>(bytes_, index);
    case DType::float64:
      return load<double>(bytes_, index);
    case DType::bfloat16:
      return std::bit_cast<float>(std::uint32_t{load<std::uint16_t>(bytes_, index)} << 16U);
    case DType::uint64:
      return static_cast<double>(load<std::uint64_t>(bytes_, index));
    default:
      return static_cast<double>(integer(index));
  }
}

Int Array::integer(Int index) const {
  const auto either = [&]<class Signed>(DType signed_dtype, Signed) -> Int {
    if (dtype() == signed_dtype) return load<Signed>(bytes_, index);
    return load<std::make_unsigned_t<Signed>>(bytes_, index);
  };
  if (dtype() > DType::boolean) return wrapped(load<std::uint8_t>(bytes_, index), dtype());
  if (element_size_ == 1) return either(DType::int8, std::int8_t{});
  if (element_size_ == 2) return either(DType::int16, std::int16_t{});
  if (element_size_ == 4) return either(DType::int32, std::int32_t{});
  return load<Int>(bytes_, index);
}

void Array::set_real(Int index, double value) {
  switch (dtype()) {
    case DType::float16:
      store(bytes_, index, Half(value));
      break;
    case DType::float32:
      store(bytes_, index, static_cast<float>(value));
      break;
    case DType::float64:
      store(bytes_, index, value);
      break;
    case DType::bfloat16:
      store(bytes_, index, to_bfloat16(static_cast<float>(value)));
      break;
    case DType::boolean:
      set_integer(index, value != 0 ? 1 : 0);
      break;
    default:
      set_integer(index, wrap_to_integer(value));
  }
}

void Array::set_integer(Int index, Int value) {
  if (dtype() > DType::boolean) value = wrapped(value, dtype());
  std::memcpy(&bytes_[static_cast<std::size_t>(index * element_size_)], &value,
              static_cast<std::size_t>(element_size_));
}

std::vector<const Array*> pointers_to(const std::vector<Array>& arrays) {
  std::vector<const Array*> pointers;
  pointers.reserve(arrays.size());
  for (const Array& array : arrays) pointers.push_back(&array);
  return pointers;
}

}  // namespace wgk
