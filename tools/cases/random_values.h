#pragma once

// Seeded values, each a function of its index alone.

#include <functional>

#include "core/op.h"

namespace wgk {

Array filled(const TensorType& type, const std::function<double(Int)>& value_at);

/// In [0, 1).
double uniform(std::uint64_t seed, Int index);
/// Bell-shaped, with mean 0 and variance 1.
double normal(std::uint64_t seed, Int index);

Array random_values(const TensorType& type, const Distribution& distribution, std::uint64_t seed);

/// Overwrites up to three elements of a float tensor with NaN, an infinity or a zero.
void scatter_specials(Array& array, std::uint64_t seed);

}  // namespace wgk
