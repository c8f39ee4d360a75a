#pragma once

#include <optional>
#include <span>

#include "core/numbers.h"
#include "wgk/types.h"

namespace wgk {

constexpr Int kMaxRank = 8;
/// Kernels index with 32 bits, and need room to overshoot the end.
constexpr Int kMaxElements = (Int{1} << 31) - 1;

/// The product of the sizes. They must come from a shape that passed check_shape.
Int count(std::span<const Int> sizes);

/// Refuses a negative size, or a rank or element count past the limits above.
void check_shape(const Shape& shape);

/// Elements between neighbours along each axis.
Shape strides_of(const Shape& shape);

/// NumPy's broadcasting, or nothing where the shapes do not fit.
std::optional<Shape> broadcast(const Shape& a, const Shape& b);

/// The strides that read a tensor of `shape` as if it had the broadcast shape `target`.
Shape broadcast_strides(const Shape& shape, const Shape& strides, const Shape& target);

/// Turns an axis in [-rank, rank - 1] into one in [0, rank - 1].
std::size_t normalize_axis(Int axis, const Shape& shape);

/// Refuses lengths that do not cut an axis of `size` into parts.
void check_split(const Shape& lengths, Int size);

/// The offset of the `index`th element of a walk over `sizes`, last axis fastest.
Int offset_at(Int index, const Shape& sizes, const Shape& strides);

/// One walk over several tensors, each with its own strides.
struct Walk {
  Shape sizes;
  std::vector<Shape> strides;
};

/// The same walk in the fewest axes: sizes of 1 dropped, and neighbours merged where all allow it.
Walk simplify(const Walk& walk);

/// A shape seen from one axis.
struct AroundAxis {
  Int outer;
  Int size;
  Int inner;
};
AroundAxis around_axis(const Shape& shape, std::size_t axis);

struct TensorType {
  DType dtype = DType::float32;
  Shape shape;

  [[nodiscard]] Int size() const { return count(shape); }
  [[nodiscard]] Int bytes() const { return size() * static_cast<Int>(size_of(dtype)); }
  [[nodiscard]] Int rank() const { return std::ssize(shape); }
  bool operator==(const TensorType&) const = default;
};

}  // namespace wgk
