#pragma once

#include "fuzz/fuzz.h"

namespace wgk {

inline Case random_case(const Op& op, std::uint64_t seed) {
  Dice dice(seed);
  return parse_cases(random_case_file(std::vector{&op}, dice), "random").front();
}

}  // namespace wgk
