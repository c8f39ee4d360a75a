#pragma once

// What the family's contracts share.

#include "core/rng.h"
#include "ops/attention/attention.h"
#include "ops/named_inputs.h"

namespace wgk::attention {

Op fused_op();
Op appending_op();
Op append_op();
Op onnx_op();
Op group_query_op();
Op cached_op();
Op multi_head_op();
Op decoder_masked_op();
Op projecting_op();
Op packed_op();
Op packed_multi_head_op();
Op paged_op();
Op sparse_op();
Op tensor_scatter_op();

/// Gives `op` what all of the family have.
Op completed(Op op, Lowering lowering);

/// `columns` / `heads`, which must come out whole.
Int head_size(std::string_view tensor, Int columns, Int heads);
/// The attributes num_heads and kv_num_heads.
std::pair<Int, Int> head_counts(const Call& call);
/// Refuses heads of a size, or in numbers, that attention cannot have.
Sizes checked(const Sizes& sizes);
/// The attribute `scale`. Where it is missing, or 0 in Microsoft's domain, 1 / sqrt(features).
double scale_of(const Call& call, const Sizes& sizes);
double flops_of(const Sizes& sizes);
/// The one number of an input that decides shapes.
Int scalar_attribute(const Call& call, std::string_view name);
/// The first `num_outputs` of `all`.
std::vector<TensorType> wanted_outputs(const Call& call, std::vector<TensorType> all);
/// Refuses the input `name`, where it is given, unless it broadcasts to `scores`.
void expect_mask(const Call& call, std::string_view name, const Shape& scores,
                 const std::vector<DType>& dtypes);

/// Refuses to run a part of the specification that wgk lacks.
[[noreturn]] void refuse_feature(std::string_view what);

Shape shape_of(const Extent& extent);
/// [batch, position, head * feature]
Shape joined_shape(const Extent& extent);
/// An input of one of those two shapes.
Heads heads_of(const ShapedSlot& tensor, const Extent& extent);

/// The attribute `start`. Refuses the input `cache` unless `added` fits into it from there on.
Int cache_start(const Call& call, std::string_view cache, Extent added);

/// The cache of an operator whose outputs 1 and 2 are past_key and past_value with the new keys and
/// values. Empty where it has neither those inputs nor those outputs.
std::optional<Cache> present_cache(Planner& planner, const Attention& a);

/// Random sizes of every kind, with no cache.
Sizes sample_sizes(Rng& rng);

}  // namespace wgk::attention
