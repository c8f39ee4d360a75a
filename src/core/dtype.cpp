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
  std::size_t size;
};

// In the order of DType.
constexpr std::array<Traits, 13> kTraits{{{"float16", 2},
                                          {"float32", 4},
                                          {"float64", 8},
                                          {"bfloat16", 2},
                                          {"int8", 1},
                                          {"int16", 2},
                                          {"int32", 4},
                                          {"int64", 8},
                                          {"uint8", 1},
                                          {"uint16", 2},
                                          {"uint32", 4},
                                          {"uint64", 8},
                                          {"bool", 1}}};

const Traits& traits(DType dtype) {
  const auto index = static_cast<std::size_t>(dtype);
  if (index >= kTraits.size()) refuse("{} is not a value of wgk::DType", index);
  return kTraits.at(index);
}

}  // namespace

std::string_view name_of(DType dtype) { return traits(dtype).name; }
std::size_t size_of(DType dtype) { return traits(dtype).size; }

const std::vector<DType>& all_dtypes() {
  static const std::vector<DType> all = [] {
    std::vector<DType> dtypes(kTraits.size());
    for (std::size_t i = 0; i < dtypes.size(); ++i) dtypes[i] = static_cast<DType>(i);
    return dtypes;
  }();
  return all;
}

DType parse_dtype(std::string_view name) {
  for (const DType dtype : all_dtypes()) {
    if (name_of(dtype) == name) return dtype;
  }
  refuse("unknown dtype \"{}\"; expected one of {}", name, join(all_dtypes()));
}

DType dtype_from_onnx(std::int64_t number) {
  // In the order of DType.
  constexpr std::array<std::int64_t, 13> kNumbers{10, 1, 11, 16, 3, 5, 6, 7, 2, 4, 12, 13, 9};
  const auto found = std::ranges::find(kNumbers, number) - kNumbers.begin();
  if (found == std::ssize(kNumbers)) {
    fail(ErrorKind::unsupported, "ONNX data type {} is not supported; expected one of {}", number,
         join(all_dtypes()));
  }
  return static_cast<DType>(found);
}

bool is_float(DType dtype) { return dtype <= DType::bfloat16; }
bool is_signed_integer(DType dtype) { return dtype >= DType::int8 && dtype <= DType::int64; }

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
