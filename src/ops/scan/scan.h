#pragma once

// Running totals along an axis, and the operators that keep the elements which a scan numbers.

#include <cstdint>
#include <vector>

#include "core/op.h"

namespace wgk::scan {

/// A workgroup takes no more tiles than this, since software drivers end long loops early.
constexpr Int kMostTiles = 2048;

enum class Formula : std::uint8_t { sum, product, log_sum_exp };
Formula formula_of(const Call& call);

AroundAxis scanned_axis(const Call& call);
/// Whether the call has this flag, and it is set.
inline bool is_set(const Call& call, std::string_view flag) {
  return call.has(flag) && call.flag(flag);
}

std::vector<Variant> scan_variants();

/// Of NonZero, Compress and their counters: how many elements of the last input are tested.
Int tested_count(const Call& call);
/// What Compress takes slices of.
AroundAxis compressed_axis(const Call& call);

std::vector<Op> compaction_ops();
Variant counter_variant();
Variant non_zero_variant();
Variant compress_variant();

}  // namespace wgk::scan
