// Microsoft's Attention, which first projects its input to packed queries, keys and values. Its
// cache is one tensor, with the keys and then the values.

#include "ops/attention/projecting.h"

#include <algorithm>
#include <cmath>

#include "core/magnitudes.h"
#include "core/parallel.h"
#include "ops/attention/padding.h"
#include "ops/compose.h"

namespace wgk::attention {
namespace {

constexpr std::string_view kMaskIndex = "mask_index";

bool is_quantized(const Call& call) { return size_of(call.inputs[0].dtype) == 1; }

/// Of the bias, the cache and the results.
DType real_dtype(const Call& call) { return call.inputs[is_quantized(call) ? 2 : 0].dtype; }

Shape both_caches(const Sizes& sizes, Int positions) {
  return {2, sizes.batches, sizes.heads, positions, sizes.features};
}

Sizes projecting_sizes(const Call& call) {
  if (call.flag("do_rotary")) refuse_feature("do_rotary");
  const DType dtype = real_dtype(call);
  const Shape& input = call.inputs[0].shape;
  const Shape& weights = call.inputs[1].shape;
  if (input.size() != 3 || weights.size() != 2) {
    refuse("input is {} and weights is {}; expected three axes and two", input, weights);
  }
  const Shape widths = projection_widths(call);
  if (call.flag("past_present_share_buffer") != call.has("past_sequence_length")) {
    refuse(
        "past_present_share_buffer is {}; expected past_sequence_length where it is 1, and only "
        "there",
        call.integer("past_present_share_buffer"));
  }
  const Int heads = call.integer("num_heads");
  const TensorType* past = type_named(call, "past");
  const Sizes sizes =
      with_padding(call, kMaskIndex,
                   {.batches = input[0],
                    .heads = heads,
                    .kv_heads = heads,
                    .queries = input[1],
                    .new_keys = input[1],
                    .past = past != nullptr && past->rank() == 5 ? past->shape[3] : 0,
                    .features = head_size("Q", widths[0], heads),
                    .value_features = head_size("V", widths[2], heads)});
  expect_type(call, "past", {dtype, both_caches(sizes, sizes.past)});
  if ((past != nullptr || call.integer(kOutputCount) > 1) && widths[2] != widths[0]) {
    refuse("K has {} columns and V has {}; a cache needs as many for both", widths[0], widths[2]);
  }
  return sizes;
}

std::vector<TensorType> infer_projecting(const Call& call) {
  const Sizes sizes = projecting_sizes(call);
  const DType dtype = real_dtype(call);
  return wanted_outputs(
      call, {{dtype, joined_shape(sizes.y())}, {dtype, both_caches(sizes, sizes.capacity)}});
}

Attention lower_projecting(Planner& planner) {
  const Call& call = planner.call();
  const Sizes sizes = projecting_sizes(call);
  Attention a = lower_projection(planner, sizes);
  lower_padding(planner, kMaskIndex, a);
  if (sizes.past == 0 && call.outputs.size() == 1) return a;

  const auto half = [&](const Slot& slot, Int index, Int positions) {
    Heads heads = rotary::heads_first(slot, sizes.k(positions));
    heads.offset = index * sizes.k(positions).size();
    return heads;
  };
  const Slot past = slot_named(planner, "past").value_or(Slot{});
  const Slot present = call.outputs.size() > 1
                           ? planner.output(1)
                           : planner.scratch(a.y.slot.dtype, 2 * sizes.k(sizes.capacity).size());
  a.cache = {.k = half(present, 0, sizes.capacity),
             .v = half(present, 1, sizes.capacity),
             .past_k = half(past, 0, sizes.past),
             .past_v = half(past, 1, sizes.past)};
  return a;
}

void projecting_reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const Sizes sizes = projecting_sizes(call);
  const Array packed = projected(call, inputs);
  const Int width = sizes.heads * sizes.features;
  // As one cache of twice the batches.
  Array cache({real_dtype(call), {2 * sizes.batches, sizes.heads, sizes.past, sizes.features}});
  if (const Array* past = array_named(call, inputs, "past"))
    std::ranges::copy(past->bytes(), cache.bytes().begin());
  const HeadAt both = after(&cache, earlier_keys(sizes), [&](Int batch, Int head, Int position) {
    return batch < sizes.batches ? heads_in(packed, sizes.features, width)(batch, head, position)
                                 : heads_in(packed, sizes.value_features, 2 * width)(
                                       batch - sizes.batches, head, position);
  });
  Formula formula{.sizes = sizes,
                  .q = heads_in(packed, sizes.features),
                  .k = both,
                  .v = [&](Int batch, Int head, Int position) {
                    return both(sizes.batches + batch, head, position);
                  }};
  formula_padding(call, inputs, kMaskIndex, formula);
  attend(formula, outputs[0]);
  if (outputs.size() == 1) return;
  const Extent filled{2 * sizes.batches, sizes.heads, sizes.keys, sizes.features};
  Array present = sizes.capacity > sizes.keys ? cache : Array({cache.dtype(), shape_of(filled)});
  store_heads(present, both, filled);
  std::ranges::copy(present.bytes(), outputs[1].bytes().begin());
}

Tolerance projecting_rounding(const Call& call, Arrays inputs) {
  const Sizes sizes = projecting_sizes(call);
  const Array packed = projected(call, inputs);
  // The projection's own error is a multiple of its typical result, and so is a sum's.
  const double typical = root_mean_square(packed);
  Magnitudes magnitudes{.q = 2 * typical,
                        .k = typical,
                        .v = largest_finite(packed),
                        .bias = padding_bias(call, inputs, kMaskIndex),
                        .prepared = true};
  magnitudes.include(array_named(call, inputs, "past"), array_named(call, inputs, "past"));
  return rounding(call, sizes, scale_of(call, sizes), magnitudes);
}

Sample sample_projecting(const Op& op, Rng& rng) {
  const DType dtype = rng.pick(op.dtypes);
  Sizes sizes = sample_sizes(rng);
  sizes.heads = rng.between(1, 3);
  const Int earlier = sizes.value_features == sizes.features && rng.one_in(3) ? rng.size(50) : -1;
  sizes.keys = std::max<Int>(earlier, 0) + sizes.queries;
  Sample call{.attributes = sample_padded_attributes(rng, sizes)};
  const Shape widths{sizes.heads * sizes.features, sizes.heads * sizes.features,
                     sizes.heads * sizes.value_features};
  if (widths[2] != widths[0]) call.attributes["qkv_hidden_sizes"] = widths;
  if (earlier >= 0) call.attributes.emplace(kOutputCount, Int{2});
  const bool shares = earlier >= 0 && rng.one_in(3);
  if (shares)
    call.attributes.insert(
        {{"past_sequence_length", Shape{earlier}}, {"past_present_share_buffer", Int{1}}});

  const Int columns = widths[0] + widths[1] + widths[2];
  const Int hidden = rng.pick<Int>({4, 16});
  call.inputs = {{dtype, {sizes.batches, sizes.queries, hidden}}, {dtype, {hidden, columns}}};
  add_input(call, !rng.one_in(4), {dtype, {columns}});
  add_input(call, rng.one_in(2), sample_padding(rng, sizes));
  add_input(call, earlier >= 0,
            {dtype, both_caches(sizes, shares ? sizes.keys + rng.between(1, 9) : earlier)});
  add_input(call, rng.one_in(4), {dtype, {1, sizes.heads, sizes.queries, sizes.keys}});
  return call;
}

double projecting_flops(const Call& call) {
  const double projection =
      2 * static_cast<double>(call.inputs[0].size()) * static_cast<double>(call.inputs[1].shape[1]);
  return projection + flops_of(projecting_sizes(call));
}

}  // namespace

Shape projection_widths(const Call& call) {
  const DType dtype = real_dtype(call);
  const Shape& input = call.inputs[0].shape;
  const Shape& weights = call.inputs[1].shape;
  const Shape widths =
      call.has("qkv_hidden_sizes") ? call.integers("qkv_hidden_sizes") : Shape(3, weights[1] / 3);
  if (widths.size() != 3 || widths[0] != widths[1] || widths[0] < 0 || widths[0] > weights[1] / 2 ||
      widths[2] != weights[1] - 2 * widths[0]) {
    refuse(
        "Q, K and V would have {} columns; expected as many for K as for Q, and the weights' {} in "
        "all",
        widths, weights[1]);
  }
  if (is_quantized(call)) check_quantized_projection(call);
  expect_type(call, "weights", {dtype, {input.back(), weights[1]}});
  expect_type(call, "bias", {dtype, {weights[1]}});
  return widths;
}

Attention lower_projection(Planner& planner, const Sizes& sizes) {
  const Call& call = planner.call();
  const Shape& weights = call.inputs[1].shape;
  std::vector<std::optional<ShapedSlot>> operands{
      planner.input(0).shaped({sizes.batches * sizes.queries, weights[0]}),
      planner.shaped_input(1)};
  if (const std::optional<std::size_t> bias = call.input_named("bias"))
    operands.emplace_back(planner.shaped_input(*bias));
  const Slot packed = is_quantized(call) ? add_quantized_projection(planner)
                                         : compose(planner, "Gemm", {}, operands)[0].slot;
  const auto part = [&](Int index, const Extent& extent) {
    return Source{
        rotary::positions_first(packed, extent, weights[1], index * sizes.heads * sizes.features)};
  };
  return {.sizes = sizes,
          .q = part(0, sizes.q()),
          .k = part(1, sizes.k(sizes.new_keys)),
          .v = part(2, sizes.v(sizes.new_keys)),
          .y = heads_of(planner.output().shaped(joined_shape(sizes.y())), sizes.y())};
}

Array projected(const Call& call, Arrays inputs) {
  const auto values_of = [&](std::size_t input) {
    return is_quantized(call) ? dequantized(call, inputs, input) : *inputs[input];
  };
  const Array x = values_of(0);
  const Array weights = values_of(1);
  const Shape& shape = call.inputs[0].shape;
  const Int columns = call.inputs[1].shape[1];
  const Array* bias = array_named(call, inputs, "bias");
  Shape result = shape;
  result.back() = columns;
  Array packed({DType::float64, result});
  parallel_for(packed.size(), shape.back() + 1, [&](Int begin, Int end) {
    for (Int i = begin; i < end; ++i) {
      double sum = bias != nullptr ? bias->real(i % columns) : 0;
      for (Int k = 0; k < shape.back(); ++k) {
        sum += x.real(i / columns * shape.back() + k) * weights.real(k * columns + i % columns);
      }
      packed.set_real(i, sum);
    }
  });
  return packed;
}

Distribution projecting_distribution(const Call& call, std::size_t input) {
  const std::string_view name = input_name(call, input);
  if (name == kMaskIndex) return padding_distribution(call.inputs[input], projecting_sizes(call));
  return {.kind = Distribution::Kind::numbers, .finite = name != "attention_bias"};
}

Op projecting_op() {
  constexpr InputKind kOptional = InputKind::optional;
  std::vector<AttributeSpec> attributes = padded_attributes();
  attributes.insert(attributes.end(), {{"qkv_hidden_sizes", AttributeKind::integers},
                                       {"past_present_share_buffer", AttributeKind::flag, Int{0}},
                                       {"do_rotary", AttributeKind::flag, Int{0}},
                                       {"rotary_embedding_dim", AttributeKind::integer}});
  return completed({.name = "com.microsoft.Attention",
                    .domain = kMicrosoft,
                    .inputs = {{"input"},
                               {"weights"},
                               {"bias", kOptional},
                               {kMaskIndex, kOptional},
                               {"past", kOptional},
                               {"attention_bias", kOptional},
                               {"past_sequence_length", InputKind::attribute}},
                    .outputs = {"output", "present"},
                    .attributes = attributes,
                    .infer = infer_projecting,
                    .reference = ForTools<Reference>(projecting_reference),
                    .rounding = projecting_rounding,
                    .flops = projecting_flops,
                    .sample = sample_projecting,
                    .distribution = projecting_distribution},
                   {.sizes = projecting_sizes, .lower = lower_projecting});
}

}  // namespace wgk::attention
