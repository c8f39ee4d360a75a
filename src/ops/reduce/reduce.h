#pragma once

#include <string_view>
#include <vector>

#include "core/op.h"

namespace wgk::reduce {

/// One row of the family's table: what differs between its operators.
struct Reduction {
  std::string_view op;
  /// WGSL, for scalars and vectors alike: the value that changes nothing, and `a` with `b`.
  std::string_view identity;
  std::string_view combine;
  std::string_view subgroup_combine;
  /// The same for the reference. Integers wrap.
  double start;
  double (*next_real)(double total, double value);
  std::uint64_t (*next_integer)(std::uint64_t total, std::uint64_t value);
};

const Reduction& reduction_of(const Call& call);

/// For each axis of the input, whether it is reduced.
std::vector<bool> reduced_axes(const Call& call);

/// How many inputs meet in each output.
Int reduced_count(const Call& call);

void reference(const Call& call, Arrays inputs, std::span<Array> outputs);

std::vector<Variant> variants();

}  // namespace wgk::reduce
