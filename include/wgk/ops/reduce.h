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

/// The result is int64. A NaN counts as both the greatest and the least.
struct ArgOptions {
  std::int64_t axis = 0;
  bool keepdims = true;
  /// Of equal elements, the last rather than the first.
  bool select_last_index = false;
};

namespace detail {

inline Tensor reduce(std::string_view op, const Tensor& data, const ReduceOptions& options) {
  return call(op, {data},
              {{"axes", options.axes},
               {"keepdims", std::int64_t{options.keepdims}},
               {"noop_with_empty_axes", std::int64_t{options.noop_with_empty_axes}}})[0];
}

inline Tensor locate(std::string_view op, const Tensor& data, const ArgOptions& options) {
  return call(op, {data},
              {{"axis", options.axis},
               {"keepdims", std::int64_t{options.keepdims}},
               {"select_last_index", std::int64_t{options.select_last_index}}})[0];
}

}  // namespace detail

inline Tensor reduce_sum(const Tensor& data, const ReduceOptions& options = {}) {
  return detail::reduce("ReduceSum", data, options);
}

inline Tensor reduce_mean(const Tensor& data, const ReduceOptions& options = {}) {
  return detail::reduce("ReduceMean", data, options);
}

inline Tensor reduce_prod(const Tensor& data, const ReduceOptions& options = {}) {
  return detail::reduce("ReduceProd", data, options);
}

inline Tensor reduce_max(const Tensor& data, const ReduceOptions& options = {}) {
  return detail::reduce("ReduceMax", data, options);
}

inline Tensor reduce_min(const Tensor& data, const ReduceOptions& options = {}) {
  return detail::reduce("ReduceMin", data, options);
}

inline Tensor reduce_l1(const Tensor& data, const ReduceOptions& options = {}) {
  return detail::reduce("ReduceL1", data, options);
}

inline Tensor reduce_l2(const Tensor& data, const ReduceOptions& options = {}) {
  return detail::reduce("ReduceL2", data, options);
}

inline Tensor reduce_sum_square(const Tensor& data, const ReduceOptions& options = {}) {
  return detail::reduce("ReduceSumSquare", data, options);
}

inline Tensor reduce_log_sum(const Tensor& data, const ReduceOptions& options = {}) {
  return detail::reduce("ReduceLogSum", data, options);
}

inline Tensor reduce_log_sum_exp(const Tensor& data, const ReduceOptions& options = {}) {
  return detail::reduce("ReduceLogSumExp", data, options);
}

inline Tensor arg_max(const Tensor& data, const ArgOptions& options = {}) {
  return detail::locate("ArgMax", data, options);
}

inline Tensor arg_min(const Tensor& data, const ArgOptions& options = {}) {
  return detail::locate("ArgMin", data, options);
}

}  // namespace wgk
