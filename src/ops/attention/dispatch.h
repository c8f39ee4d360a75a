#pragma once

// What the three attention kernels share: the passes around them, and job.wgsl.

#include "ops/attention/attention.h"

namespace wgk::attention {

/// The work of one workgroup.
struct Tile {
  Int rows = 0;
  Int keys = 0;
  Int threads = 0;
  Int workgroup_bytes = 0;
};

/// The queries of all the heads that share one head of K and V. Of packed sequences, the mean.
Int rows_of(const Sizes& sizes);
/// The workgroups that a call takes before its keys are split.
Int unsplit_groups(const Sizes& sizes, Int tile_rows);
/// Whether every head starts at a multiple of `step` elements.
bool is_aligned(const Sizes& sizes, Int step);

/// Brings a cache that the call does not update in place up to date with the past.
void copy_past(Planner& planner, const Attention& a);
/// Prepares Q and appends K and V, where they need it. Gives what is left: plain Q, K and V.
Attention prepared(Planner& planner, Attention a);

/// Over how many workgroups to split the keys, so that about `wanted` run, each on at least
/// `least_tiles` tiles.
Int splits_for(const Attention& a, const Tile& tile, Int wanted, Int least_tiles);

/// Binds Q, K and V, as words or as floats, and gives their strides.
void bind_heads(Dispatch& dispatch, const Attention& a, bool as_words);

/// Adds a kernel that includes job.wgsl, and whatever follows it. `complete` binds Q, K and V.
void add_kernel(Planner& planner, const Attention& a, const std::string& shader, const Tile& tile,
                Int splits, const std::function<void(Dispatch&)>& complete);

}  // namespace wgk::attention
