// Microsoft's MultiHeadAttention, and DecoderMaskedMultiHeadAttention, its form for one query.

#include <algorithm>

#include "core/magnitudes.h"
#include "ops/attention/padding.h"

namespace wgk::attention {
namespace {

constexpr std::string_view kBeams = "cache_indirection";

bool is_decoder(const Call& call) { return call.has("output_qk"); }
std::string_view padding_name(const Call& call) {
  return is_decoder(call) ? "mask_index" : "key_padding_mask";
}

/// Keys and values with four axes come from an earlier step, and have their bias already.
bool is_projected(const Call& call) {
  return call.input_named("value") && call.inputs[1].rank() == 4;
}

Sizes multi_head_inputs(const Call& call) {
  const auto& [dtype, query] = call.inputs[0];
  const Int heads = call.integer("num_heads");
  const TensorType* key = type_named(call, "key");
  const TensorType* value = type_named(call, "value");
  if (is_decoder(call) && (query.size() != 3 || query[1] != 1)) {
    refuse("query has shape {}; expected [batch, 1, columns]", query);
  }
  if (is_decoder(call) && !given_together(call, "key", "value")) {
    return {.batches = query[0],
            .heads = heads,
            .kv_heads = heads,
            .queries = 1,
            .new_keys = 1,
            .features = head_size("query", query[2], 3 * std::clamp<Int>(heads, 0, kMaxElements))};
  }
  if (query.size() != (key == nullptr ? 5 : 3) || (key == nullptr && value != nullptr)) {
    refuse("query has shape {}; expected three axes with a key, and five with no key or value",
           query);
  }
  Sizes sizes{.batches = query[0],
              .heads = heads,
              .kv_heads = heads,
              .queries = query[1],
              .new_keys = query[1],
              .features = key == nullptr ? query[4] : head_size("query", query[2], heads)};
  if (key == nullptr) {
    expect_type(call, "query", {dtype, {query[0], query[1], heads, 3, query[4]}});
    return sizes;
  }
  if (key->rank() < 3 || (value != nullptr && value->rank() != key->rank())) {
    refuse("key has shape {}; expected three or four axes, as value has, or five without it",
           key->shape);
  }
  sizes.new_keys = key->shape[is_projected(call) ? 2 : 1];
  if (value == nullptr) {
    expect_type(call, "key", {dtype, {query[0], sizes.new_keys, heads, 2, sizes.features}});
    return sizes;
  }
  sizes.value_features =
      is_projected(call) ? value->shape[3] : head_size("value", value->shape[2], heads);
  const auto laid_out = is_projected(call) ? shape_of : joined_shape;
  expect_type(call, "key", {dtype, laid_out(sizes.k(sizes.new_keys))});
  expect_type(call, "value", {dtype, laid_out(sizes.v(sizes.new_keys))});
  return sizes;
}

void check_beams(const Call& call, const Sizes& sizes) {
  const TensorType* table = type_named(call, kBeams);
  const Int given = call.has("beam_width") ? scalar_attribute(call, "beam_width") : 0;
  if (table == nullptr) {
    if (given > 1 && sizes.past > 0) refuse("beam_width is {}, so {} is required", given, kBeams);
    return;
  }
  const Shape& shape = table->shape;
  if (table->dtype != DType::int32 || shape.size() != 3 || shape[0] * shape[1] != sizes.batches ||
      shape[2] < earlier_keys(sizes) || (given > 0 && given != shape[1])) {
    refuse("{} is {} {}; expected int32 [batch, beam_width, {} or more], with {} beams in all",
           kBeams, table->dtype, shape, earlier_keys(sizes), sizes.batches);
  }
}

Sizes multi_head_sizes(const Call& call) {
  Sizes sizes = multi_head_inputs(call);
  if (given_together(call, "past_key", "past_value") && type_named(call, "past_key")->rank() == 4) {
    sizes.past = type_named(call, "past_key")->shape[2];
  }
  sizes = with_padding(call, padding_name(call), sizes);
  if (is_decoder(call) && call.flag("past_present_share_buffer") && sizes.past > 0 &&
      !call.has("past_sequence_length")) {
    refuse("past_present_share_buffer is 1, so past_sequence_length is required");
  }
  check_beams(call, sizes);
  const DType dtype = call.inputs[0].dtype;
  expect_type(call, "past_key", {dtype, shape_of(sizes.k(sizes.past))});
  expect_type(call, "past_value", {dtype, shape_of(sizes.v(sizes.past))});
  expect_type(call, "bias", {dtype, {sizes.heads * (2 * sizes.features + sizes.value_features)}});
  return sizes;
}

std::vector<TensorType> infer_multi_head(const Call& call) {
  const Sizes sizes = multi_head_sizes(call);
  const DType dtype = call.inputs[0].dtype;
  return wanted_outputs(call, {{dtype, joined_shape(sizes.y())},
                               {dtype, shape_of(sizes.k(sizes.capacity))},
                               {dtype, shape_of(sizes.v(sizes.capacity))},
                               {dtype, sizes.scores()}});
}

/// Which input holds Q (0), K (1) or V (2): the last of them that is given holds those after it
/// too.
std::size_t holder_of(const Call& call, Int part) {
  const Int last = call.input_named("value") ? 2 : call.input_named("key") ? 1 : 0;
  return static_cast<std::size_t>(std::min(part, last));
}

bool has_bias(const Call& call, Int part) {
  return call.input_named("bias") && (part == 0 || !is_projected(call));
}

Attention lower_multi_head(Planner& planner) {
  const Call& call = planner.call();
  const Sizes sizes = multi_head_sizes(call);
  const auto source = [&](Int part, const Extent& extent) {
    const std::size_t holder = holder_of(call, part);
    const ShapedSlot tensor = planner.shaped_input(holder);
    Source made{.heads = heads_of(tensor, extent),
                .bias_offset = part * sizes.heads * sizes.features};
    if (tensor.shape.size() == 5) {
      const Shape strides = strides_of(tensor.shape);
      made.heads = {tensor.slot, (part - static_cast<Int>(holder)) * strides[3], strides[0],
                    strides[2], strides[1]};
    } else if (holder == 0) {
      made.heads.offset = made.bias_offset;
    }
    if (has_bias(call, part)) made.bias = slot_named(planner, "bias");
    return made;
  };
  Attention a{.sizes = sizes,
              .q = source(0, sizes.q()),
              .k = source(1, sizes.k(sizes.new_keys)),
              .v = source(2, sizes.v(sizes.new_keys)),
              .y = heads_of(planner.output().shaped(call.outputs[0].shape), sizes.y())};
  a.cache = present_cache(planner, a);
  if (const auto table = call.input_named(kBeams); table && earlier_keys(sizes) > 0) {
    const auto [slot, shape] = planner.shaped_input(*table);
    a.indirection = {
        .kind = Indirection::Kind::beams, .table = slot, .columns = shape[2], .size = shape[1]};
  }
  lower_padding(planner, padding_name(call), a);
  if (call.outputs.size() > 3) {
    a.scores = {.step = ScoresOutput::After::masks,
                .slot = planner.output(3),
                .hidden = std::numeric_limits<float>::lowest()};
  }
  return a;
}

HeadAt through_beams(const Call& call, const Array& table, Int earlier, const HeadAt& heads) {
  return [&call, &table, earlier, heads](Int batch, Int head, Int position) {
    if (position >= earlier) return heads(batch, head, position);
    const Int width = table.shape()[1];
    const Int beam = table.integer(batch * table.shape()[2] + position);
    return heads(batch / width * width + rotary::checked_position(call, beam, width), head,
                 position);
  };
}

void multi_head_reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const Sizes sizes = multi_head_sizes(call);
  const auto given = [&](Int part, Int features) -> HeadAt {
    const Int within = part - static_cast<Int>(holder_of(call, part));
    const Array* bias = has_bias(call, part) ? array_named(call, inputs, "bias") : nullptr;
    return [=, array = inputs[holder_of(call, part)]](Int batch, Int head, Int position) {
      const bool packed = array->type().rank() == 5;
      Head values = packed ? Head(static_cast<std::size_t>(features))
                           : heads_in(*array, features, within * sizes.heads * features)(
                                 batch, head, position);
      Int i = 0;
      for (double& value : values) {
        if (packed) value = element(*array, {batch, position, head, within, i});
        if (bias != nullptr)
          value += bias->real(part * sizes.heads * sizes.features + head * features + i);
        ++i;
      }
      return values;
    };
  };
  Formula formula{.sizes = sizes,
                  .q = given(0, sizes.features),
                  .k = after(array_named(call, inputs, "past_key"), earlier_keys(sizes),
                             given(1, sizes.features)),
                  .v = after(array_named(call, inputs, "past_value"), earlier_keys(sizes),
                             given(2, sizes.value_features)),
                  .scores = outputs.size() > 3 ? &outputs[3] : nullptr,
                  .step = ScoresOutput::After::masks,
                  .hidden = std::numeric_limits<float>::lowest()};
  formula_padding(call, inputs, padding_name(call), formula);
  const auto store_present = [&](std::size_t output, std::string_view past, const HeadAt& heads,
                                 const Extent& extent) {
    if (output >= outputs.size()) return;
    if (sizes.capacity > sizes.keys) outputs[output] = *array_named(call, inputs, past);
    store_heads(outputs[output], heads, extent);
  };
  store_present(1, "past_key", formula.k, sizes.k(sizes.keys));
  store_present(2, "past_value", formula.v, sizes.v(sizes.keys));
  if (const Array* table = array_named(call, inputs, kBeams)) {
    formula.k = through_beams(call, *table, earlier_keys(sizes), formula.k);
    formula.v = through_beams(call, *table, earlier_keys(sizes), formula.v);
  }
  attend(formula, outputs[0]);
}

Tolerance multi_head_rounding(const Call& call, Arrays inputs) {
  const Sizes sizes = multi_head_sizes(call);
  const Array* bias = array_named(call, inputs, "bias");
  const double shift = bias != nullptr ? root_mean_square(*bias) : 0;
  Magnitudes magnitudes{.q = root_mean_square(*inputs[0]) + shift,
                        .k = root_mean_square(*inputs[holder_of(call, 1)]) + shift,
                        .v = largest_finite(*inputs[holder_of(call, 2)]) +
                             (bias != nullptr ? largest_finite(*bias) : 0),
                        .bias = padding_bias(call, inputs, padding_name(call)),
                        .prepared = bias != nullptr};
  magnitudes.include(array_named(call, inputs, "past_key"),
                     array_named(call, inputs, "past_value"));
  return rounding(call, sizes, scale_of(call, sizes), magnitudes);
}

Sample sample_multi_head(const Op& op, Rng& rng) {
  const DType dtype = rng.pick(op.dtypes);
  Sizes sizes = sample_sizes(rng);
  sizes.kv_heads = sizes.heads = rng.between(1, 3);
  const Int packed = rng.pick<Int>({0, 0, 0, 0, 0, 0, 2, 3});
  if (packed > 0) sizes.value_features = sizes.features;
  if (packed == 3) sizes.new_keys = sizes.queries;
  const Int earlier = rng.one_in(3) ? rng.size(50) : -1;
  sizes.keys = std::max<Int>(earlier, 0) + sizes.new_keys;
  Sample call{.attributes = sample_padded_attributes(rng, sizes)};
  call.attributes.emplace(kOutputCount, rng.pick<Int>({1, 1, 3, 4}));
  const bool shares = earlier >= 0 && rng.one_in(3);
  if (shares) call.attributes["past_sequence_length"] = Shape{earlier};
  const Int past = shares ? sizes.keys + rng.between(1, 9) : earlier;

  const Shape together{sizes.batches, sizes.new_keys, sizes.heads, packed, sizes.features};
  const auto laid_out = rng.one_in(3) ? shape_of : joined_shape;
  add_input(call, true, {dtype, packed == 3 ? together : joined_shape(sizes.q())});
  add_input(call, packed < 3, {dtype, packed == 2 ? together : laid_out(sizes.k(sizes.new_keys))});
  add_input(call, packed == 0, {dtype, laid_out(sizes.v(sizes.new_keys))});
  add_input(call, rng.one_in(3),
            {dtype, {sizes.heads * (2 * sizes.features + sizes.value_features)}});
  add_input(call, rng.one_in(2), sample_padding(rng, sizes));
  add_input(call, rng.one_in(4), {dtype, {1, sizes.heads, sizes.queries, sizes.keys}});
  add_input(call, past >= 0, {dtype, shape_of(sizes.k(past))});
  add_input(call, past >= 0, {dtype, shape_of(sizes.v(past))});
  return call;
}

Sample sample_decoder(const Op& op, Rng& rng) {
  const DType dtype = rng.pick(op.dtypes);
  Sizes sizes = sample_sizes(rng);
  const bool cross = rng.one_in(3);
  const Int beams = cross ? 1 : rng.between(1, 3);
  const Int earlier = sizes.new_keys;
  sizes.batches *= beams;
  sizes.kv_heads = sizes.heads = rng.between(1, 3);
  sizes.queries = 1;
  sizes.keys = earlier + 1;
  const Int capacity = sizes.keys + rng.between(0, 9);
  const bool shows = rng.one_in(4);
  Sample call{.attributes = {{"num_heads", sizes.heads},
                             {"mask_filter_value", -3.0},
                             {"output_qk", Int{shows}},
                             {"past_present_share_buffer", Int{!cross}},
                             {std::string(kOutputCount), Int{shows   ? 4
                                                             : cross ? 1
                                                                     : 3}}}};
  if (!cross) call.attributes["past_sequence_length"] = Shape{earlier};
  if (beams > 1) call.attributes["beam_width"] = Shape{beams};

  const Int columns = sizes.heads * sizes.features;
  const bool packed = !cross && rng.one_in(5);
  const TensorType added{dtype, cross ? shape_of(sizes.k(sizes.keys)) : joined_shape(sizes.q())};
  const TensorType cache{dtype, shape_of(sizes.k(capacity))};
  add_input(call, true, {dtype, {sizes.batches, 1, (packed ? 3 : 1) * columns}});
  add_input(call, !packed, added);
  add_input(call, !packed, added);
  add_input(call, rng.one_in(2), {DType::int32, {sizes.batches, sizes.keys}});
  add_input(call, !cross && rng.one_in(3), {dtype, {1, sizes.heads, 1, sizes.keys}});
  add_input(call, !cross, cache);
  add_input(call, !cross, cache);
  add_input(call, false, {});
  add_input(call, false, {});
  add_input(call, beams > 1, {DType::int32, {sizes.batches / beams, beams, capacity}});
  add_input(call, rng.one_in(3), {dtype, {3 * columns}});
  return call;
}

Distribution multi_head_distribution(const Call& call, std::size_t input) {
  const std::string_view name = input_name(call, input);
  if (name == padding_name(call))
    return padding_distribution(call.inputs[input], multi_head_sizes(call));
  if (name == kBeams) return {Distribution::Kind::positions, call.inputs[input].shape[1]};
  return {.kind = Distribution::Kind::numbers,
          .finite = input == holder_of(call, 2) || name == "past_value" || name == "bias"};
}

}  // namespace

Op multi_head_op() {
  constexpr InputKind kOptional = InputKind::optional;
  return completed({.name = "MultiHeadAttention",
                    .domain = kMicrosoft,
                    .inputs = {{"query"},
                               {"key", kOptional},
                               {"value", kOptional},
                               {"bias", kOptional},
                               {"key_padding_mask", kOptional},
                               {"attention_bias", kOptional},
                               {"past_key", kOptional},
                               {"past_value", kOptional},
                               {"past_sequence_length", InputKind::attribute},
                               {kBeams, kOptional}},
                    .outputs = {"output", "present_key", "present_value", "qk"},
                    .attributes = padded_attributes(),
                    .infer = infer_multi_head,
                    .reference = ForTools<Reference>(multi_head_reference),
                    .rounding = multi_head_rounding,
                    .flops = [](const Call& call) { return flops_of(multi_head_sizes(call)); },
                    .sample = sample_multi_head,
                    .distribution = multi_head_distribution},
                   {.sizes = multi_head_sizes, .lower = lower_multi_head});
}

Op decoder_masked_op() {
  using enum AttributeKind;
  constexpr InputKind kOptional = InputKind::optional;
  Op op = multi_head_op();
  op.name = "DecoderMaskedMultiHeadAttention";
  op.inputs = {{"query"},
               {"key", kOptional},
               {"value", kOptional},
               {"mask_index", kOptional},
               {"attention_bias", kOptional},
               {"past_key", kOptional},
               {"past_value", kOptional},
               {"past_sequence_length", InputKind::attribute},
               {"beam_width", InputKind::attribute},
               {kBeams, kOptional},
               {"bias", kOptional}};
  std::erase_if(op.attributes,
                [](const AttributeSpec& each) { return each.name == "unidirectional"; });
  op.attributes.insert(op.attributes.end(), {{"past_present_share_buffer", flag, Int{0}},
                                             {"output_qk", flag, Int{0}},
                                             {"beam_width", integers}});
  op.sample = sample_decoder;
  return op;
}

}  // namespace wgk::attention
