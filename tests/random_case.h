#pragma once

#include <algorithm>

#include "fuzz/fuzz.h"

namespace wgk {

inline Case random_case(const Op& op, std::uint64_t seed) {
  Rng rng(seed);
  return parse_cases(random_case_file(std::vector{&op}, rng), "random").front();
}

inline Call call_from(const Op& op, const Sample& sample) {
  std::vector<Operand> operands;
  for (const TensorType& input : sample.inputs) {
    while (std::ranges::count(sample.left_out, std::ssize(operands)) > 0) operands.emplace_back();
    operands.push_back({.type = &input});
  }
  Attributes attributes = sample.attributes;
  if (!op.counter.empty()) {
    const bool any = std::ranges::min(sample.inputs, {}, &TensorType::size).size() > 0;
    attributes.emplace(kCount, Int{any});
  }
  return make_call(op, attributes, operands);
}

}  // namespace wgk
