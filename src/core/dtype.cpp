#include "core/dtype.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

#include "core/text.h"

namespace wgk {
namespace {

struct Traits {
  std::string_view name;
  std::size_t bits;
  /// In ONNX's TensorProto.DataType.
  std::int64_t number;
};

// In the order of DType.
constexpr std::array<Traits, 17> kTraits{{{"float16", 16, 10},
                                          {"float32", 32, 1},
                                          {"float64", 64, 11},
                                          {"bfloat16", 16, 16},
                                          {"int8", 8, 3},
                                          {"int16", 16, 5},
                                          {"int32", 32, 6},
                                          {"int64", 64, 7},
                                          {"uint8", 8, 2},
                                          {"uint16", 16, 4},
                                          {"uint32", 32, 12},
                                          {"uint64", 64, 13},
                                          {"bool", 8, 9},
                                          {"int4", 4, 22},
                                          {"uint4", 4, 21},
                                          {"int2", 2, 26},
                                          {"uint2", 2, 25}}};

std::vector<DType> dtypes_up_to(DType last) {
  std::vector<DType> dtypes(static_cast<std::size_t>(last) + 1);
  for (std::size_t i = 0; i < dtypes.size(); ++i) dtypes[i] = static_cast<DType>(i);
  return dtypes;
}

const Traits& traits(DType dtype) {
  const auto index = static_cast<std::size_t>(dtype);
  if (index >= kTraits.size()) refuse("{} is not a value of wgk::DType", index);
  return kTraits.at(index);
}

}  // namespace

std::string_view name_of(DType dtype) { return traits(dtype).name; }
std::size_t size_of(DType dtype) { return (traits(dtype).bits + 7) / 8; }
std::size_t bits_of(DType dtype) { return traits(dtype).bits; }

const std::vector<DType>& all_dtypes() {
  static const std::vector<DType> all = dtypes_up_to(DType::boolean);
  return all;
}

const std::vector<DType>& dtypes_of_any_width() {
  static const std::vector<DType> all = dtypes_up_to(DType::uint2);
  return all;
}

DType parse_dtype(std::string_view name) {
  for (const DType dtype : dtypes_of_any_width()) {
    if (name_of(dtype) == name) return dtype;
  }
  refuse("unknown dtype \"{}\"; expected one of {}", name, join(dtypes_of_any_width()));
}

DType dtype_from_onnx(std::int64_t number) {
  for (const DType dtype : dtypes_of_any_width()) {
    if (traits(dtype).number == number) return dtype;
  }
  fail(ErrorKind::unsupported, "ONNX data type {} is not supported; expected one of {}", number,
       join(dtypes_of_any_width()));
}

bool is_float(DType dtype) { return dtype <= DType::bfloat16; }

bool is_signed_integer(DType dtype) {
  using enum DType;
  return (dtype >= int8 && dtype <= int64) || dtype == int4 || dtype == int2;
}

std::int64_t lowest(DType dtype) { return is_signed_integer(dtype) ? -highest(dtype) - 1 : 0; }

std::int64_t highest(DType dtype) {
  return (std::int64_t{1} << (bits_of(dtype) - (is_signed_integer(dtype) ? 1 : 0))) - 1;
}

DType bits_dtype(std::size_t bytes) {
  return static_cast<DType>(static_cast<int>(DType::uint8) + std::countr_zero(bytes));
}

Half::Half(double value) {
  constexpr double kFirstOverflow = 65520;
  constexpr int kLowestExponent = -14;
  const double magnitude = std::fabs(value);
  unsigned code = 0x7E00;
  if (magnitude >= kFirstOverflow) {
    code = 0x7C00;
  } else if (!std::isnan(value)) {
    const int exponent = magnitude < 0x1p-14 ? kLowestExponent : std::ilogb(magnitude);
    // The leading bit of the significand, and any carry out of it, land in the exponent field.
    code = (static_cast<unsigned>(exponent - kLowestExponent) << 10U) +
           static_cast<unsigned>(std::rint(std::scalbn(magnitude, 10 - exponent)));
  }
  bits = static_cast<std::uint16_t>(code | (std::signbit(value) ? 0x8000U : 0U));
}

Half::operator float() const {
  const unsigned code = bits & 0x7FFFU;
  float magnitude = std::numeric_limits<float>::quiet_NaN();
  if (code < 0x400U) {
    magnitude = static_cast<float>(code) * 0x1p-24F;
  } else if (code < 0x7C00U) {
    magnitude = std::bit_cast<float>((code << 13U) + ((127U - 15U) << 23U));
  } else if (code == 0x7C00U) {
    magnitude = std::numeric_limits<float>::infinity();
  }
  return code == bits ? magnitude : -magnitude;
}

}  // namespace wgk
