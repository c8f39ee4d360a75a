// ONNX's Attention. Its softmax is always float32, whatever `softmax_precision` asks for.

#include <algorithm>

#include "core/dtype.h"
#include "core/magnitudes.h"
#include "ops/attention/contract.h"
#include "ops/attention/reference.h"

namespace wgk::attention {
namespace {

/// The sizes of Q, K or V, whose heads are an axis or, by the attribute `heads`, runs of columns.
Extent input_extent(const Call& call, std::size_t input, std::string_view heads) {
  const Shape& shape = call.inputs[input].shape;
  const std::string_view name = input_name(call, input);
  if ((shape.size() != 3 && shape.size() != 4) || shape.size() != call.inputs[0].shape.size()) {
    refuse("{} has shape {}; expected three axes for all of Q, K and V, or four", name, shape);
  }
  if (shape.size() == 3) {
    if (!call.has(heads)) refuse("{} has three axes, so {} is required", name, heads);
    return {shape[0], call.integer(heads), shape[1],
            head_size(name, shape[2], call.integer(heads))};
  }
  if (call.has(heads) && call.integer(heads) != shape[1]) {
    refuse("{} is {}, but {} has {} heads", heads, call.integer(heads), name, shape[1]);
  }
  return {shape[0], shape[1], shape[2], shape[3]};
}

/// The keys that the mask covers. Since operator set 24, a short one hides the others.
Int masked_keys(const Call& call, const Sizes& sizes) {
  const TensorType* mask = type_named(call, "attn_mask");
  const bool pads =
      mask != nullptr && mask->rank() > 0 && (!call.has(kOpset) || call.integer(kOpset) > 23);
  return pads ? std::min(mask->shape.back(), sizes.keys) : sizes.keys;
}

Sizes onnx_sizes(const Call& call) {
  const Extent q = input_extent(call, 0, "q_num_heads");
  const Extent k = input_extent(call, 1, "kv_num_heads");
  const Extent v = input_extent(call, 2, "kv_num_heads");
  const DType dtype = call.inputs[0].dtype;
  const DType value_dtype = size_of(call.inputs[2].dtype) == 2 && is_float(call.inputs[2].dtype)
                                ? call.inputs[2].dtype
                                : DType::float32;
  const bool has_past = given_together(call, "past_key", "past_value");
  const Int past = has_past && type_named(call, "past_key")->rank() == 4
                       ? type_named(call, "past_key")->shape[2]
                       : 0;
  const Sizes sizes = checked({.batches = q.batches,
                               .heads = q.heads,
                               .kv_heads = k.heads,
                               .queries = q.positions,
                               .new_keys = k.positions,
                               .past = past,
                               .capacity = past + k.positions,
                               .features = q.features,
                               .value_features = v.features});
  const auto laid_out = call.inputs[0].rank() == 4 ? shape_of : joined_shape;
  expect_type(call, "K", {dtype, laid_out(sizes.k(sizes.new_keys))});
  expect_type(call, "V", {value_dtype, laid_out(sizes.v(sizes.new_keys))});
  expect_type(call, "past_key", {dtype, shape_of(sizes.k(past))});
  expect_type(call, "past_value", {value_dtype, shape_of(sizes.v(past))});
  expect_type(call, "nonpad_kv_seqlen", {DType::int64, {sizes.batches}});
  if (has_past && call.input_named("nonpad_kv_seqlen")) {
    refuse("nonpad_kv_seqlen is given with past_key; expected one kind of cache");
  }
  expect_mask(call, "attn_mask",
              {sizes.batches, sizes.heads, sizes.queries, masked_keys(call, sizes)},
              {DType::boolean, DType::float32, DType::float16, DType::bfloat16});
  for (const std::string_view name : {"left_window_size", "right_window_size"}) {
    if (call.integer(name) < -1) refuse("{} is {}; expected -1 or more", name, call.integer(name));
  }
  const Int mode = call.integer("qk_matmul_output_mode");
  if (mode < 0 || mode > 3) refuse("qk_matmul_output_mode is {}; expected 0 to 3", mode);
  return sizes;
}

std::vector<TensorType> infer_onnx(const Call& call) {
  const Sizes sizes = onnx_sizes(call);
  const DType dtype = call.inputs[0].dtype;
  return wanted_outputs(
      call, {{dtype, call.inputs[0].rank() == 4 ? shape_of(sizes.y()) : joined_shape(sizes.y())},
             {dtype, shape_of(sizes.k(sizes.keys))},
             {call.inputs[2].dtype, shape_of(sizes.v(sizes.keys))},
             {dtype, sizes.scores()}});
}

ScoresOutput::After output_mode(const Call& call) {
  return static_cast<ScoresOutput::After>(call.integer("qk_matmul_output_mode"));
}

Attention lower_onnx(Planner& planner) {
  const Call& call = planner.call();
  const Sizes sizes = onnx_sizes(call);
  Attention a{.sizes = sizes,
              .q = {heads_of(planner.shaped_input(0), sizes.q())},
              .k = {heads_of(planner.shaped_input(1), sizes.k(sizes.new_keys))},
              .v = {heads_of(planner.shaped_input(2), sizes.v(sizes.new_keys))},
              .y = heads_of(planner.output().shaped(call.outputs[0].shape), sizes.y()),
              .start = sizes.past,
              .visible = masked_keys(call, sizes),
              .scale = scale_of(call, sizes),
              .softcap = call.real("softcap")};
  a.cache = present_cache(planner, a);
  if (const std::optional<Slot> lengths = slot_named(planner, "nonpad_kv_seqlen")) {
    a.lengths = {.kind = Lengths::Kind::count, .slot = *lengths};
  }
  if (call.integer("left_window_size") >= 0) a.behind = call.integer("left_window_size");
  if (call.integer("right_window_size") >= 0) a.ahead = call.integer("right_window_size");
  if (call.flag("is_causal")) a.ahead = 0;
  if (const std::optional<Mask> mask = mask_named(planner, "attn_mask")) a.masks = {*mask};
  if (call.outputs.size() > 3) a.scores = {.step = output_mode(call), .slot = planner.output(3)};
  return a;
}

void onnx_reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const Sizes sizes = onnx_sizes(call);
  Formula formula{.sizes = sizes,
                  .q = heads_in(*inputs[0], sizes.features),
                  .k = after(array_named(call, inputs, "past_key"), sizes.past,
                             heads_in(*inputs[1], sizes.features)),
                  .v = after(array_named(call, inputs, "past_value"), sizes.past,
                             heads_in(*inputs[2], sizes.value_features)),
                  .scale = scale_of(call, sizes),
                  .softcap = call.real("softcap"),
                  .scores = outputs.size() > 3 ? &outputs[3] : nullptr,
                  .step = output_mode(call)};
  const Array* lengths = array_named(call, inputs, "nonpad_kv_seqlen");
  for (Int batch = 0; lengths != nullptr && batch < sizes.batches; ++batch) {
    rotary::checked_position(call, lengths->integer(batch), sizes.keys + 1);
  }
  formula.sees =
      [&, covered = masked_keys(call, sizes), left = call.integer("left_window_size"),
       right = call.flag("is_causal") ? 0 : call.integer("right_window_size")](const Pair& pair) {
        const Int length = lengths != nullptr ? lengths->integer(pair.batch) : sizes.keys;
        const Int age =
            (lengths != nullptr ? length - sizes.queries : sizes.past) + pair.query - pair.key;
        return pair.key < std::min(length, covered) && (left < 0 || age <= left) &&
               (right < 0 || -age <= right);
      };
  if (const Array* mask = array_named(call, inputs, "attn_mask")) {
    formula.masked = [mask](const Pair& p, double score) {
      const double value = element(*mask, {p.batch, p.head, p.query, p.key});
      if (mask->dtype() != DType::boolean) return score + value;
      return value != 0 ? score : kMinusInfinity;
    };
  }
  if (outputs.size() > 1) store_heads(outputs[1], formula.k, sizes.k(sizes.keys));
  if (outputs.size() > 2) store_heads(outputs[2], formula.v, sizes.v(sizes.keys));
  attend(formula, outputs[0]);
}

Tolerance onnx_rounding(const Call& call, Arrays inputs) {
  const Sizes sizes = onnx_sizes(call);
  Magnitudes magnitudes{.q = root_mean_square(*inputs[0]),
                        .k = root_mean_square(*inputs[1]),
                        .v = largest_finite(*inputs[2]),
                        .bias = largest_bias(array_named(call, inputs, "attn_mask"))};
  magnitudes.include(array_named(call, inputs, "past_key"),
                     array_named(call, inputs, "past_value"));
  return rounding(call, sizes, scale_of(call, sizes), magnitudes);
}

Sample sample_onnx(const Op& op, Rng& rng) {
  const DType dtype = rng.pick(op.dtypes);
  const Sizes sizes = sample_sizes(rng);
  const Int past = rng.one_in(3) ? rng.size(50) : -1;
  Sample call{.attributes = {{"is_causal", rng.between(0, 1)},
                             {"softcap", rng.one_in(5) ? 1.5 : 0.0},
                             {"left_window_size", rng.one_in(4) ? rng.size(70) : -1},
                             {"right_window_size", rng.one_in(4) ? rng.size(70) : -1},
                             {"qk_matmul_output_mode", rng.between(0, 3)},
                             {std::string(kOutputCount), rng.pick<Int>({1, 1, 1, 3, 4})}}};
  const bool joined = rng.one_in(2);
  if (joined)
    call.attributes.insert({{"q_num_heads", sizes.heads}, {"kv_num_heads", sizes.kv_heads}});
  for (const Extent& extent : {sizes.q(), sizes.k(sizes.new_keys), sizes.v(sizes.new_keys)}) {
    call.inputs.push_back({dtype, joined ? joined_shape(extent) : shape_of(extent)});
  }
  const Int keys = sizes.new_keys + std::max<Int>(past, 0);
  Shape mask = rng.broadcast_to({sizes.batches, sizes.heads, sizes.queries});
  mask.push_back(rng.one_in(4) ? rng.between(0, keys) : keys);
  add_input(call, rng.one_in(2), {rng.one_in(3) ? DType::boolean : dtype, mask});
  add_input(call, past >= 0, {dtype, shape_of(sizes.k(past))});
  add_input(call, past >= 0, {dtype, shape_of(sizes.v(past))});
  add_input(call, past < 0 && rng.one_in(3), {DType::int64, {sizes.batches}});
  return call;
}

Distribution onnx_distribution(const Call& call, std::size_t input) {
  const std::string_view name = input_name(call, input);
  if (name == "nonpad_kv_seqlen") return {Distribution::Kind::positions, onnx_sizes(call).keys + 1};
  return {.kind = Distribution::Kind::numbers, .finite = name == "V" || name == "past_value"};
}

}  // namespace

Op onnx_op() {
  using enum AttributeKind;
  constexpr InputKind kOptional = InputKind::optional;
  return completed({.name = "Attention",
                    .opsets = {.first = 23},
                    .inputs = {{"Q"},
                               {"K"},
                               {"V"},
                               {"attn_mask", kOptional},
                               {"past_key", kOptional},
                               {"past_value", kOptional},
                               {"nonpad_kv_seqlen", kOptional}},
                    .outputs = {"Y", "present_key", "present_value", "qk_matmul_output"},
                    .attributes = {{"is_causal", flag, Int{0}},
                                   {"q_num_heads", integer},
                                   {"kv_num_heads", integer},
                                   {"scale", real},
                                   {"softcap", real, 0.0},
                                   {"left_window_size", integer, Int{-1}},
                                   {"right_window_size", integer, Int{-1}},
                                   {"qk_matmul_output_mode", integer, Int{0}},
                                   {"softmax_precision", integer},
                                   {kOpset, integer},
                                   {kOutputCount, integer, Int{1}}},
                    .infer = infer_onnx,
                    .reference = ForTools<Reference>(onnx_reference),
                    .rounding = onnx_rounding,
                    .flops = [](const Call& call) { return flops_of(onnx_sizes(call)); },
                    .sample = sample_onnx,
                    .distribution = onnx_distribution},
                   {.sizes = onnx_sizes, .lower = lower_onnx});
}

}  // namespace wgk::attention
