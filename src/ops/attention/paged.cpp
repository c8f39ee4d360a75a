// Microsoft's PagedAttention: GroupQueryAttention for packed sequences, whose keys and values lie
// in pages of a cache that they all share. It updates that cache in place.

#include <algorithm>
#include <cmath>

#include "core/dtype.h"
#include "ops/attention/group_query.h"
#include "ops/attention/sequences.h"

namespace wgk::attention {
namespace {

/// Kernels add a few such lengths in an int32.
constexpr Int kLongestPaged = Int{1} << 28;

struct Pages {
  Int count = 0;
  Int size = 0;
  /// Of one sequence, at most.
  Int columns = 0;
};

Pages pages_of(const Call& call) {
  const Shape& cache = type_named(call, "key_cache")->shape;
  const Shape& table = type_named(call, "block_table")->shape;
  if (cache.size() != 4 || table.size() != 2 || count(cache) == 0 || count(table) == 0) {
    refuse("key_cache is {} and block_table is {}; expected four axes and two, none of them empty",
           cache, table);
  }
  return {cache[0], cache[1], table[1]};
}

void check_paged_options(const Call& call) {
  refuse_quantized_cache(call);
  if (call.string("kv_cache_layout") != "SEPARATE") {
    refuse_feature(text("the kv_cache_layout {}", call.string("kv_cache_layout")));
  }
  for (const std::string_view name : {"v_head_size", "rotary_offset"}) {
    if (call.integer(name) != 0) refuse_feature(name);
  }
  const DType dtype = call.inputs[0].dtype;
  for (const std::string_view name : {"k_cache_dtype", "v_cache_dtype"}) {
    const std::string& given = call.string(name);
    if (!given.empty() && given != name_of(dtype)) refuse_feature(text("the {} {}", name, given));
  }
  const Int window = call.integer("local_window_size");
  if (window != -1 && window <= 0) {
    refuse("local_window_size is {}; expected -1, or a positive number", window);
  }
}

Sizes paged_sizes(const Call& call) {
  check_paged_options(call);
  const auto& [dtype, query] = call.inputs[0];
  if (query.size() != 2) refuse("query has shape {}; expected [tokens, columns]", query);
  const auto [heads, kv_heads] = head_counts(call);
  const bool separate = given_together(call, "key", "value");
  const Pages pages = pages_of(call);
  const Sizes sizes =
      checked({.batches = 1,
               .heads = heads,
               .kv_heads = kv_heads,
               .queries = query[0],
               .new_keys = query[0],
               .keys = std::min(pages.columns * pages.size, kLongestPaged),
               .features = head_size("query", query[1], heads + (separate ? 0 : 2 * kv_heads)),
               .sequences = sequence_count(call)});
  for (const std::string name : {"key", "value"}) {
    expect_type(call, name, {dtype, {sizes.queries, kv_heads * sizes.features}});
    expect_type(call, name + "_cache",
                {dtype, {pages.count, pages.size, kv_heads, sizes.features}});
  }
  expect_type(call, "past_seqlens", {DType::int32, {sizes.sequences}});
  expect_type(call, "block_table", {DType::int32, {sizes.sequences, pages.columns}});
  expect_type(call, "slot_mapping", {DType::int32, {sizes.queries}});
  check_preparation(call, sizes);
  return sizes;
}

std::vector<TensorType> infer_paged(const Call& call) {
  const Sizes sizes = paged_sizes(call);
  const TensorType& cache = *type_named(call, "key_cache");
  return wanted_outputs(
      call, {{cache.dtype, {sizes.queries, sizes.heads * sizes.features}}, cache, cache});
}

/// Checks the lists, and gives the rotation its positions. Returns each token's slot in the cache.
Slot add_schedule(Planner& planner, Attention& a) {
  const Sizes& sizes = a.sizes;
  const Pages pages = pages_of(planner.call());
  const auto input = [&](std::string_view name) {
    return slot_named(planner, name).value_or(Slot{});
  };
  const Slot table = input("block_table");
  const Slot mapping = input("slot_mapping");
  const Slot positions = planner.scratch(DType::int64, sizes.queries);
  const Slot slots = planner.scratch(DType::int32, sizes.queries);
  a.indirection = {.table = table, .columns = pages.columns, .size = pages.size};
  if (a.rotation) a.rotation->ids = positions;
  Dispatch& dispatch = add_sequences(planner, a, std::max(sizes.queries, table.size()));
  dispatch.reads("past", input("past_seqlens"))
      .reads("table", table)
      .writes("positions", positions)
      .writes("slots", slots)
      .set("MAPPED", mapping.bytes > 0)
      .uniform("pages", pages.count)
      .uniform("page_size", pages.size)
      .uniform("columns", pages.columns)
      .uniform("behind", std::min(a.behind.value_or(sizes.keys), sizes.keys));
  if (mapping.bytes > 0) dispatch.reads("mapping", mapping);
  return slots;
}

Attention lower_paged(Planner& planner) {
  const Call& call = planner.call();
  const Sizes sizes = paged_sizes(call);
  const Pages pages = pages_of(call);
  Attention a = lower_heads(planner, call, sizes);
  if (call.flag("is_causal")) a.ahead = 0;
  const Slot slots = sizes.queries > 0 ? add_schedule(planner, a) : Slot{};

  const Extent whole{1, 1, pages.count * pages.size, sizes.kv_heads * sizes.features};
  const auto append = [&](Source& source, std::string_view name, std::size_t output) {
    const Slot cache = slot_named(planner, name).value_or(Slot{});
    const Heads heads = rotary::positions_first(cache, sizes.k(whole.positions), whole.features);
    rotary::place(planner,
                  {.extent = sizes.k(sizes.queries), .from = source, .to = heads, .places = slots},
                  a.rotation);
    source = {.heads = heads};
    if (output >= call.outputs.size()) return;
    rotary::place(planner,
                  {.extent = whole,
                   .from = {rotary::heads_first(cache, whole)},
                   .to = rotary::heads_first(planner.output(output), whole)},
                  {});
  };
  append(a.k, "key_cache", 1);
  append(a.v, "value_cache", 2);
  return a;
}

/// The reference's view of one sequence.
struct PagedSequence {
  const Call* call;
  Arrays inputs;
  Sizes sizes;
  Int index;
  Tokens tokens;
  Int past;

  [[nodiscard]] const Array* input(std::string_view name) const {
    return array_named(*call, inputs, name);
  }

  [[nodiscard]] Int slot_of(Int position) const {
    const Pages pages = pages_of(*call);
    const Int page = input("block_table")->integer(index * pages.columns + position / pages.size);
    return rotary::checked_position(*call, page, pages.count) * pages.size + position % pages.size;
  }

  [[nodiscard]] Head added(const std::string& name, Int head, Int row) const {
    Head values = given_heads(*call, inputs, sizes, name)(0, head, tokens.first + row);
    if (name != "value") prepare_head(*call, inputs, name.substr(0, 1), past + row, values);
    return values;
  }

  void append(const std::string& name, Array& cache) const {
    const Array* mapping = input("slot_mapping");
    for (Int row = 0; row < tokens.count; ++row) {
      const Int slot =
          mapping != nullptr ? mapping->integer(tokens.first + row) : slot_of(past + row);
      if (slot == -1) continue;
      Int at = rotary::checked_position(*call, slot, cache.shape()[0] * cache.shape()[1]) *
               sizes.kv_heads * sizes.features;
      for (Int head = 0; head < sizes.kv_heads; ++head) {
        for (const double value : added(name, head, row)) cache.set_real(at++, value);
      }
    }
  }

  [[nodiscard]] Formula formula(const Array& keys, const Array& values) const {
    const Int window = call->integer("local_window_size");
    const auto cached = [this, window](const Array& cache) -> HeadAt {
      return [this, window, &cache](Int /*batch*/, Int head, Int position) {
        Head features(std::size_t(sizes.features));
        if (window > 0 && past - position >= window) return features;
        Int at = (slot_of(position) * sizes.kv_heads + head) * sizes.features;
        for (double& value : features) value = cache.real(at++);
        return features;
      };
    };
    Formula f{.sizes = sizes,
              .q = [this](Int /*batch*/, Int head, Int row) { return added("query", head, row); },
              .k = cached(keys),
              .v = cached(values),
              .scale = scale_of(*call, sizes),
              .softcap = call->real("softcap")};
    f.sees = [this, window, causal = call->flag("is_causal")](const Pair& pair) {
      const Int age = past + pair.query - pair.key;
      return (!causal || age >= 0) && (window < 0 || age < window);
    };
    if (const Array* sink = input("head_sink"))
      f.sink = [sink](Int head) { return sink->real(head); };
    return f;
  }
};

void paged_reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const Sizes sizes = paged_sizes(call);
  Array& keys = outputs[call.outputs.size()];
  Array& values = outputs.back();
  std::vector<PagedSequence> sequences;
  for (const Tokens& tokens : checked_sequences(call, inputs, sizes)) {
    const Int index = std::ssize(sequences);
    const Int past =
        tokens.count > 0 ? array_named(call, inputs, "past_seqlens")->integer(index) : 0;
    sequences.push_back({&call, inputs, sizes, index, tokens,
                         rotary::checked_position(call, past, sizes.keys - tokens.count + 1)});
    sequences.back().append("key", keys);
    sequences.back().append("value", values);
  }
  for (const PagedSequence& each : sequences) {
    attend_sequence(each.formula(keys, values), each.tokens, each.past + each.tokens.count,
                    outputs[0]);
  }
  if (call.outputs.size() > 1) outputs[1] = keys;
  if (call.outputs.size() > 2) outputs[2] = values;
}

Sample sample_paged(const Op& op, Rng& rng) {
  const DType dtype = rng.pick(op.dtypes);
  const Sizes sizes = sample_sequences(rng);
  const Int size = rng.pick<Int>({16, 16, 1, 6});
  const Int columns = ceil_div(sizes.keys + rng.size(150), size);
  const bool rotates = rng.one_in(2);
  Sample call{.attributes = {{"num_heads", sizes.heads},
                             {"kv_num_heads", sizes.kv_heads},
                             {"do_rotary", Int{rotates}},
                             {"rotary_interleaved", Int{rotates && rng.one_in(3)}},
                             {"is_causal", Int{!rng.one_in(6)}},
                             {"local_window_size", rng.one_in(3) ? 1 + rng.size(70) : -1},
                             {"softcap", rng.one_in(5) ? 0.5 : 0.0},
                             {std::string(kOutputCount), rng.pick<Int>({1, 3})}}};
  const bool packed = rng.one_in(2);
  call.inputs = {
      {dtype, {sizes.queries, (sizes.heads + (packed ? 2 * sizes.kv_heads : 0)) * sizes.features}}};
  const auto add_two = [&](bool given, const Shape& shape) {
    add_input(call, given, {dtype, shape});
    add_input(call, given, {dtype, shape});
  };
  add_two(!packed, {sizes.queries, sizes.kv_heads * sizes.features});
  add_two(true, {sizes.sequences * columns + rng.size(3), size, sizes.kv_heads, sizes.features});
  add_input(call, true, {DType::int32, {sizes.sequences + 1}});
  add_input(call, true, {DType::int32, {sizes.sequences}});
  add_input(call, true, {DType::int32, {sizes.sequences, columns}});
  add_two(rotates, {columns * size, sizes.features / 2});
  add_input(call, rng.one_in(4), {DType::int32, {sizes.queries}});
  add_input(call, rng.one_in(5), {dtype, {sizes.heads}});
  add_two(rng.one_in(8), {sizes.features});
  return call;
}

Distribution paged_distribution(const Call& call, std::size_t input) {
  const std::string_view name = input_name(call, input);
  const Sizes sizes = paged_sizes(call);
  const Pages pages = pages_of(call);
  if (name == kStarts) return starts_distribution(sizes.sequences, sizes.queries);
  if (name == "past_seqlens") {
    return {Distribution::Kind::positions,
            std::max<Int>(sizes.keys - longest_sampled(sizes), 0) + 1};
  }
  // No two tokens share a slot, and a sequence's pages are not neighbours.
  if (name == "block_table") {
    return {.element = [=](Int i, double /*draw*/) {
      return double(pages.count - 1 -
                    (i % pages.columns * sizes.sequences + i / pages.columns) % pages.count);
    }};
  }
  if (name == "slot_mapping") {
    const Int step = std::max<Int>(pages.count * pages.size / std::max<Int>(sizes.queries, 1), 1);
    return {.element = [=](Int i, double draw) {
      return draw < 0.1 ? -1 : std::floor((double(i) + draw) * double(step));
    }};
  }
  return group_query_distribution(call, input);
}

}  // namespace

Op paged_op() {
  using enum AttributeKind;
  constexpr InputKind kOptional = InputKind::optional;
  return completed({.name = "PagedAttention",
                    .domain = kMicrosoft,
                    .inputs = {{"query"},
                               {"key", kOptional},
                               {"value", kOptional},
                               {.name = "key_cache", .updated = true},
                               {.name = "value_cache", .updated = true},
                               {kStarts},
                               {"past_seqlens"},
                               {"block_table"},
                               {"cos_cache", kOptional},
                               {"sin_cache", kOptional},
                               {"slot_mapping", kOptional},
                               {"head_sink", kOptional},
                               {"q_norm_weight", kOptional},
                               {"k_norm_weight", kOptional},
                               {"k_scale", kOptional},
                               {"v_scale", kOptional},
                               {"attention_metadata", kOptional}},
                    .outputs = {"output", "key_cache_out", "value_cache_out"},
                    .attributes = {{.name = "num_heads", .required = true},
                                   {.name = "kv_num_heads", .required = true},
                                   {"scale", real},
                                   {"softcap", real, 0.0},
                                   {"is_causal", flag, Int{1}},
                                   {"local_window_size", integer, Int{-1}},
                                   {"do_rotary", flag, Int{0}},
                                   {"rotary_interleaved", flag, Int{0}},
                                   {"qk_norm_epsilon", real, double{1e-6F}},
                                   {"rotary_offset", integer, Int{0}},
                                   {"v_head_size", integer, Int{0}},
                                   {"kv_cache_layout", string, "SEPARATE"},
                                   {"k_quant_type", string, "NONE"},
                                   {"v_quant_type", string, "NONE"},
                                   {"k_cache_dtype", string, ""},
                                   {"v_cache_dtype", string, ""},
                                   {kOutputCount, integer, Int{1}}},
                    .infer = infer_paged,
                    .reference = ForTools<Reference>(paged_reference),
                    .rounding =
                        [](const Call& call, Arrays inputs) {
                          return group_query_rounding(call, inputs, paged_sizes(call));
                        },
                    .sample = sample_paged,
                    .distribution = paged_distribution},
                   {.sizes = paged_sizes, .lower = lower_paged});
}

}  // namespace wgk::attention
