#pragma once

#include <cstdint>
#include <vector>

#include "wgk/call.h"

namespace wgk {

struct ReduceOptions {
  /// Empty means every axis, or none with noop_with_empty_axes.
  std::vector<std::int64_t> axes;
  bool keepdims = true;
  bool noop_with_empty_axes = false;
};

namespace detail {

inline Tensor reduce(std::string_view op, const Tensor& data, const ReduceOptions& options) {
  return call(op, {data},
              {{"axes", options.axes},
               {"keepdims", std::int64_t{options.keepdims}},
               {"noop_with_empty_axes", std::int64_t{options.noop_with_empty_axes}}})[0];
}

}  // namespace detail

inline Tensor reduce_prod(const Tensor& data, const ReduceOptions& options = {}) {
  return detail::reduce("ReduceProd", data, options);
}

}  // namespace wgk
