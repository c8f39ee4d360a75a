#pragma once

#include <cstdint>

#include "core/planner.h"

namespace wgk::random {

/// The bits of `seed` as a float32, or of 0 without one.
std::uint32_t seed_bits(const Call& call);

bool is_normal(const Call& call);

/// The share of the elements that a Dropout drops: 0 unless it trains.
double dropped_share(const Call& call);

/// The largest value of the output's dtype that a uniform call may give.
double largest_uniform(const Call& call);

void noise_reference(const Call& call, Arrays inputs, std::span<Array> outputs);
void bernoulli_reference(const Call& call, Arrays inputs, std::span<Array> outputs);
void multinomial_reference(const Call& call, Arrays inputs, std::span<Array> outputs);
void dropout_reference(const Call& call, Arrays inputs, std::span<Array> outputs);

void plan_noise(Planner& planner);
void plan_bernoulli(Planner& planner);
void plan_multinomial(Planner& planner);
void plan_dropout(Planner& planner);

Sample sample(const Op& op, Rng& rng);
Distribution distribution(const Call& call, std::size_t input);
Tolerance noise_rounding(const Call& call, Arrays inputs);

}  // namespace wgk::random
