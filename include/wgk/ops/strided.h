#pragma once

#include <cstdint>
#include <vector>

#include "wgk/call.h"

namespace wgk {

/// Axis i of the result is axis perm[i] of `data`. An empty `perm` reverses the axes.
inline Tensor transpose(const Tensor& data, const std::vector<std::int64_t>& perm = {}) {
  return call("Transpose", {data}, {{"perm", perm}})[0];
}

/// One entry in each list for every axis that is cut. Starts and ends are clamped to the axis.
struct SliceOptions {
  std::vector<std::int64_t> starts;
  std::vector<std::int64_t> ends;
  /// Empty means the first axes.
  std::vector<std::int64_t> axes;
  /// Empty means steps of 1.
  std::vector<std::int64_t> steps;
};

inline Tensor slice(const Tensor& data, const SliceOptions& options) {
  return call("Slice", {data},
              {{"starts", options.starts},
               {"ends", options.ends},
               {"axes", options.axes},
               {"steps", options.steps}})[0];
}

/// Give either the parts' lengths in `split`, or their number.
struct SplitOptions {
  std::int64_t axis = 0;
  std::vector<std::int64_t> split;
  std::int64_t num_outputs = 0;
};

inline std::vector<Tensor> split(const Tensor& input, const SplitOptions& options) {
  Attributes attributes{{"axis", options.axis}, {"split", options.split}};
  if (options.num_outputs != 0) attributes.emplace("num_outputs", options.num_outputs);
  return call("Split", {input}, attributes);
}

/// Broadcasts `input` and `shape` with each other.
inline Tensor expand(const Tensor& input, const Shape& shape) {
  return call("Expand", {input}, {{"shape", shape}})[0];
}

inline Tensor tile(const Tensor& input, const std::vector<std::int64_t>& repeats) {
  return call("Tile", {input}, {{"repeats", repeats}})[0];
}

}  // namespace wgk
