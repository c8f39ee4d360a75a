#pragma once

// What SparseAttention and PagedAttention share with GroupQueryAttention. They go by the names of
// its inputs and attributes.

#include "ops/attention/contract.h"
#include "ops/attention/reference.h"

namespace wgk::attention {

constexpr std::string_view kTotal = "total_sequence_length";

bool is_packed(const Call& call);
/// SparseAttention has the lengths themselves, where the others have one less.
bool has_whole_lengths(const Call& call);
std::string_view lengths_name(const Call& call);
double norm_epsilon(const Call& call, std::string_view own);
ScoresOutput::After shown_step(const Call& call);

void refuse_quantized_cache(const Call& call);
/// Checks the sink, the norms and the rotation. Returns how many positions that has angles for.
Int check_preparation(const Call& call, const Sizes& sizes);
Sizes group_query_sizes(const Call& call);
std::vector<TensorType> infer_group_query(const Call& call);

/// All but the cache, the lengths and the masks.
Attention lower_heads(const Planner& planner, const Call& call, const Sizes& sizes);
Attention lower_group_query(Planner& planner, const Call& call);

/// The input query, key or value, which may be packed into the first.
HeadAt given_heads(const Call& call, Arrays inputs, const Sizes& sizes, std::string_view name);
/// Normalises and rotates a head of "q" or "k", if the call asks for that.
void prepare_head(const Call& call, Arrays inputs, const std::string& letter, Int position,
                  Head& head);
/// `amend`, unless it is empty, may change the formula first.
void group_query_reference(const Call& call, Arrays inputs, std::span<Array> outputs,
                           const std::function<void(Formula&)>& amend);
Tolerance group_query_rounding(const Call& call, Arrays inputs, const Sizes& sizes);
Distribution group_query_distribution(const Call& call, std::size_t input);

}  // namespace wgk::attention
