// Microsoft's PackedMultiHeadAttention and PackedAttention: MultiHeadAttention and Attention for
// sequences without their padding. That is always on the right, so only token_offset's shape
// counts.

#include <algorithm>

#include "core/magnitudes.h"
#include "ops/attention/projecting.h"
#include "ops/attention/sequences.h"

namespace wgk::attention {
namespace {

bool projects(const Call& call) { return call.input_named("weights").has_value(); }
bool is_interleaved(const Call& call) { return call.inputs[0].rank() == 4; }

/// The features of a head of Q, and of V.
std::pair<Int, Int> packed_features(const Call& call, Int heads) {
  const auto& [dtype, first] = call.inputs[0];
  if (projects(call)) {
    if (first.size() != 2 || call.inputs[1].rank() != 2) {
      refuse("input is {} and weights is {}; expected two axes each", first, call.inputs[1].shape);
    }
    const Shape widths = projection_widths(call);
    return {head_size("Q", widths[0], heads), head_size("V", widths[2], heads)};
  }
  const bool separate = given_together(call, "key", "value");
  if (first.size() != (separate ? 2 : 4)) {
    refuse("query has shape {}; expected two axes with a key and a value, and four without", first);
  }
  if (!separate) {
    expect_type(call, "query", {dtype, {first[0], heads, 3, first[3]}});
    return {first[3], first[3]};
  }
  const Int columns = call.inputs[2].rank() == 2 ? call.inputs[2].shape[1] : first[1];
  expect_type(call, "key", call.inputs[0]);
  expect_type(call, "value", {dtype, {first[0], columns}});
  return {head_size("query", first[1], heads), head_size("value", columns, heads)};
}

Sizes packed_sizes(const Call& call) {
  const DType dtype = call.inputs[0].dtype;
  const Int heads = call.integer("num_heads");
  const auto [features, value_features] = packed_features(call, heads);
  const Int sequences = sequence_count(call);
  const Shape& offsets = type_named(call, "token_offset")->shape;
  const Int longest = offsets.empty() ? 0 : offsets.back();
  expect_type(call, "token_offset", {DType::int32, {sequences, longest}});
  const Int tokens = call.inputs[0].shape[0];
  if (tokens > sequences * longest) {
    refuse("there are {} tokens; token_offset has room for {}", tokens, sequences * longest);
  }
  const Sizes sizes = checked({.batches = 1,
                               .heads = heads,
                               .kv_heads = heads,
                               .queries = tokens,
                               .new_keys = tokens,
                               .keys = longest,
                               .features = features,
                               .value_features = value_features,
                               .sequences = sequences});
  expect_type(call, "bias", {dtype, {heads * (2 * features + value_features)}});
  expect_mask(call, "attention_bias", {sequences, heads, longest, longest}, {dtype});
  return sizes;
}

std::vector<TensorType> infer_packed(const Call& call) {
  const Sizes sizes = packed_sizes(call);
  return {{call.inputs[0].dtype, {sizes.queries, sizes.heads * sizes.value_features}}};
}

Attention lower_given(const Planner& planner, const Sizes& sizes) {
  const Int features = sizes.features;
  const auto source = [&](Int part, const Extent& extent) {
    return Source{
        .heads =
            is_interleaved(planner.call())
                ? Heads{planner.input(0), part * features, 0, 3 * features,
                        3 * features * sizes.heads}
                : heads_of(planner.input(std::size_t(part)).shaped(joined_shape(extent)), extent),
        .bias = slot_named(planner, "bias"),
        .bias_offset = part * sizes.heads * features};
  };
  return {.sizes = sizes,
          .q = source(0, sizes.q()),
          .k = source(1, sizes.q()),
          .v = source(2, sizes.y()),
          .y = heads_of(planner.output().shaped(joined_shape(sizes.y())), sizes.y())};
}

Attention lower_packed(Planner& planner) {
  const Call& call = planner.call();
  const Sizes sizes = packed_sizes(call);
  Attention a = projects(call) ? lower_projection(planner, sizes) : lower_given(planner, sizes);
  a.scale = scale_of(call, sizes);
  if (const std::optional<Mask> bias = mask_named(planner, "attention_bias")) a.masks = {*bias};
  add_sequences(planner, a);
  return a;
}

/// Q, K and V with their bias, side by side.
Array joined_heads(const Call& call, Arrays inputs, const Sizes& sizes) {
  if (projects(call)) return projected(call, inputs);
  const Int width = sizes.heads * sizes.features;
  const Int columns = 2 * width + sizes.heads * sizes.value_features;
  const Array* bias = array_named(call, inputs, "bias");
  Array joined({DType::float64, {sizes.queries, columns}});
  for (Int i = 0; i < joined.size(); ++i) {
    const Int part = std::min<Int>(i % columns / width, 2);
    const Int column = i % columns - part * width;
    const double value = is_interleaved(call)
                             ? element(*inputs[0], {i / columns, column / sizes.features, part,
                                                    column % sizes.features})
                             : element(*inputs[std::size_t(part)], {i / columns, column});
    joined.set_real(i, value + (bias != nullptr ? bias->real(i % columns) : 0));
  }
  return joined;
}

void packed_reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const Sizes sizes = packed_sizes(call);
  const Array joined = joined_heads(call, inputs, sizes);
  Int sequence = 0;
  for (const Tokens& tokens : checked_sequences(call, inputs, sizes)) {
    const auto part = [&](Int index, Int features) -> HeadAt {
      return [&, all = heads_in(joined, features, index * sizes.heads * sizes.features)](
                 Int batch, Int head, Int position) {
        return all(batch, head, tokens.first + position);
      };
    };
    Formula formula{.sizes = sizes,
                    .q = part(0, sizes.features),
                    .k = part(1, sizes.features),
                    .v = part(2, sizes.value_features),
                    .scale = scale_of(call, sizes)};
    if (const Array* bias = array_named(call, inputs, "attention_bias")) {
      formula.masked = [bias, sequence](const Pair& p, double score) {
        return score + element(*bias, {sequence, p.head, p.query, p.key});
      };
    }
    attend_sequence(formula, tokens, tokens.count, outputs[0]);
    ++sequence;
  }
}

Tolerance packed_rounding(const Call& call, Arrays inputs) {
  const Sizes sizes = packed_sizes(call);
  const Array joined = joined_heads(call, inputs, sizes);
  const double typical = root_mean_square(joined);
  return rounding(call, sizes, scale_of(call, sizes),
                  {.q = projects(call) ? 2 * typical : typical,
                   .k = typical,
                   .v = largest_finite(joined),
                   .bias = largest_bias(array_named(call, inputs, "attention_bias")),
                   .prepared = call.input_named("bias").has_value()});
}

Sample sample_packed(const Op& op, Rng& rng) {
  const DType dtype = rng.pick(op.dtypes);
  const Sizes sizes = sample_sequences(rng);
  const Int heads = rng.between(1, 3);
  const bool weighted = op.inputs[1].name == "weights";
  const bool interleaved = !weighted && rng.one_in(3);
  const Shape widths{heads * sizes.features, heads * sizes.features,
                     heads * (interleaved ? sizes.features : sizes.value_features)};
  const Int columns = widths[0] + widths[1] + widths[2];
  Sample call{.attributes = {{"num_heads", heads}}};
  if (weighted) {
    const Int hidden = rng.pick<Int>({4, 16});
    call.inputs = {{dtype, {sizes.queries, hidden}}, {dtype, {hidden, columns}}};
    if (widths[2] != widths[0]) call.attributes["qkv_hidden_sizes"] = widths;
  } else {
    call.inputs = {{dtype, interleaved ? Shape{sizes.queries, heads, 3, sizes.features}
                                       : Shape{sizes.queries, widths[0]}}};
    add_input(call, !interleaved, {dtype, {sizes.queries, widths[1]}});
    add_input(call, !interleaved, {dtype, {sizes.queries, widths[2]}});
  }
  add_input(call, weighted || rng.one_in(3), {dtype, {columns}});
  add_input(call, true, {DType::int32, {sizes.sequences, sizes.keys}});
  add_input(call, true, {DType::int32, {sizes.sequences + 1}});
  add_input(call, rng.one_in(3),
            {dtype, {rng.one_in(2) ? 1 : sizes.sequences, heads, sizes.keys, sizes.keys}});
  return call;
}

Distribution packed_distribution(const Call& call, std::size_t input) {
  const std::string_view name = input_name(call, input);
  if (name == kStarts) return starts_distribution(sequence_count(call), call.inputs[0].shape[0]);
  return {.kind = Distribution::Kind::numbers, .finite = name != "attention_bias"};
}

Op packed_form(std::string_view name, std::vector<InputSpec> inputs, const AttributeSpec& own) {
  inputs.insert(inputs.end(),
                {{"token_offset"}, {kStarts}, {"attention_bias", InputKind::optional}});
  return completed(
      {.name = name,
       .domain = kMicrosoft,
       .inputs = inputs,
       .outputs = {"output"},
       .attributes = {{.name = "num_heads", .required = true}, {"scale", AttributeKind::real}, own},
       .infer = infer_packed,
       .reference = ForTools<Reference>(packed_reference),
       .rounding = packed_rounding,
       .sample = sample_packed,
       .distribution = packed_distribution},
      {.sizes = packed_sizes, .lower = lower_packed});
}

}  // namespace

Op packed_op() {
  return packed_form("PackedAttention", {{"input"}, {"weights"}, {"bias"}},
                     {"qkv_hidden_sizes", AttributeKind::integers});
}

Op packed_multi_head_op() {
  constexpr InputKind kOptional = InputKind::optional;
  return packed_form("PackedMultiHeadAttention",
                     {{"query"}, {"key", kOptional}, {"value", kOptional}, {"bias", kOptional}},
                     {"mask_filter_value", AttributeKind::real});
}

}  // namespace wgk::attention
