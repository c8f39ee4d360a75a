#include "core/shape.h"

#include <algorithm>
#include <numeric>

#include "core/text.h"

namespace wgk {

Int count(std::span<const Int> sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), Int{1}, std::multiplies<>());
}

void check_shape(const Shape& shape) {
  if (std::ssize(shape) > kMaxRank) {
    refuse("a shape has rank {}; the limit is {}", shape.size(), kMaxRank);
  }
  // An empty tensor's other sizes are bounded too, so that no partial product overflows.
  constexpr double kMaxExtent = 0x1p56;
  const bool empty = std::ranges::count(shape, 0) > 0;
  double extent = 1;
  for (const Int size : shape) {
    if (size < 0) refuse("shape {} has a negative size", shape);
    extent *= static_cast<double>(std::max<Int>(size, 1));
  }
  if (extent > (empty ? kMaxExtent : static_cast<double>(kMaxElements))) {
    fail(ErrorKind::unsupported,
         "shape {} is too large: 32-bit indexing limits a tensor to {} elements", shape,
         kMaxElements);
  }
}

Shape strides_of(const Shape& shape) {
  Shape strides(shape.size());
  std::exclusive_scan(shape.rbegin(), shape.rend(), strides.rbegin(), Int{1}, std::multiplies<>());
  return strides;
}

std::optional<Shape> broadcast(const Shape& a, const Shape& b) {
  Shape result = a.size() >= b.size() ? a : b;
  const Shape& shorter = a.size() >= b.size() ? b : a;
  for (std::size_t i = 0; i < shorter.size(); ++i) {
    Int& size = result[result.size() - shorter.size() + i];
    if (size == 1) size = shorter[i];
    if (shorter[i] != size && shorter[i] != 1) return std::nullopt;
  }
  return result;
}

Shape broadcast_strides(const Shape& shape, const Shape& strides, const Shape& target) {
  Shape result(target.size(), 0);
  for (std::size_t i = 0; i < shape.size(); ++i) {
    if (shape[i] != 1) result[target.size() - shape.size() + i] = strides[i];
  }
  return result;
}

std::size_t normalize_axis(Int axis, const Shape& shape) {
  const Int rank = std::ssize(shape);
  if (rank == 0) refuse("axis {} is out of range: a tensor of shape [] has no axes", axis);
  if (axis < -rank || axis >= rank) {
    refuse("axis {} is out of range for shape {}; expected {} to {}", axis, shape, -rank, rank - 1);
  }
  return static_cast<std::size_t>(axis < 0 ? axis + rank : axis);
}

void check_split(const Shape& lengths, Int size) {
  Int left = size;
  for (const Int length : lengths) left = length < 0 || length > left ? -1 : left - length;
  if (left != 0) {
    refuse("split is {}; expected lengths of 0 or more that add up to {}", lengths, size);
  }
}

Int offset_at(Int index, const Shape& sizes, const Shape& strides) {
  Int offset = 0;
  for (std::size_t axis = sizes.size(); axis-- > 0;) {
    offset += index % sizes[axis] * strides[axis];
    index /= sizes[axis];
  }
  return offset;
}

Walk simplify(const Walk& walk) {
  Walk simple{.sizes = {}, .strides = std::vector<Shape>(walk.strides.size())};
  for (std::size_t axis = 0; axis < walk.sizes.size(); ++axis) {
    const Int size = walk.sizes[axis];
    if (size == 1) continue;
    bool continues = !simple.sizes.empty();
    for (std::size_t t = 0; continues && t < walk.strides.size(); ++t) {
      continues = simple.strides[t].back() == walk.strides[t][axis] * size;
    }
    if (!continues) {
      simple.sizes.push_back(1);
      for (Shape& strides : simple.strides) strides.push_back(0);
    }
    simple.sizes.back() *= size;
    for (std::size_t t = 0; t < walk.strides.size(); ++t) {
      simple.strides[t].back() = walk.strides[t][axis];
    }
  }
  return simple;
}

AroundAxis around_axis(const Shape& shape, std::size_t axis) {
  const std::span sizes(shape);
  return {.outer = count(sizes.first(axis)),
          .size = shape[axis],
          .inner = count(sizes.subspan(axis + 1))};
}

}  // namespace wgk
