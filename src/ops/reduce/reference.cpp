#include <cmath>
#include <limits>
#include <optional>

#include "core/dtype.h"
#include "core/parallel.h"
#include "ops/reduce/reduce.h"

namespace wgk::reduce {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// The input's kept axes, or its reduced ones.
Walk walk_over(const Shape& shape, const std::vector<bool>& reduced, bool which) {
  const Shape strides = strides_of(shape);
  Walk walk{.sizes = {}, .strides = {{}}};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (reduced[axis] != which) continue;
    walk.sizes.push_back(shape[axis]);
    walk.strides[0].push_back(strides[axis]);
  }
  return walk;
}

/// Calls `visit` with each offset of the walk's axes from `axis` on.
template <class Visit>
void for_each_offset(const Walk& walk, std::size_t axis, Int offset, const Visit& visit) {
  if (axis == walk.sizes.size()) {
    visit(offset);
    return;
  }
  for (Int i = 0; i < walk.sizes[axis]; ++i) {
    for_each_offset(walk, axis + 1, offset + i * walk.strides[0][axis], visit);
  }
}

/// The elements that meet in one output.
struct Set {
  const Array* x;
  const Walk* walk;
  Int first;

  template <class Visit>
  void for_each(const Visit& visit) const {
    for_each_offset(*walk, 0, first, visit);
  }
};

template <class Number>
Number next(const Reduction& reduction, Number total, Number value, bool negative) {
  if (reduction.before == Before::abs && negative) value = 0 - value;
  if (reduction.before == Before::square) value *= value;
  return reduction.merge == Merge::product ? total * value : total + value;
}

double real_result(const Reduction& reduction, const Set& set) {
  double total = reduction.merge == Merge::product ? 1 : 0;
  set.for_each([&](Int at) {
    const double value = set.x->real(at);
    total = next(reduction, total, value, value < 0);
  });
  if (reduction.after == After::mean) return total / static_cast<double>(count(set.walk->sizes));
  if (reduction.after == After::sqrt) return std::sqrt(total);
  return reduction.after == After::log ? std::log(total) : total;
}

Int floor_sqrt(std::uint64_t square) {
  auto root = static_cast<std::uint64_t>(std::sqrt(static_cast<double>(square))) + 1;
  while (root > 0 && root > square / root) --root;
  return static_cast<Int>(root);
}

Int integer_result(const Reduction& reduction, const Set& set) {
  const bool is_signed = is_signed_integer(set.x->dtype());
  std::uint64_t total = reduction.merge == Merge::product ? 1 : 0;
  set.for_each([&](Int at) {
    const Int value = set.x->integer(at);
    total = next(reduction, total, static_cast<std::uint64_t>(value), is_signed && value < 0);
  });
  if (reduction.after == After::sqrt) return floor_sqrt(total);
  const Int divisor = reduction.after == After::mean ? std::max<Int>(count(set.walk->sizes), 1) : 1;
  return is_signed ? static_cast<Int>(total) / divisor
                   : static_cast<Int>(total / static_cast<std::uint64_t>(divisor));
}

double log_sum_exp(const Set& set) {
  double greatest = -kInfinity;
  set.for_each([&](Int at) { greatest = std::fmax(greatest, set.x->real(at)); });
  const double shift = std::isfinite(greatest) ? greatest : 0;
  double sum = 0;
  set.for_each([&](Int at) { sum += std::exp(set.x->real(at) - shift); });
  return shift + std::log(sum);
}

/// Whether element `a` is strictly further towards the reduction's end than element `b`.
bool beats(const Reduction& reduction, const Array& x, Int a, Int b) {
  if (is_float(x.dtype()) && (std::isnan(x.real(a)) || std::isnan(x.real(b)))) {
    return !std::isnan(x.real(b));
  }
  if (reduction.merge == Merge::least) std::swap(a, b);
  if (is_signed_integer(x.dtype())) return x.integer(a) > x.integer(b);
  if (!is_float(x.dtype())) return std::uint64_t(x.integer(a)) > std::uint64_t(x.integer(b));
  if (x.real(a) != x.real(b) || reduction.locates()) return x.real(a) > x.real(b);
  return std::signbit(x.real(b)) && !std::signbit(x.real(a));
}

/// What the greatest or least of nothing is.
void set_to_far_end(const Reduction& reduction, Array& y, Int out) {
  const bool highest = reduction.merge == Merge::least;
  if (is_float(y.dtype())) {
    y.set_real(out, highest ? kInfinity : -kInfinity);
  } else if (is_signed_integer(y.dtype())) {
    const Int most = std::numeric_limits<Int>::max() >> (64 - 8 * size_of(y.dtype()));
    y.set_integer(out, highest ? most : -most - 1);
  } else {
    y.set_real(out, highest ? -1 : 0);
  }
}

void pick(const Reduction& reduction, bool prefers_last, const Set& set, Array& y, Int out) {
  std::optional<Int> best;
  set.for_each([&](Int at) {
    if (!best || (prefers_last ? !beats(reduction, *set.x, *best, at)
                               : beats(reduction, *set.x, at, *best))) {
      best = at;
    }
  });
  if (!best) {
    set_to_far_end(reduction, y, out);
  } else if (reduction.locates()) {
    y.set_integer(out, (*best - set.first) / set.walk->strides[0][0]);
  } else {
    y.set_integer(out, set.x->integer(*best));
  }
}

}  // namespace

void reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const Reduction& reduction = reduction_of(call);
  const bool prefers_last = reduction.locates() && call.flag("select_last_index");
  const Array& x = *inputs[0];
  Array& y = outputs[0];
  const Walk kept = walk_over(x.shape(), reduced_axes(call), false);
  const Walk reduced = walk_over(x.shape(), reduced_axes(call), true);
  parallel_for(y.size(), reduced_count(call), [&](Int begin, Int end) {
    for (Int out = begin; out < end; ++out) {
      const Set set{
          .x = &x, .walk = &reduced, .first = offset_at(out, kept.sizes, kept.strides[0])};
      if (reduction.picks()) {
        pick(reduction, prefers_last, set, y, out);
      } else if (reduction.merge == Merge::log_sum_exp) {
        y.set_real(out, log_sum_exp(set));
      } else if (is_float(x.dtype())) {
        y.set_real(out, real_result(reduction, set));
      } else {
        y.set_integer(out, integer_result(reduction, set));
      }
    }
  });
}

}  // namespace wgk::reduce
