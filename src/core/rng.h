#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "core/shape.h"

namespace wgk {

/// The random choices behind one fuzzed call. A lower draw always means a simpler call, so a
/// failure shrinks by replaying its draws with some lowered, whatever the operator.
class Rng {
 public:
  explicit Rng(std::uint64_t seed) : seed_(seed) {}
  /// Replays `draws`, then gives zeros.
  explicit Rng(std::vector<Int> draws) : draws_(std::move(draws)), replaying_(true) {}

  /// Both ends included.
  Int between(Int low, Int high);
  bool one_in(Int n) { return between(1, n) == n; }

  template <class T>
  T pick(const std::vector<T>& options) {
    return options[static_cast<std::size_t>(between(0, std::ssize(options) - 1))];
  }

  /// From 0 to `most`: mostly small, and often at or beside a power of two.
  Int size(Int most);
  /// With at most `most` elements.
  Shape shape(Int rank, Int most);
  /// A shape that broadcasts to `target`: as often as not, `target` itself.
  Shape broadcast_to(Shape target);
  /// `axis` as a user may write it: as it is, or counted from the end.
  Int spelling_of(Int axis, Int rank) { return one_in(3) ? axis - rank : axis; }

  [[nodiscard]] const std::vector<Int>& draws() const { return draws_; }

 private:
  std::uint64_t seed_ = 0;
  std::vector<Int> draws_;
  std::size_t next_ = 0;
  bool replaying_ = false;
};

}  // namespace wgk
