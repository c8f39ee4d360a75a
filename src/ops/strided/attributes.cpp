// What the attributes of Transpose, Slice and Split mean, and which are refused.

#include <algorithm>
#include <numeric>

#include "core/text.h"
#include "ops/strided/strided.h"

namespace wgk::strided {
namespace {

constexpr Int kMaxParts = 1024;

/// The list `name`, or `fallback` where it is absent or empty.
Shape list_or(const Call& call, std::string_view name, const Shape& fallback) {
  return call.has(name) && !call.integers(name).empty() ? call.integers(name) : fallback;
}

Shape counting(std::size_t count) {
  Shape numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

std::vector<std::size_t> distinct_axes(std::string_view name, const Shape& given,
                                       const Shape& shape) {
  std::vector<std::size_t> axes;
  for (const Int spelling : given) {
    const std::size_t axis = normalize_axis(spelling, shape);
    if (std::ranges::count(axes, axis) > 0) {
      refuse("axis {} is twice in {} {}; expected each once", axis, name, given);
    }
    axes.push_back(axis);
  }
  return axes;
}

Range clamped_range(Int start, Int end, Int step, Int size) {
  if (size == 0) return {};
  const auto place = [&](Int given, Int least) {
    return std::clamp(given < 0 ? given + size : given, least, step > 0 ? size : size - 1);
  };
  const Int first = place(start, 0);
  const Int distance = place(end, step > 0 ? 0 : -1) - first;
  if (step > 0 ? distance <= 0 : distance >= 0) return {};
  const Int length = (distance + (step > 0 ? -1 : 1)) / step + 1;
  // A step that is never taken may be too large to multiply by a stride.
  return {.start = first, .step = length > 1 ? step : 1, .length = length};
}

}  // namespace

std::size_t split_axis(const Call& call) {
  return normalize_axis(call.integer("axis"), call.inputs[0].shape);
}

std::vector<std::size_t> permutation(const Call& call) {
  const Shape& shape = call.inputs[0].shape;
  Shape reversed = counting(shape.size());
  std::ranges::reverse(reversed);
  const Shape perm = list_or(call, "perm", reversed);
  if (perm.size() != shape.size()) {
    refuse("perm is {} and data is {}; expected each of its {} axes once", perm, shape,
           shape.size());
  }
  return distinct_axes("perm", perm, shape);
}

std::vector<Range> ranges(const Call& call) {
  const Shape& shape = call.inputs[0].shape;
  const Shape& starts = call.integers("starts");
  const Shape& ends = call.integers("ends");
  const Shape given_axes = list_or(call, "axes", counting(starts.size()));
  const Shape steps = list_or(call, "steps", Shape(starts.size(), 1));
  if (ends.size() != starts.size() || given_axes.size() != starts.size() ||
      steps.size() != starts.size()) {
    refuse("starts {}, ends {}, axes {} and steps {} must have one length", starts, ends,
           given_axes, steps);
  }
  std::vector<Range> all;
  for (const Int size : shape) all.push_back({.length = size});
  const std::vector<std::size_t> axes = distinct_axes("axes", given_axes, shape);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    if (steps[i] == 0) refuse("steps are {}; expected none to be 0", steps);
    all[axes[i]] = clamped_range(starts[i], ends[i], steps[i], shape[axes[i]]);
  }
  return all;
}

std::vector<Int> part_lengths(const Call& call) {
  const Int size = call.inputs[0].shape[split_axis(call)];
  Shape lengths = list_or(call, "split", {});
  if (lengths.empty() != call.has("num_outputs")) {
    refuse("{} given; expected one of the two",
           lengths.empty() ? "neither split nor num_outputs is" : "both split and num_outputs are");
  }
  const Int count = lengths.empty() ? call.integer("num_outputs") : std::ssize(lengths);
  if (count < 1 || count > kMaxParts) refuse("{} outputs; expected 1 to {}", count, kMaxParts);
  if (lengths.empty()) {
    lengths.assign(static_cast<std::size_t>(count), ceil_div(size, count));
    lengths.back() = size - lengths[0] * (count - 1);
    if (lengths.back() < 0) {
      refuse("an axis of size {} has no {} parts of which only the last is smaller", size, count);
    }
  }
  check_split(lengths, size);
  return lengths;
}

}  // namespace wgk::strided
