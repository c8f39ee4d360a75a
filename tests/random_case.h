#pragma once

#include "fuzz/fuzz.h"

namespace wgk {

inline Case random_case(const Op& op, std::uint64_t seed) {
  Rng rng(seed);
  return parse_cases(random_case_file(std::vector{&op}, rng), "random").front();
}

}  // namespace wgk
