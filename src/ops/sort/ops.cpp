#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/dtype.h"
#include "core/parallel.h"
#include "core/rng.h"
#include "core/text.h"
#include "ops/sort/sort.h"

namespace wgk::sort {
namespace {

std::vector<TensorType> infer(const Call& call) {
  TensorType values = call.inputs[0];
  const std::size_t axis = normalize_axis(call.integer("axis"), values.shape);
  const Int k = call.integer("k");
  if (k < 0 || k > values.shape[axis]) {
    refuse("k is {}, and X is {}; expected 0 to {}, the size of axis {}", k, values.shape,
           values.shape[axis], axis);
  }
  values.shape[axis] = k;
  return {values, {.dtype = DType::int64, .shape = values.shape}};
}

void reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const Array& x = *inputs[0];
  const AroundAxis axis = sorted_axis(call);
  const Int k = call.integer("k");
  const bool largest = call.flag("largest");
  parallel_for(axis.outer * axis.inner, 100 * axis.size, [&](Int begin, Int end) {
    std::vector<Int> order(static_cast<std::size_t>(axis.size));
    for (Int line = begin; line < end; ++line) {
      const auto at = [&](Int position, Int size) {
        return (line / axis.inner * size + position) * axis.inner + line % axis.inner;
      };
      const auto beats = [&](Int a, Int b) {
        return is_below(x, at(largest ? b : a, axis.size), at(largest ? a : b, axis.size));
      };
      std::iota(order.begin(), order.end(), 0);
      std::ranges::partial_sort(order, order.begin() + k,
                                [&](Int a, Int b) { return a < b ? !beats(b, a) : beats(a, b); });
      for (Int rank = 0; rank < k; ++rank) {
        const Int position = order[static_cast<std::size_t>(rank)];
        outputs[0].set_integer(at(rank, k), x.integer(at(position, axis.size)));
        outputs[1].set_integer(at(rank, k), position);
      }
    }
  });
}

Sample sample(const Op& op, Rng& rng) {
  const Int rank = rng.one_in(6) ? rng.between(1, kMaxRank) : rng.between(1, 3);
  const Shape shape = rng.shape(rank, rng.one_in(4) ? 30'000 : 3000);
  const Int longest = std::ranges::max_element(shape) - shape.begin();
  const Int axis = rng.one_in(2) ? rng.between(0, rank - 1) : longest;
  const Int size = shape[static_cast<std::size_t>(axis)];
  const Int k = rng.one_in(4) ? size : rng.size(size);
  return {.attributes = {{"k", k},
                         {"axis", rng.spelling_of(axis, rank)},
                         {"largest", rng.between(0, 1)}},
          .inputs = {{.dtype = rng.pick(op.dtypes), .shape = shape}}};
}

}  // namespace

bool is_below(const Array& x, Int a, Int b) {
  if (is_float(x.dtype())) return !std::isnan(x.real(a)) && !(x.real(a) >= x.real(b));
  if (x.dtype() == DType::uint64) return std::uint64_t(x.integer(a)) < std::uint64_t(x.integer(b));
  return x.integer(a) < x.integer(b);
}

AroundAxis sorted_axis(const Call& call) {
  const Shape& shape = call.inputs[0].shape;
  return around_axis(shape, normalize_axis(call.integer("axis"), shape));
}

std::vector<Op> ops() {
  std::vector<DType> dtypes = all_dtypes();
  std::erase(dtypes, DType::boolean);
  std::vector<Op> all = unique_ops();
  all.push_back(
      {.name = "TopK",
       .family = "sort",
       .inputs = {{.name = "X"}, {.name = "k", .kind = InputKind::attribute}},
       .outputs = {"Values", "Indices"},
       .attributes = {{.name = "k", .required = true},
                      {.name = "axis", .fallback = Int{-1}},
                      {.name = "largest", .kind = AttributeKind::flag, .fallback = Int{1}},
                      {.name = "sorted", .kind = AttributeKind::flag, .fallback = Int{1}}},
       .dtypes = dtypes,
       .infer = infer,
       .reference = reference,
       .sample = sample,
       // It has many ties.
       .distribution = [](const Call&,
                          std::size_t) { return Distribution{Distribution::Kind::varied}; },
       .variants = variants()});
  return all;
}

}  // namespace wgk::sort
