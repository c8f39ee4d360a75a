// Microsoft's GroupQueryAttention, and CachedAttention, which is the same with its cache updated in
// place. There the cache's capacity, or a smaller total_sequence_length, only bounds the lengths,
// so that one plan serves every token of a conversation.

#include "ops/attention/group_query.h"

#include <algorithm>

namespace wgk::attention {
namespace {

bool in_place(const Call& call) { return call.op->domain == kWgk; }

void check_options(const Call& call) {
  refuse_quantized_cache(call);
  if (call.input_named("query_seqlens")) refuse_feature("the input query_seqlens");
  if (call.flag("sliding_window_cache")) refuse_feature("sliding_window_cache");
  const Int window = call.integer("local_window_size");
  if (window != -1 && (window <= 0 || !call.flag("causal"))) {
    refuse("local_window_size is {}; expected -1, or a positive number where causal is 1", window);
  }
}

/// Returns how many positions the tables have.
Int check_rotation(const Call& call, const Sizes& sizes) {
  const bool has_tables = given_together(call, "cos_cache", "sin_cache");
  if (!call.flag("do_rotary")) return kMaxElements;
  if (!has_tables) refuse("do_rotary is 1, so cos_cache and sin_cache are required");
  const Shape& table = type_named(call, "cos_cache")->shape;
  if (table.size() != 2 || table[0] == 0 || table[1] == 0 || 2 * table[1] > sizes.features) {
    refuse("cos_cache has shape {}; expected [positions, 1 to {}]", table, sizes.features / 2);
  }
  expect_type(call, "cos_cache", {call.inputs[0].dtype, table});
  expect_type(call, "sin_cache", {call.inputs[0].dtype, table});
  expect_type(call, "position_ids", {DType::int64, {sizes.batches, sizes.queries}});
  if (!call.input_named("position_ids")) return table[0];
  if (sizes.new_keys != sizes.queries && sizes.new_keys != 0) {
    refuse("position_ids serve {} queries, but there are {} new keys", sizes.queries,
           sizes.new_keys);
  }
  return kMaxElements;
}

void find_lengths(const Call& call, Sizes& sizes) {
  const Int positions = check_preparation(call, sizes);
  if (given_together(call, "past_key", "past_value")) {
    const Shape& past = type_named(call, "past_key")->shape;
    sizes.past = past.size() == 4 ? past[2] : 0;
  }
  const Int total = call.has(kTotal) ? scalar_attribute(call, kTotal) : sizes.past;
  sizes.capacity = in_place(call) ? sizes.past : std::max(sizes.past, total);
  sizes.keys = in_place(call) ? std::min({total, sizes.past, positions}) : total;
  const Int least = std::max({sizes.queries, sizes.new_keys, Int{1}});
  if (sizes.keys < least || sizes.keys > sizes.past + sizes.new_keys) {
    refuse(
        "the longest sequence has {} positions; expected from {}, for the new ones, to {}, with "
        "the cache's",
        sizes.keys, least, sizes.past + (in_place(call) ? 0 : sizes.new_keys));
  }
  if (sizes.keys > positions) {
    refuse("{} is {}, but cos_cache has only {} positions", kTotal, total, positions);
  }
}

}  // namespace

bool is_packed(const Call& call) { return !call.input_named("key"); }

bool has_whole_lengths(const Call& call) { return !call.input_named("seqlens_k"); }
std::string_view lengths_name(const Call& call) {
  return has_whole_lengths(call) ? "key_total_sequence_lengths" : "seqlens_k";
}

double norm_epsilon(const Call& call, std::string_view own) {
  return call.real(call.has(own) ? own : "qk_norm_epsilon");
}

ScoresOutput::After shown_step(const Call& call) {
  return call.integer("qk_output") == 1 ? ScoresOutput::After::masks : ScoresOutput::After::softmax;
}

void refuse_quantized_cache(const Call& call) {
  for (const std::string_view name : {"k_quant_type", "v_quant_type"}) {
    if (call.string(name) != "NONE") refuse_feature(text("a quantized cache ({})", name));
  }
  for (const std::string_view name : {"k_scale", "v_scale"}) {
    if (call.input_named(name)) refuse_feature(text("the input {}", name));
  }
}

Int check_preparation(const Call& call, const Sizes& sizes) {
  const DType dtype = call.inputs[0].dtype;
  expect_type(call, "head_sink", {dtype, {sizes.heads}});
  given_together(call, "q_norm_weight", "k_norm_weight");
  expect_type(call, "q_norm_weight", {dtype, {sizes.features}});
  expect_type(call, "k_norm_weight", {dtype, {sizes.features}});
  return check_rotation(call, sizes);
}

Sizes group_query_sizes(const Call& call) {
  check_options(call);
  const auto& [dtype, query] = call.inputs[0];
  if (query.size() != 3) refuse("query has shape {}; expected three axes", query);
  const auto [heads, kv_heads] = head_counts(call);
  const bool packed = !given_together(call, "key", "value");
  const Shape& key = packed ? query : type_named(call, "key")->shape;
  Sizes sizes =
      checked({.batches = query[0],
               .heads = heads,
               .kv_heads = kv_heads,
               .queries = query[1],
               .new_keys = key.size() == 3 ? key[1] : 0,
               .features = head_size("query", query[2], heads + (packed ? 2 * kv_heads : 0))});
  for (const std::string_view name : {"key", "value"}) {
    expect_type(call, name, {dtype, joined_shape(sizes.k(sizes.new_keys))});
  }
  find_lengths(call, sizes);
  for (const std::string_view name : {"past_key", "past_value"}) {
    expect_type(call, name, {dtype, shape_of(sizes.k(sizes.past))});
  }
  // Exporters give it as a column, too.
  const TensorType& lengths = *type_named(call, lengths_name(call));
  expect_type(
      call, lengths_name(call),
      {DType::int32, lengths.size() == sizes.batches ? lengths.shape : Shape{sizes.batches}});
  Shape biased = sizes.scores();
  if (const TensorType* bias = type_named(call, "attention_bias");
      bias != nullptr && bias->rank() > 0) {
    biased[3] = std::max(biased[3], bias->shape.back());
  }
  expect_mask(call, "attention_bias", biased, {dtype});
  return sizes;
}

std::vector<TensorType> infer_group_query(const Call& call) {
  const Sizes sizes = group_query_sizes(call);
  const DType dtype = call.inputs[0].dtype;
  std::vector<TensorType> outputs{{dtype, joined_shape(sizes.y())}};
  if (in_place(call)) return outputs;
  outputs.insert(outputs.end(), 2, {dtype, shape_of(sizes.k(sizes.capacity))});
  const Int shown = call.integer("qk_output");
  if (shown < 0 || shown > 2) refuse("qk_output is {}; expected 0, 1 or 2", shown);
  if (shown != 0) outputs.push_back({dtype, sizes.scores()});
  return wanted_outputs(call, outputs);
}

Attention lower_heads(const Planner& planner, const Call& call, const Sizes& sizes) {
  const bool rotates = call.flag("do_rotary");
  const auto slot = [&](std::string_view name) {
    return slot_named(planner, name).value_or(Slot{});
  };
  const auto heads = [&](std::string_view name, const Extent& extent, Int heads_before) {
    if (!is_packed(call)) return heads_of(slot(name).shaped(joined_shape(extent)), extent);
    return rotary::positions_first(slot("query"), extent, call.inputs[0].shape.back(),
                                   heads_before * sizes.features);
  };
  Attention a{.sizes = sizes,
              .q = {.heads = heads("query", sizes.q(), 0),
                    .norm = slot_named(planner, "q_norm_weight"),
                    .epsilon = norm_epsilon(call, "q_norm_epsilon"),
                    .rotated = rotates},
              .k = {.heads = heads("key", sizes.k(sizes.new_keys), sizes.heads),
                    .norm = slot_named(planner, "k_norm_weight"),
                    .epsilon = norm_epsilon(call, "k_norm_epsilon"),
                    .rotated = rotates},
              .v = {.heads = heads("value", sizes.v(sizes.new_keys), sizes.heads + sizes.kv_heads)},
              .y = heads_of(planner.output().shaped(joined_shape(sizes.y())), sizes.y()),
              .scale = scale_of(call, sizes),
              .softcap = call.real("softcap"),
              .sink = slot_named(planner, "head_sink")};
  if (rotates) {
    const Shape& table = type_named(call, "cos_cache")->shape;
    a.rotation = {.cos = slot("cos_cache"),
                  .sin = slot("sin_cache"),
                  .pairs = table[1],
                  .interleaved = call.flag("rotary_interleaved"),
                  .ids = slot_named(planner, "position_ids"),
                  .rows = table[0]};
  }
  if (const Int window = call.integer("local_window_size"); window > 0) a.behind = window - 1;
  return a;
}

Attention lower_group_query(Planner& planner, const Call& call) {
  const Sizes sizes = group_query_sizes(call);
  const auto slot = [&](std::string_view name) {
    return slot_named(planner, name).value_or(Slot{});
  };
  Attention a = lower_heads(planner, call, sizes);
  a.lengths = {.kind = Lengths::Kind::last, .slot = slot("seqlens_k")};
  a.smooth = call.integer("smooth_softmax") == 1;
  if (in_place(call)) {
    a.cache = {.k = rotary::heads_first(slot("past_key"), sizes.k(sizes.capacity)),
               .v = rotary::heads_first(slot("past_value"), sizes.v(sizes.capacity)),
               .in_place = true};
  } else {
    a.cache = present_cache(planner, a);
  }
  if (call.flag("causal")) a.ahead = 0;
  if (const std::optional<Mask> bias = mask_named(planner, "attention_bias")) a.masks = {*bias};
  if (call.outputs.size() > 3)
    a.scores = {.step = shown_step(call), .slot = planner.output(3), .hidden = 0};
  return a;
}

namespace {

Sample sample_group_query(const Op& op, Rng& rng) {
  const DType dtype = rng.pick(op.dtypes);
  Sizes sizes = sample_sizes(rng);
  sizes.queries = std::max<Int>(sizes.queries, 1);
  const Int total = sizes.queries + sizes.new_keys;
  const bool shares = op.domain == kWgk || rng.one_in(2);
  const Int past = shares ? total + rng.size(40) : sizes.new_keys;
  const bool rotates = !rng.one_in(3);
  const bool causal = !rng.one_in(6);
  Sample call{.attributes = {{"num_heads", sizes.heads},
                             {"kv_num_heads", sizes.kv_heads},
                             {std::string(kTotal), Shape{total}},
                             {"do_rotary", Int{rotates}},
                             {"rotary_interleaved", Int{rotates && rng.one_in(3)}},
                             {"causal", Int{causal}},
                             {"local_window_size", causal && rng.one_in(3) ? 1 + rng.size(70) : -1},
                             {"softcap", rng.one_in(5) ? 0.5 : 0.0}}};
  if (op.domain != kWgk) {
    const Int outputs = rng.pick<Int>({3, 3, 3, 1, 4});
    call.attributes["qk_output"] = outputs == 4 ? rng.between(1, 2) : 0;
    call.attributes.emplace(kOutputCount, outputs);
  }
  const bool packed = rng.one_in(2);
  const Int all_heads = sizes.heads + (packed ? 2 * sizes.kv_heads : 0);
  call.inputs = {{dtype, {sizes.batches, sizes.queries, all_heads * sizes.features}}};
  const auto add_two = [&](bool given, const Shape& shape) {
    add_input(call, given, {dtype, shape});
    add_input(call, given, {dtype, shape});
  };
  add_two(!packed, joined_shape(sizes.k(sizes.queries)));
  add_two(past > 0, shape_of(sizes.k(past)));
  add_input(call, true, {DType::int32, {sizes.batches}});
  add_input(call, false, {});
  add_two(rotates, {total + rng.size(9),
                    rng.one_in(3) ? std::min<Int>(sizes.features / 3, 16) : sizes.features / 2});
  add_input(call, rotates && rng.one_in(5), {DType::int64, {sizes.batches, sizes.queries}});
  add_input(call, rng.one_in(5), {dtype, {1, sizes.heads, sizes.queries, total}});
  add_input(call, rng.one_in(5), {dtype, {sizes.heads}});
  add_two(false, {});
  add_two(rng.one_in(8), {sizes.features});
  return call;
}

}  // namespace

Distribution group_query_distribution(const Call& call, std::size_t input) {
  using enum Distribution::Kind;
  const std::string_view name = input_name(call, input);
  if (name == "seqlens_k") return {positions, group_query_sizes(call).keys};
  if (name == "position_ids") {
    return {positions, call.flag("do_rotary") ? type_named(call, "cos_cache")->shape[0] : 1};
  }
  // A rotation may come before or after the normalisation's one factor, which infinities would
  // show.
  const bool normalized = call.input_named("q_norm_weight").has_value();
  return {.kind = numbers,
          .finite = name.ends_with("value") || name == "value_cache" ||
                    (input == 0 && is_packed(call)) || normalized};
}

Op group_query_op() {
  using enum AttributeKind;
  constexpr InputKind kOptional = InputKind::optional;
  return completed(
      {.name = "GroupQueryAttention",
       .domain = kMicrosoft,
       .inputs = {{"query"},
                  {"key", kOptional},
                  {"value", kOptional},
                  {"past_key", kOptional},
                  {"past_value", kOptional},
                  {"seqlens_k"},
                  {kTotal, InputKind::attribute},
                  {"cos_cache", kOptional},
                  {"sin_cache", kOptional},
                  {"position_ids", kOptional},
                  {"attention_bias", kOptional},
                  {"head_sink", kOptional},
                  {"k_scale", kOptional},
                  {"v_scale", kOptional},
                  {"q_norm_weight", kOptional},
                  {"k_norm_weight", kOptional},
                  {"query_seqlens", kOptional}},
       .outputs = {"output", "present_key", "present_value", "output_qk"},
       .attributes = {{.name = "num_heads", .required = true},
                      {.name = "kv_num_heads", .required = true},
                      {.name = kTotal, .kind = integers, .required = true},
                      {"scale", real},
                      {"softcap", real, 0.0},
                      {"causal", flag, Int{1}},
                      {"local_window_size", integer, Int{-1}},
                      {"do_rotary", flag, Int{0}},
                      {"rotary_interleaved", flag, Int{0}},
                      {"smooth_softmax", integer, Int{-1}},
                      {"qk_norm_epsilon", real, double{1e-6F}},
                      {"q_norm_epsilon", real},
                      {"k_norm_epsilon", real},
                      {"qk_output", integer, Int{0}},
                      {"sliding_window_cache", flag, Int{0}},
                      {"k_quant_type", string, "NONE"},
                      {"v_quant_type", string, "NONE"},
                      {"kv_cache_bit_width", integer},
                      {kOutputCount, integer, Int{1}}},
       .infer = infer_group_query,
       .reference =
           ForTools<Reference>([](const Call& call, Arrays inputs, std::span<Array> outputs) {
             group_query_reference(call, inputs, outputs, {});
           }),
       .rounding =
           [](const Call& call, Arrays inputs) {
             return group_query_rounding(call, inputs, group_query_sizes(call));
           },
       .flops = [](const Call& call) { return flops_of(group_query_sizes(call)); },
       .sample = sample_group_query,
       .distribution = group_query_distribution},
      {.sizes = group_query_sizes,
       .lower = [](Planner& planner) { return lower_group_query(planner, planner.call()); }});
}

Op cached_op() {
  Op op = group_query_op();
  op.name = "CachedAttention";
  op.domain = kWgk;
  op.outputs.resize(1);
  for (InputSpec& input : op.inputs) {
    if (input.name.starts_with("past_")) input = {.name = input.name, .updated = true};
  }
  std::ranges::find(op.attributes, kTotal, &AttributeSpec::name)->required = false;
  return op;
}

}  // namespace wgk::attention
