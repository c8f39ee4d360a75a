#include <algorithm>
#include <cmath>

#include "ops/attention/contract.h"
#include "ops/attention/projecting.h"

namespace wgk::attention {

Op completed(Op op, Lowering lowering) {
  op.family = "attention";
  op.dtypes = {DType::float32, DType::float16};
  op.variants = variants(lowering);
  return op;
}

Int head_size(std::string_view tensor, Int columns, Int heads) {
  if (heads <= 0 || columns % heads != 0) {
    refuse("{} has {} columns, which do not make {} heads of one size", tensor, columns, heads);
  }
  return columns / heads;
}

std::pair<Int, Int> head_counts(const Call& call) {
  const Int heads = call.integer("num_heads");
  const Int kv_heads = call.integer("kv_num_heads");
  if (std::min(heads, kv_heads) <= 0 || std::max(heads, kv_heads) > kMaxElements) {
    refuse("num_heads is {} and kv_num_heads is {}; expected positive int32s", heads, kv_heads);
  }
  return {heads, kv_heads};
}

Sizes checked(const Sizes& sizes) {
  if (sizes.kv_heads <= 0 || sizes.heads % sizes.kv_heads != 0) {
    refuse(
        "there are {} heads of queries and {} of keys; expected a whole number of the first for "
        "each of the second",
        sizes.heads, sizes.kv_heads);
  }
  for (const Int features : {sizes.features, sizes.value_features}) {
    if (features > 0 && features <= kMaxFeatures) continue;
    fail(features == 0 ? ErrorKind::invalid_argument : ErrorKind::unsupported,
         "a head has {} features; expected 1 to {}", features, kMaxFeatures);
  }
  return sizes;
}

double scale_of(const Call& call, const Sizes& sizes) {
  const bool given = call.has("scale") && (call.op->domain == kOnnx || call.real("scale") != 0);
  return given ? call.real("scale") : 1 / std::sqrt(static_cast<double>(sizes.features));
}

double flops_of(const Sizes& sizes) {
  return 2 * static_cast<double>(sizes.q().size() + sizes.y().size()) *
         static_cast<double>(sizes.keys);
}

Int scalar_attribute(const Call& call, std::string_view name) {
  const Shape& values = call.integers(name);
  if (values.size() != 1 || values[0] < 0 || values[0] > kMaxElements) {
    refuse("{} is {}; expected one number from 0 to {}", name, values, kMaxElements);
  }
  return values[0];
}

std::vector<TensorType> wanted_outputs(const Call& call, std::vector<TensorType> all) {
  const Int wanted = call.integer(kOutputCount);
  if (wanted < 1 || wanted > std::ssize(all)) {
    refuse("{} outputs are asked for; expected 1 to {}", wanted, all.size());
  }
  all.resize(static_cast<std::size_t>(wanted));
  return all;
}

void expect_mask(const Call& call, std::string_view name, const Shape& scores,
                 const std::vector<DType>& dtypes) {
  const TensorType* mask = type_named(call, name);
  if (mask == nullptr) return;
  if (std::ranges::count(dtypes, mask->dtype) == 0) {
    refuse("{} is {}; expected one of {}", name, mask->dtype, join(dtypes));
  }
  if (broadcast(mask->shape, scores) != scores) {
    refuse("{} is {}, which does not broadcast to the scores' {}", name, mask->shape, scores);
  }
}

void refuse_feature(std::string_view what) {
  fail(ErrorKind::unsupported, "{} is not supported; export the model without it", what);
}

Shape shape_of(const Extent& extent) {
  return {extent.batches, extent.heads, extent.positions, extent.features};
}

Shape joined_shape(const Extent& extent) {
  return {extent.batches, extent.positions, extent.heads * extent.features};
}

Heads heads_of(const ShapedSlot& tensor, const Extent& extent) {
  return tensor.shape.size() == 4 ? rotary::heads_first(tensor.slot, extent)
                                  : rotary::positions_first(tensor.slot, extent, tensor.shape[2]);
}

std::optional<Cache> present_cache(Planner& planner, const Attention& a) {
  const Sizes& sizes = a.sizes;
  const std::size_t outputs = planner.call().outputs.size();
  if (sizes.past == 0 && outputs == 1) return std::nullopt;
  const auto present = [&](std::size_t output, const Source& source, const Extent& extent) {
    return rotary::heads_first(output < outputs
                                   ? planner.output(output)
                                   : planner.scratch(source.heads.slot.dtype, extent.size()),
                               extent);
  };
  const auto past = [&](std::string_view name, const Extent& extent) {
    return rotary::heads_first(slot_named(planner, name).value_or(Slot{}), extent);
  };
  return Cache{.k = present(1, a.k, sizes.k(sizes.capacity)),
               .v = present(2, a.v, sizes.v(sizes.capacity)),
               .past_k = past("past_key", sizes.k(sizes.past)),
               .past_v = past("past_value", sizes.v(sizes.past))};
}

Sizes sample_sizes(Rng& rng) {
  const Int kv_heads = rng.between(1, 2);
  const Int features = rng.pick<Int>({16, 16, 16, 64, 64, 64, 7, 136});
  return {.batches = rng.between(1, 2),
          .heads = kv_heads * rng.pick<Int>({1, 1, 3, 6}),
          .kv_heads = kv_heads,
          .queries = rng.one_in(3) ? 1 : rng.size(features > 64 ? 20 : 70),
          .new_keys = rng.size(rng.one_in(3) ? 300 : 20),
          .features = features,
          .value_features = features == 64 && rng.one_in(3) ? 40 : features};
}

std::vector<Op> ops() {
  return {fused_op(),      appending_op(),         append_op(),
          onnx_op(),       group_query_op(),       cached_op(),
          multi_head_op(), decoder_masked_op(),    projecting_op(),
          packed_op(),     packed_multi_head_op(), paged_op(),
          sparse_op(),     quantized_op(),         tensor_scatter_op()};
}

}  // namespace wgk::attention
