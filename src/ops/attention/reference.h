#pragma once

// Attention by its definition, in float64. Each operator's reference says where its numbers are.

#include <functional>
#include <initializer_list>

#include "ops/attention/attention.h"

namespace wgk::attention {

/// An element's place in a tensor of `shape`. Axes of size 1, and missing leading ones, broadcast.
Int place_in(const Shape& shape, std::initializer_list<Int> index);
inline double element(const Array& array, std::initializer_list<Int> index) {
  return array.real(place_in(array.shape(), index));
}

/// The features at a batch, a head and a position.
using Head = std::vector<double>;
using HeadAt = std::function<Head(Int batch, Int head, Int position)>;

/// From [batch, head, position, feature], or from [batch, position, column], where the first head
/// starts at column `first`.
HeadAt heads_in(const Array& array, Int features, Int first = 0);
/// The other way.
void store_head(Array& array, Int batch, Int head, Int position, const Head& values);

void store_heads(Array& array, const HeadAt& heads, const Extent& extent);
/// The first `earlier` positions of `past`, and then those of `added`.
HeadAt after(const Array* past, Int earlier, const HeadAt& added);

struct Pair {
  Int batch = 0;
  Int head = 0;
  Int query = 0;
  Int key = 0;
};

struct Formula {
  Sizes sizes;
  HeadAt q;
  HeadAt k;
  HeadAt v;
  double scale = 1;
  double softcap = 0;
  /// Empty, each of these three changes nothing.
  std::function<bool(const Pair&)> sees;
  std::function<double(const Pair&, double score)> masked;
  std::function<double(Int head)> sink;
  double without_keys = 0;
  bool guarded = false;
  /// Where `scores` is not null, it gets them after this step.
  Array* scores = nullptr;
  ScoresOutput::After step = ScoresOutput::After::product;
  double hidden = kMinusInfinity;
};

using HeadSink = std::function<void(Int batch, Int head, Int query, const Head& values)>;
void attend(const Formula& formula, const HeadSink& result);
/// Stores the result as store_head does.
void attend(const Formula& formula, Array& y);

/// The magnitudes that a call's rounding errors grow with.
struct Magnitudes {
  /// Root mean squares.
  double q = 0;
  double k = 0;
  /// The largest.
  double v = 0;
  /// Of what is added to the scores, unless it is so large that it drowns them.
  double bias = 0;
  /// Whether Q and K are rounded to the call's dtype on their way.
  bool prepared = false;

  /// Takes a cache into account, where there is one.
  void include(const Array* past_keys, const Array* past_values);
};

double largest_bias(const Array* bias);
Tolerance rounding(const Call& call, const Sizes& sizes, double scale,
                   const Magnitudes& magnitudes);

}  // namespace wgk::attention
