#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>

#include "ops/named_inputs.h"
#include "ops/random/random.h"

namespace wgk::random {
namespace {

/// Threefry-2x32 with 20 rounds, of Salmon and others' "Parallel random numbers: as easy as 1, 2,
/// 3".
class Generator {
 public:
  Generator(const Call& call, Arrays inputs) {
    const Array* given = array_named(call, inputs, "stream");
    const auto stream = static_cast<std::uint64_t>(given != nullptr ? given->integer(0) : 0);
    keys_ = {seed_bits(call), static_cast<std::uint32_t>(stream), 0};
    keys_[2] = keys_[0] ^ keys_[1] ^ 0x1BD11BDAU;
    high_ = static_cast<std::uint32_t>(stream >> 32U);
  }

  /// Element i's own number in [0, 1).
  [[nodiscard]] double uniform(Int i) const {
    constexpr std::array kRotations{13, 15, 26, 6, 17, 29, 16, 24};
    std::uint32_t a = static_cast<std::uint32_t>(i / 2) + keys_[0];
    std::uint32_t b = high_ + keys_[1];
    for (std::uint32_t round = 1; round <= 20; ++round) {
      a += b;
      b = std::rotl(b, kRotations[(round - 1) % 8]) ^ a;
      if (round % 4 != 0) continue;
      a += keys_[round / 4 % 3];
      b += keys_[(round / 4 + 1) % 3] + round / 4;
    }
    return ((i % 2 == 0 ? a : b) >> 8U) * 0x1p-24;
  }

  /// By Box and Muller: two neighbours share a radius and an angle.
  [[nodiscard]] double normal(Int i) const {
    const double radius = std::sqrt(-2 * std::log(1 - uniform(i - i % 2)));
    const double angle = 2 * std::numbers::pi * uniform(i - i % 2 + 1);
    return radius * (i % 2 == 0 ? std::cos(angle) : std::sin(angle));
  }

 private:
  std::array<std::uint32_t, 3> keys_{};
  std::uint32_t high_ = 0;
};

}  // namespace

void noise_reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const Generator generator(call, inputs);
  const bool normal = is_normal(call);
  const double start = call.real(normal ? "mean" : "low");
  const double scale = normal ? call.real("scale") : call.real("high") - start;
  const double largest = normal ? HUGE_VAL : largest_uniform(call);
  for (Int i = 0; i < outputs[0].size(); ++i) {
    const double drawn = normal ? generator.normal(i) : generator.uniform(i);
    outputs[0].set_real(i, std::min(start + scale * drawn, largest));
  }
}

void bernoulli_reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const Generator generator(call, inputs);
  for (Int i = 0; i < outputs[0].size(); ++i) {
    outputs[0].set_real(i, generator.uniform(i) < inputs[0]->real(i) ? 1 : 0);
  }
}

void multinomial_reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const Generator generator(call, inputs);
  const Int classes = inputs[0]->shape()[1];
  const Int samples = call.integer("sample_size");
  for (Int row = 0; row < inputs[0]->shape()[0]; ++row) {
    std::vector<double> totals;
    for (Int i = 0; i < classes; ++i) totals.push_back(inputs[0]->real(row * classes + i));
    const double largest = std::ranges::max(totals);
    double total = 0;
    for (double& each : totals) each = total += std::exp(each - largest);
    for (Int i = row * samples; i < (row + 1) * samples; ++i) {
      const auto found = std::ranges::upper_bound(totals, generator.uniform(i) * total);
      outputs[0].set_integer(i, std::min<Int>(found - totals.begin(), classes - 1));
    }
  }
}

void dropout_reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const Generator generator(call, inputs);
  const double share = dropped_share(call);
  for (Int i = 0; i < outputs[0].size(); ++i) {
    const double kept = generator.uniform(i) >= share ? 1 : 0;
    outputs[0].set_real(i, inputs[0]->real(i) * kept / (1 - share));
    if (outputs.size() > 1) outputs[1].set_real(i, kept);
  }
}

}  // namespace wgk::random
