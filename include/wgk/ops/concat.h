#pragma once

#include <cstdint>
#include <vector>

#include "wgk/call.h"

namespace wgk {

inline Tensor concat(const std::vector<Tensor>& inputs, std::int64_t axis) {
  return call("Concat", inputs, {{"axis", axis}})[0];
}

}  // namespace wgk
