#pragma once

// Operators that copy their input in another order. Each describes its outputs as views of the
// input, and the same kernels copy any view.

#include <string>
#include <vector>

#include "core/op.h"
#include "core/plan.h"

namespace wgk::strided {

/// The input's elements in the order of one output. Strides may be 0 or negative.
struct View {
  Shape sizes;
  Shape strides;
  Int offset = 0;
};

/// One view for each output of the call.
std::vector<View> views_of(const Call& call);

/// For each axis of Transpose's output, the input's axis.
std::vector<std::size_t> permutation(const Call& call);

/// What Slice takes from one axis.
struct Range {
  Int start = 0;
  Int step = 1;
  Int length = 0;
};
std::vector<Range> ranges(const Call& call);

std::size_t split_axis(const Call& call);
/// The lengths of Split's outputs along that axis.
std::vector<Int> part_lengths(const Call& call);

void transpose_reference(const Call& call, Arrays inputs, std::span<Array> outputs);
void slice_reference(const Call& call, Arrays inputs, std::span<Array> outputs);
void split_reference(const Call& call, Arrays inputs, std::span<Array> outputs);
/// Serves Expand and Tile alike.
void repeat_reference(const Call& call, Arrays inputs, std::span<Array> outputs);

Sample sample_transpose(const Op& op, Rng& rng);
Sample sample_slice(const Op& op, Rng& rng);
Sample sample_split(const Op& op, Rng& rng);
Sample sample_expand(const Op& op, Rng& rng);
Sample sample_tile(const Op& op, Rng& rng);

// DepthToSpace and SpaceToDepth.
std::vector<TensorType> infer_blocks(const Call& call);
std::vector<View> block_views(const Call& call);
void blocks_reference(const Call& call, Arrays inputs, std::span<Array> outputs);
Sample sample_blocks(const Op& op, Rng& rng);
/// For DepthToSpace.
Variant pixels_variant();

void plan_views(Planner& planner);

/// For Transpose.
Variant tiles_variant();

Op bit_cast_op();

}  // namespace wgk::strided
