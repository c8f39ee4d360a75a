#include "cases/random_values.h"

#include <array>
#include <cmath>
#include <limits>
#include <numbers>

#include "core/dtype.h"
#include "core/parallel.h"

namespace wgk {
namespace {

Array random_bit_patterns(const TensorType& type, std::uint64_t seed, std::uint64_t forced_on) {
  const std::uint64_t mask = type.dtype == DType::boolean ? 1 : ~std::uint64_t{0};
  Array array(type);
  parallel_for(array.size(), 10, [&](Int begin, Int end) {
    for (Int i = begin; i < end; ++i) {
      const std::uint64_t bits = random_bits(seed, static_cast<std::uint64_t>(i));
      array.set_integer(i, static_cast<Int>((bits & mask) | forced_on));
    }
  });
  return array;
}

/// Near 1 or -1, so that the product of `factors` of them neither overflows nor vanishes, and
/// each one still shows in it.
Array random_factors(const TensorType& type, Int factors, std::uint64_t seed) {
  if (!is_float(type.dtype)) return random_bit_patterns(type, seed, 1);
  const double spread = 0.9 / std::sqrt(static_cast<double>(std::max<Int>(factors, 1)));
  return filled(type, [&](Int i) {
    const double signed_draw = 2 * uniform(seed, i) - 1;
    return std::copysign(1 + spread * (2 * std::fabs(signed_draw) - 1), signed_draw);
  });
}

Array random_varied(const TensorType& type, std::uint64_t seed) {
  const auto choice = [&](Int i) { return random_bits(~seed, static_cast<std::uint64_t>(i)); };
  if (is_float(type.dtype)) {
    const std::uint64_t exponents = type.dtype == DType::float16 ? 14 : 125;
    return filled(type, [&](Int i) {
      const double draw = 2 * uniform(seed, i) - 1;
      const int exponent = int(choice(i) / 8 % (2 * exponents + 1)) - int(exponents);
      const std::array options{draw,
                               4 * draw,
                               12 * draw,
                               100 * draw,
                               std::round(3 * draw),
                               std::round(16 * draw) / 2,
                               std::ldexp(draw, exponent / 4),
                               std::ldexp(draw + std::copysign(1, draw), exponent)};
      return options.at(choice(i) % 8);
    });
  }
  Array array = random_bit_patterns(type, seed, 0);
  const std::uint64_t bits = bits_of(type.dtype);
  for (Int i = 0; i < array.size() && type.dtype != DType::boolean; ++i) {
    const Int any = array.integer(i);
    const auto beside_power =
        static_cast<Int>((std::uint64_t{1} << (bits - 1)) - (choice(i) >> 63U));
    const std::array options{any,
                             any % 4,
                             any % 4,
                             any % 70,
                             any % 70,
                             any >> (choice(i) / 8 % bits),
                             any >> (bits / 2),
                             beside_power};
    array.set_integer(i, options.at(choice(i) % 8));
  }
  return array;
}

}  // namespace

Array filled(const TensorType& type, const std::function<double(Int)>& value_at) {
  Array array(type);
  parallel_for(array.size(), 20, [&](Int begin, Int end) {
    for (Int i = begin; i < end; ++i) array.set_real(i, value_at(i));
  });
  return array;
}

double uniform(std::uint64_t seed, Int index) {
  return static_cast<double>(random_bits(seed, static_cast<std::uint64_t>(index)) >> 11U) * 0x1p-53;
}

// The sum of four uniform draws, which needs no library function.
double normal(std::uint64_t seed, Int index) {
  const std::uint64_t bits = random_bits(seed, static_cast<std::uint64_t>(index));
  std::uint64_t sum = 2;
  for (unsigned shift = 0; shift < 64; shift += 16) sum += bits >> shift & 0xFFFFU;
  return (static_cast<double>(sum) * 0x1p-16 - 2) * std::numbers::sqrt3;
}

Array random_values(const TensorType& type, const Distribution& distribution, std::uint64_t seed) {
  if (distribution.element) {
    return filled(type, [&](Int i) { return distribution.element(i, uniform(seed, i)); });
  }
  const auto whole_numbers = [&](Int low, Int end) {
    return filled(type, [&](Int i) {
      return static_cast<double>(low) +
             std::floor(uniform(seed, i) * static_cast<double>(end - low));
    });
  };
  switch (distribution.kind) {
    case Distribution::Kind::bits:
      return random_bit_patterns(type, seed, 0);
    case Distribution::Kind::factors:
      return random_factors(type, distribution.size, seed);
    case Distribution::Kind::indices:
      return whole_numbers(-distribution.size, distribution.size);
    case Distribution::Kind::positions:
      return whole_numbers(0, distribution.size);
    case Distribution::Kind::varied:
      return random_varied(type, seed);
    case Distribution::Kind::positive:
      return filled(type, [&](Int i) { return 1 + uniform(seed, i); });
    case Distribution::Kind::numbers:
      break;
  }
  if (is_float(type.dtype)) {
    const auto largest = static_cast<double>(std::max<Int>(distribution.size, 1));
    return filled(type, [&](Int i) { return (2 * uniform(seed, i) - 1) * largest; });
  }
  if (type.dtype == DType::boolean) return whole_numbers(0, 2);
  return whole_numbers(is_signed_integer(type.dtype) ? -100 : 0, 100);
}

void scatter_specials(Array& array, std::uint64_t seed) {
  using Real = std::numeric_limits<double>;
  constexpr std::array kSpecials{Real::quiet_NaN(), Real::infinity(), -Real::infinity(), 0.0};
  if (!is_float(array.dtype()) || array.size() == 0) return;
  for (std::uint64_t iteration = 0; iteration <= random_bits(~seed, 3) % 3; ++iteration) {
    const std::uint64_t bits = random_bits(~seed, iteration);
    // Either end is where a kernel's stray read would find one.
    const auto anywhere = static_cast<Int>((bits >> 8U) % static_cast<std::uint64_t>(array.size()));
    const std::array places{Int{0}, array.size() - 1, anywhere, anywhere};
    array.set_real(places.at(bits % 4), kSpecials.at(bits / 4 % 4));
  }
}

}  // namespace wgk
