#include "ops/attention/sequences.h"

#include <algorithm>
#include <cmath>

namespace wgk::attention {
namespace {

constexpr Int kSequenceThreads = 64;

}  // namespace

Int sequence_count(const Call& call) {
  const TensorType& starts = *type_named(call, kStarts);
  if (starts.dtype != DType::int32 || starts.rank() != 1 || starts.size() < 2) {
    refuse("{} is {} {}; expected int32 [sequences + 1], for one sequence or more", kStarts,
           starts.dtype, starts.shape);
  }
  return starts.size() - 1;
}

Dispatch& add_sequences(Planner& planner, Attention& a, Int threads) {
  const Sizes& sizes = a.sizes;
  const Slot lengths = planner.scratch(DType::uint32, 4 * sizes.sequences);
  a.lengths = {.kind = Lengths::Kind::packed, .slot = lengths};
  Dispatch& dispatch =
      planner.dispatch("attention/sequences.wgsl", kSequenceThreads,
                       ceil_div(std::max(threads, sizes.sequences), kSequenceThreads));
  dispatch.checks_indices = true;
  return dispatch.reads("starts", planner.input(*planner.call().input_named(kStarts)))
      .writes("lengths", lengths, Access::vec4)
      .set("PAGED", a.indirection.has_value())
      .uniform("sequences", sizes.sequences)
      .uniform("tokens", sizes.queries)
      .uniform("keys", sizes.keys);
}

std::vector<Tokens> checked_sequences(const Call& call, Arrays inputs, const Sizes& sizes) {
  const Array& starts = *array_named(call, inputs, kStarts);
  if (starts.integer(0) != 0 || starts.integer(sizes.sequences) != sizes.queries) {
    refuse("{}: {} runs from {} to {}; expected 0 to the {} tokens", call.op->name, kStarts,
           starts.integer(0), starts.integer(sizes.sequences), sizes.queries);
  }
  std::vector<Tokens> sequences;
  for (Int i = 0; i < sizes.sequences; ++i) {
    const Int count = starts.integer(i + 1) - starts.integer(i);
    sequences.push_back({starts.integer(i), rotary::checked_position(call, count, sizes.keys + 1)});
  }
  return sequences;
}

void attend_sequence(Formula formula, const Tokens& tokens, Int keys, Array& y) {
  if (tokens.count == 0) return;
  formula.sizes.queries = tokens.count;
  formula.sizes.keys = keys;
  attend(formula, [&](Int /*batch*/, Int head, Int query, const Head& values) {
    store_head(y, 0, head, tokens.first + query, values);
  });
}

Sizes sample_sequences(Rng& rng) {
  Sizes sizes = sample_sizes(rng);
  sizes.batches = 1;
  sizes.sequences = rng.between(1, 5);
  sizes.queries = sizes.new_keys = rng.one_in(3) ? sizes.sequences : 1 + rng.size(120);
  sizes.keys = longest_sampled(sizes);
  return sizes;
}

Int longest_sampled(const Sizes& sizes) {
  return std::min(2 * ceil_div(sizes.queries, sizes.sequences) + 1, sizes.queries);
}

Distribution starts_distribution(Int sequences, Int tokens) {
  return {.element = [=](Int index, double draw) {
    const Int place = index % (sequences + 1);
    const double shift = place % sequences == 0 ? 0 : draw - 0.5;
    return std::round((double(place) + shift) * double(tokens) / double(sequences));
  }};
}

}  // namespace wgk::attention
