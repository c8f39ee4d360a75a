#pragma once

// Sequences of different lengths, packed end to end without padding.

#include "ops/attention/contract.h"
#include "ops/attention/reference.h"

namespace wgk::attention {

/// The input that lists each sequence's first token, and then the number of tokens.
constexpr std::string_view kStarts = "cumulative_sequence_length";

/// Checks the type of that input.
Int sequence_count(const Call& call);

/// Adds sequences.wgsl with at least `threads`, and gives `a` the lengths that it writes.
Dispatch& add_sequences(Planner& planner, Attention& a, Int threads = 0);

/// For references.
struct Tokens {
  Int first = 0;
  Int count = 0;
};
std::vector<Tokens> checked_sequences(const Call& call, Arrays inputs, const Sizes& sizes);
/// Runs a formula whose queries and keys count from the start of one sequence.
void attend_sequence(Formula formula, const Tokens& tokens, Int keys, Array& y);

Sizes sample_sequences(Rng& rng);
/// The most tokens that starts_distribution gives one sequence.
Int longest_sampled(const Sizes& sizes);
/// Lists of running totals from 0 to `tokens`, in steps of about one size.
Distribution starts_distribution(Int sequences, Int tokens);

}  // namespace wgk::attention
