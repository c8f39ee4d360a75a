// Field numbers are those of onnx.proto.

#include "onnx/tensors.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "core/dtype.h"
#include "onnx/skimmer.h"

namespace wgk::onnx {
namespace {

Int byte_count(std::string_view key, std::string_view digits) {
  Int value = -1;
  const char* last = std::to_address(digits.end());
  if (std::from_chars(std::to_address(digits.begin()), last, value).ptr != last || value < 0) {
    refuse("its external {} is \"{}\"; expected a number of bytes", key, digits);
  }
  return value;
}

void check_length(Int bytes, const TensorType& type) {
  if (bytes == type.bytes()) return;
  refuse("it holds {} bytes, but {} {} takes {}", bytes, type.dtype, type.shape, type.bytes());
}

Extent external_extent(Message tensor, const TensorType& type) {
  Extent extent{.file = ""};
  Field::each(tensor, [&](unsigned tag, Field& field) {
    if (tag != 13) return;
    const Message entry = field.bytes();
    const std::string_view key = bytes_at(entry, 1);
    const std::string_view value = bytes_at(entry, 2);
    if (key == "location") extent.file = value;
    if (key == "offset") extent.offset = byte_count(key, value);
    // Some writers give 0 for a length that they leave open.
    if (key == "length" && byte_count(key, value) != 0 && byte_count(key, value) != type.bytes()) {
      refuse("its external length is {}, but {} {} takes {} bytes", value, type.dtype, type.shape,
             type.bytes());
    }
  });
  return extent;
}

/// float16 and bfloat16 are stored as the integers of their bits.
Array listed_tensor(const TensorType& type, const std::vector<double>& reals,
                    const std::vector<Int>& integers) {
  const bool real = type.dtype == DType::float32 || type.dtype == DType::float64;
  const std::size_t given = real ? reals.size() : integers.size();
  if (std::cmp_not_equal(given, type.size())) {
    refuse("it holds {} values, but {} {} needs {}", given, type.dtype, type.shape, type.size());
  }
  Array array(type);
  for (std::size_t i = 0; i < given; ++i) {
    if (real) array.set_real(static_cast<Int>(i), reals[i]);
    if (!real) array.set_integer(static_cast<Int>(i), integers[i]);
  }
  return array;
}

Array inline_tensor(Message tensor, const TensorType& type) {
  std::optional<std::string_view> raw;
  std::vector<double> reals;
  std::vector<Int> integers;
  Field::each(tensor, [&](unsigned tag, Field& field) {
    if (tag == 4) field.add_floats(reals);
    if (tag == 5 || tag == 7 || tag == 11) field.add_integers(integers);
    if (tag == 9) raw = field.bytes();
    if (tag == 10) field.add_doubles(reals);
  });
  if (!raw) return listed_tensor(type, reals, integers);
  check_length(std::ssize(*raw), type);
  Array array(type);
  std::ranges::copy(std::as_bytes(std::span(*raw)), array.bytes().begin());
  return array;
}

constexpr Int kUint4 = 21;
constexpr Int kInt4 = 22;

/// ONNX packs elements of 4 and 2 bits, the first in a byte's low bits.
TensorType packed_type(const TensorType& type) {
  if (!is_sub_byte(type.dtype)) return type;
  return {.dtype = is_signed_integer(type.dtype) ? DType::int8 : DType::uint8,
          .shape = {ceil_div(type.size(), static_cast<Int>(8 / bits_of(type.dtype)))}};
}

Array unpacked(Array bytes, const TensorType& type) {
  if (!is_sub_byte(type.dtype)) return bytes;
  const auto bits = static_cast<Int>(bits_of(type.dtype));
  Array array(type);
  for (Int i = 0; i < array.size(); ++i) {
    const auto byte = static_cast<std::uint8_t>(bytes.integer(i * bits / 8));
    array.set_integer(i, byte >> static_cast<unsigned>(i * bits % 8));
  }
  return array;
}

Shape checked_shape(Message sizes, unsigned sizes_tag) {
  Shape shape;
  Field::each(sizes, [&](unsigned tag, Field& field) {
    if (tag == sizes_tag) field.add_integers(shape);
  });
  if (std::ssize(shape) > kMaxRank) refuse("it has over {} axes", kMaxRank);
  check_shape(shape);
  return shape;
}

TensorType checked_type(Message tensor, Message sizes, unsigned sizes_tag) {
  return {dtype_from_onnx(integer_at(tensor, 2).value_or(0)), checked_shape(sizes, sizes_tag)};
}

/// Each value has a place in the flat tensor, or one on each axis.
Array densified(const TensorType& type, const Array& values, const Array& indices) {
  const bool flat = indices.shape() == Shape{values.size()};
  if (!flat && indices.shape() != Shape{values.size(), type.rank()}) {
    refuse("it has {} values, but indices of shape {}", values.size(), indices.shape());
  }
  const Shape sizes = flat ? Shape{type.size()} : type.shape;
  Array dense(type);
  Int next = 0;
  for (Int i = 0; i < values.size(); ++i) {
    Int place = 0;
    for (const Int size : sizes) {
      const Int index = indices.integer(next++);
      if (index < 0 || index >= size) refuse("index {} is outside its shape {}", index, type.shape);
      place = place * size + index;
    }
    dense.set_integer(place, values.integer(i));
  }
  return dense;
}

}  // namespace

std::optional<Shape> StoredTensor::four_bit_shape() const {
  const Int dtype = sparse ? 0 : integer_at(message, 2).value_or(0);
  if (dtype != kUint4 && dtype != kInt4) return std::nullopt;
  return checked_shape(message, 1);
}

TensorType StoredTensor::type() const {
  if (as_bytes) return packed_type(checked_type(message, message, 1));
  return sparse ? checked_type(bytes_at(message, 1), message, 3)
                : checked_type(message, message, 1);
}

std::optional<Extent> StoredTensor::extent() const {
  if (sparse) return std::nullopt;
  if (integer_at(message, 14) == 1) return external_extent(message, packed_type(type()));
  const std::optional<Int> offset = integer_at(message, kPayloadOffsetTag);
  if (!offset) return std::nullopt;
  check_length(integer_at(message, kPayloadBytesTag).value_or(0), packed_type(type()));
  return Extent{.offset = *offset};
}

Array StoredTensor::read(const DataSource& source) const {
  if (sparse) {
    return densified(type(), StoredTensor{bytes_at(message, 1)}.read(source),
                     StoredTensor{bytes_at(message, 2)}.read(source));
  }
  const std::optional<Extent> apart = extent();
  const TensorType stored = packed_type(type());
  if (!apart) return unpacked(inline_tensor(message, stored), type());
  return unpacked(within(apart->description(), [&] { return source.read(*apart, stored); }),
                  type());
}

Value StoredTensor::upload(const DataSource& source, Engine& engine) const {
  const std::optional<Extent> apart = extent();
  if (!apart || !source.upload || is_sub_byte(type().dtype)) return engine.keep(read(source));
  return within(apart->description(), [&] { return source.upload(*apart, type()); });
}

}  // namespace wgk::onnx
