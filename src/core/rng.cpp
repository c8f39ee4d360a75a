#include "core/rng.h"

#include <algorithm>

namespace wgk {

Int Rng::between(Int low, Int high) {
  if (next_ == draws_.size()) {
    const auto sides = static_cast<std::uint64_t>(high - low + 1);
    draws_.push_back(replaying_ ? 0 : static_cast<Int>(random_bits(seed_, next_) % sides));
  }
  return std::min(low + draws_[next_++], high);
}

Int Rng::size(Int most) {
  const Int kind = between(0, 49);
  const Int any = between(1, std::max<Int>(most, 1));
  const Int power = Int{1} << between(0, std::countr_zero(std::uint64_t(floor_pow2(most))));
  const Int beside = between(0, 1) * 2 - 1;
  Int size = 0;
  if (kind < 14) {
    size = 1 + (any - 1) % 9;
  } else if (kind < 22) {
    size = power;
  } else if (kind < 30) {
    size = std::max<Int>(power + beside, 1);
  } else if (kind < 40) {
    size = round_up(any, 8);
  } else if (kind < 49) {
    size = any;
  }
  return std::min(size, most);
}

Shape Rng::shape(Int rank, Int most) {
  Shape sizes;
  for (Int axis = 0; axis < rank; ++axis) {
    // Leaves the axes to come room to exceed 1, and lets a long one land anywhere.
    sizes.insert(sizes.begin() + between(0, axis), 1);
    const Int next = size(std::max<Int>(most >> (rank - 1 - axis), std::min<Int>(most, 2)));
    *std::ranges::find(sizes, 1) = next;
    most /= std::max<Int>(next, 1);
  }
  return sizes;
}

Shape Rng::broadcast_to(Shape target) {
  if (!one_in(2)) return target;
  if (one_in(2)) target.erase(target.begin(), target.begin() + between(0, std::ssize(target)));
  for (Int& size : target) size = one_in(3) ? 1 : size;
  return target;
}

}  // namespace wgk
