#include "ops/attention/padding.h"

#include <algorithm>
#include <cmath>

namespace wgk::attention {
namespace {

constexpr std::string_view kPastLength = "past_sequence_length";

/// A mask of one axis has each sequence's length. Their starts may follow, or offsets that only
/// kernels for unpadded batches need.
bool has_starts(const Shape& mask, const Sizes& sizes) { return mask == Shape{2 * sizes.batches}; }

/// The keys that a mask or a bias covers: in a cache of fixed capacity, perhaps unused ones too.
Int covered_keys(const TensorType& type, const Sizes& sizes) {
  return std::clamp(type.rank() > 1 ? type.shape.back() : 0, sizes.keys, sizes.capacity);
}

void check_padding(std::string_view name, const TensorType& mask, const Sizes& sizes) {
  const Int batches = sizes.batches;
  const Int side = std::max(
      {mask.rank() == 4 ? mask.shape[3] : 0, sizes.keys, earlier_keys(sizes) + sizes.queries});
  const std::vector<Shape> shapes{{batches},
                                  {2 * batches},
                                  {3 * batches + 2},
                                  {batches, covered_keys(mask, sizes)},
                                  {batches, sizes.queries, sizes.keys},
                                  {batches, 1, side, side}};
  // ONNX Runtime takes a column too, for rows of equal values.
  const bool known = std::ranges::count(shapes, mask.shape) > 0 ||
                     mask.shape == Shape{batches, 1} || mask.shape == Shape{1, 1};
  if (mask.dtype != DType::int32 || !known) {
    refuse("{} is {} {}; expected int32, with one of the shapes {}", name, mask.dtype, mask.shape,
           join(shapes));
  }
}

/// ONNX Runtime lets a single query see every key.
bool is_causal(const Call& call, const Sizes& sizes) {
  return sizes.queries > 1 && call.flag("unidirectional");
}

}  // namespace

std::vector<AttributeSpec> padded_attributes() {
  using enum AttributeKind;
  return {{.name = "num_heads", .required = true},
          {"scale", real},
          {"unidirectional", flag, Int{0}},
          {"mask_filter_value", real, -10000.0},
          {kPastLength, integers},
          {kOutputCount, integer, Int{1}}};
}

Sizes with_padding(const Call& call, std::string_view mask, Sizes sizes) {
  sizes.capacity = sizes.keys = sizes.past + sizes.new_keys;
  if (call.has(kPastLength) && sizes.past > 0) {
    sizes.capacity = sizes.past;
    sizes.keys = scalar_attribute(call, kPastLength) + sizes.new_keys;
    if (sizes.keys > sizes.capacity) {
      refuse("{} earlier keys and {} new ones do not fit a cache of {}", earlier_keys(sizes),
             sizes.new_keys, sizes.capacity);
    }
  }
  if (const TensorType* type = type_named(call, mask)) check_padding(mask, *type, sizes);
  Shape biased = sizes.scores();
  if (const TensorType* bias = type_named(call, "attention_bias"))
    biased[3] = covered_keys(*bias, sizes);
  expect_mask(call, "attention_bias", biased, {call.inputs[0].dtype});
  return checked(sizes);
}

void lower_padding(const Planner& planner, std::string_view mask, Attention& a) {
  const Call& call = planner.call();
  const Sizes& sizes = a.sizes;
  a.scale = scale_of(call, sizes);
  a.start = earlier_keys(sizes);
  if (is_causal(call, sizes)) a.ahead = 0;
  if (const std::optional<Mask> bias = mask_named(planner, "attention_bias")) a.masks = {*bias};

  std::optional<Mask> padding = mask_named(planner, mask);
  if (!padding) return;
  const Shape& shape = type_named(call, mask)->shape;
  Shape& strides = padding->strides;
  padding->kind = shape.size() == 1 ? Mask::Kind::ranges : Mask::Kind::padding;
  padding->filler = call.real("mask_filter_value");
  if (shape.size() == 1) strides = {0, 0, 0, 0};
  if (shape.size() == 2) strides = {strides[2], 0, 0, strides[3]};
  if (shape.size() == 3) strides = {strides[1], 0, strides[2], strides[3]};
  if (shape.size() == 4) padding->offset = a.start * strides[2];
  if (has_starts(shape, sizes)) padding->offset = sizes.batches;
  a.masks.push_back(*padding);
}

void formula_padding(const Call& call, Arrays inputs, std::string_view mask, Formula& formula) {
  const Sizes sizes = formula.sizes;
  formula.scale = scale_of(call, sizes);
  if (is_causal(call, sizes)) {
    formula.sees = [sizes](const Pair& pair) {
      return pair.key <= earlier_keys(sizes) + pair.query;
    };
  }
  const auto is_kept = [sizes, padding = array_named(call, inputs, mask)](const Pair& p) {
    if (padding == nullptr) return true;
    switch (padding->type().rank()) {
      case 1:
        return p.key < padding->integer(p.batch) &&
               (!has_starts(padding->shape(), sizes) ||
                p.key >= padding->integer(sizes.batches + p.batch));
      case 2:
        return element(*padding, {p.batch, p.key}) > 0;
      case 3:
        return element(*padding, {p.batch, p.query, p.key}) > 0;
      default:
        return element(*padding, {p.batch, 0, earlier_keys(sizes) + p.query, p.key}) > 0;
    }
  };
  formula.masked = [is_kept, bias = array_named(call, inputs, "attention_bias"),
                    filter = call.real("mask_filter_value")](const Pair& p, double score) {
    if (bias != nullptr) score += element(*bias, {p.batch, p.head, p.query, p.key});
    return is_kept(p) ? score : score + filter;
  };
}

double padding_bias(const Call& call, Arrays inputs, std::string_view mask) {
  Array filter;
  filter.set_real(0, call.input_named(mask) ? call.real("mask_filter_value") : 0);
  return largest_bias(&filter) + largest_bias(array_named(call, inputs, "attention_bias"));
}

Attributes sample_padded_attributes(Rng& rng, const Sizes& sizes) {
  return {{"num_heads", sizes.heads},
          {"unidirectional", Int{rng.one_in(3)}},
          {"mask_filter_value", rng.pick<double>({-3, std::numeric_limits<float>::lowest()})}};
}

TensorType sample_padding(Rng& rng, const Sizes& sizes) {
  const Int side = sizes.keys + sizes.queries;
  return {DType::int32, rng.pick<Shape>({{sizes.batches, sizes.keys},
                                         {sizes.batches},
                                         {2 * sizes.batches},
                                         {sizes.batches, sizes.queries, sizes.keys},
                                         {sizes.batches, 1, side, side}})};
}

Distribution padding_distribution(const TensorType& mask, const Sizes& sizes) {
  return {Distribution::Kind::positions, mask.rank() == 1 ? sizes.keys + 1 : 3};
}

}  // namespace wgk::attention
