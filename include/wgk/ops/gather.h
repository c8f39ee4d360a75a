#pragma once

#include <cstdint>

#include "wgk/call.h"

namespace wgk {

/// Takes whole slices along `axis`. An index out of range is an error at the device's next read.
inline Tensor gather(const Tensor& data, const Tensor& indices, std::int64_t axis = 0) {
  return call("Gather", {data, indices}, {{"axis", axis}})[0];
}

/// An index out of range is an error at the device's next read.
inline Tensor gather_elements(const Tensor& data, const Tensor& indices, std::int64_t axis = 0) {
  return call("GatherElements", {data, indices}, {{"axis", axis}})[0];
}

}  // namespace wgk
