// FusedAttention, which graphs make of plain nodes. Transposing Q by `q_axes` gives [batch, head,
// query, feature], and so on for K and V; the result is that form transposed by `y_axes`.
// `q_heads` and the like give the first head and the end, so that one tensor can hold all three.
// A float mask is added to the scores. Where a boolean one is false, they become `filler`, or minus
// infinity. Weights are as Softmax gives them, but with `guarded` those that are NaN count as 0.
// AppendingAttention takes K and V after an AppendToCache of each, and reads the caches in place.

#include <algorithm>
#include <array>
#include <cmath>

#include "core/magnitudes.h"
#include "ops/attention/contract.h"
#include "ops/attention/reference.h"

namespace wgk::attention {
namespace {

const Shape& axes_named(const Call& call, std::string_view name) {
  static const Shape in_order{0, 1, 2, 3};
  const auto given = call.attributes.find(name);
  if (given == call.attributes.end()) return in_order;
  const auto& axes = std::get<Shape>(given->second);
  if (!std::ranges::is_permutation(axes, in_order) || axes[3] != 3) {
    refuse("{} is {}; expected 0, 1 and 2 in any order, then 3", name, axes);
  }
  return axes;
}

Shape permuted(const Shape& values, const Shape& axes) {
  Shape result(values.size());
  for (std::size_t i = 0; i < axes.size(); ++i)
    result[i] = values[static_cast<std::size_t>(axes[i])];
  return result;
}

/// The other way.
Shape unpermuted(const Shape& values, const Shape& axes) {
  Shape result(values.size());
  for (std::size_t i = 0; i < axes.size(); ++i)
    result[static_cast<std::size_t>(axes[i])] = values[i];
  return result;
}

const Shape& input_axes(const Call& call, std::size_t input) {
  constexpr std::array<std::string_view, 3> kNames{"q_axes", "k_axes", "v_axes"};
  return axes_named(call, kNames.at(input));
}

struct HeadRange {
  Int first = 0;
  Int count = 0;
};

constexpr std::array kHeadRanges{"q_heads", "k_heads", "v_heads"};

HeadRange head_range(const Call& call, std::size_t input) {
  const Int stored = call.inputs[input].shape[static_cast<std::size_t>(input_axes(call, input)[1])];
  const char* name = kHeadRanges.at(input);
  if (!call.has(name)) return {.count = stored};
  const Shape& ends = call.integers(name);
  if (ends.size() != 2 || ends[0] < 0 || ends[0] > ends[1] || ends[1] > stored) {
    refuse("{} is {}; expected a first head and an end, from 0 to {}", name, ends, stored);
  }
  return {.first = ends[0], .count = ends[1] - ends[0]};
}

double filler_of(const Call& call) {
  return call.has("filler") ? call.real("filler") : kMinusInfinity;
}

bool appends(const Call& call) { return call.has("start"); }

Sizes fused_sizes(const Call& call) {
  const auto sizes_of = [&](std::size_t input) {
    const Shape& shape = call.inputs[input].shape;
    expect_same_dtype(call, 0, input);
    if (shape.size() != 4)
      refuse("{} has shape {}; expected four axes", input_name(call, input), shape);
    Shape sizes = permuted(shape, input_axes(call, input));
    sizes[1] = head_range(call, input).count;
    return sizes;
  };
  const Shape q = sizes_of(0);
  const Shape k = sizes_of(1);
  const Shape v = sizes_of(2);
  if (k[0] != q[0] || k[3] != q[3] || !std::equal(k.begin(), k.end() - 1, v.begin())) {
    refuse(
        "Q is {}, K is {} and V is {}; expected one batch size, K with Q's features, and V with "
        "K's heads and keys",
        q, k, v);
  }
  Sizes sizes = checked({.batches = q[0],
                         .heads = q[1],
                         .kv_heads = k[1],
                         .queries = q[2],
                         .new_keys = k[2],
                         .features = q[3],
                         .value_features = v[3]});
  if (appends(call)) {
    sizes.past = cache_start(call, "key_cache", sizes.k(sizes.new_keys));
    cache_start(call, "value_cache", sizes.v(sizes.new_keys));
    sizes.keys += sizes.past;
  }
  expect_mask(call, "mask", sizes.scores(), {call.inputs[0].dtype, DType::float32, DType::boolean});
  return sizes;
}

/// Softmax gives NaN where every score is minus infinity, but no keys at all make an empty sum.
double without_keys(const Call& call, const Sizes& sizes) {
  return call.flag("guarded") || sizes.keys == 0 ? 0 : std::nan("");
}

Attention lower_fused(Planner& planner) {
  const Call& call = planner.call();
  const auto heads = [](const Slot& slot, const Shape& strides) {
    return Heads{.slot = slot, .batch = strides[0], .head = strides[1], .position = strides[2]};
  };
  const auto input = [&](std::size_t i) {
    Heads stored =
        heads(planner.input(i), permuted(strides_of(call.inputs[i].shape), input_axes(call, i)));
    stored.offset = head_range(call, i).first * stored.head;
    return Source{stored};
  };
  const Sizes sizes = fused_sizes(call);
  Attention a{.sizes = sizes,
              .q = input(0),
              .k = input(1),
              .v = input(2),
              .y = heads(planner.output(),
                         unpermuted(strides_of(call.outputs[0].shape), axes_named(call, "y_axes"))),
              .start = sizes.past,
              .scale = call.real("scale"),
              .softcap = call.real("softcap"),
              .without_keys = without_keys(call, sizes),
              .guarded = call.flag("guarded")};
  if (std::optional<Mask> mask = mask_named(planner, "mask")) {
    mask->filler = filler_of(call);
    a.masks = {*mask};
  }
  if (appends(call)) {
    const auto cache = [&](std::size_t i) {
      return heads(planner.input(i), strides_of(call.inputs[i].shape));
    };
    const std::size_t last = call.inputs.size() - 1;
    a.cache = Cache{.k = cache(last - 1), .v = cache(last), .in_place = true};
  }
  return a;
}

void fused_reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const auto heads = [&](std::size_t i) -> HeadAt {
    return [stored = heads_in(*inputs[i], call.inputs[i].shape[3]), axes = input_axes(call, i),
            first = head_range(call, i).first](Int batch, Int head, Int position) {
      const Shape index = unpermuted({batch, first + head, position, 0}, axes);
      return stored(index[0], index[1], index[2]);
    };
  };
  const Sizes sizes = fused_sizes(call);
  Formula formula{.sizes = sizes,
                  .q = heads(0),
                  .k = heads(1),
                  .v = heads(2),
                  .scale = call.real("scale"),
                  .softcap = call.real("softcap"),
                  .without_keys = without_keys(call, sizes),
                  .guarded = call.flag("guarded")};
  if (appends(call)) {
    formula.k = after(array_named(call, inputs, "key_cache"), sizes.past, formula.k);
    formula.v = after(array_named(call, inputs, "value_cache"), sizes.past, formula.v);
    store_heads(outputs[1], formula.k, sizes.k(sizes.keys));
    store_heads(outputs[2], formula.v, sizes.v(sizes.keys));
  }
  if (const Array* mask = array_named(call, inputs, "mask")) {
    formula.masked = [mask, filler = filler_of(call)](const Pair& p, double score) {
      const double value = element(*mask, {p.batch, p.head, p.query, p.key});
      if (mask->dtype() != DType::boolean) return score + value;
      return value != 0 ? score : filler;
    };
  }
  const Shape& axes = axes_named(call, "y_axes");
  attend(formula, [&](Int batch, Int head, Int query, const Head& values) {
    const Shape index = permuted({batch, head, query, 0}, axes);
    store_head(outputs[0], index[0], index[1], index[2], values);
  });
}

Tolerance fused_rounding(const Call& call, Arrays inputs) {
  Magnitudes magnitudes{.q = root_mean_square(*inputs[0]),
                        .k = root_mean_square(*inputs[1]),
                        .v = largest_finite(*inputs[2]),
                        .bias = largest_bias(array_named(call, inputs, "mask"))};
  magnitudes.include(array_named(call, inputs, "key_cache"),
                     array_named(call, inputs, "value_cache"));
  return rounding(call, fused_sizes(call), call.real("scale"), magnitudes);
}

Sample sample_fused(const Op& op, Rng& rng) {
  const DType dtype = rng.pick(op.dtypes);
  Sizes sizes = sample_sizes(rng);
  const bool cached = op.attribute("start") != nullptr;
  if (cached) {
    sizes.new_keys = sizes.queries;
    sizes.keys += sizes.queries;
  }
  Sample call{.attributes = {{"scale", rng.pick<double>({1, 0.125, 0.75, -0.5})},
                             {"softcap", rng.one_in(6) ? 2.0 : 0.0},
                             {"guarded", rng.between(0, 1)}}};
  const auto some_axes = [&](const char* name) {
    auto axes = rng.pick<Shape>({{0, 1, 2, 3}, {0, 2, 1, 3}, {1, 2, 0, 3}, {2, 0, 1, 3}});
    call.attributes[name] = axes;
    return axes;
  };
  for (const auto& [name, extent] : {std::pair("q_axes", sizes.q()),
                                     {"k_axes", sizes.k(sizes.new_keys)},
                                     {"v_axes", sizes.v(sizes.new_keys)}}) {
    Shape shape = shape_of(extent);
    if (rng.one_in(4)) {
      const Int first = rng.between(0, 2);
      call.attributes[kHeadRanges.at(call.inputs.size())] = Shape{first, first + extent.heads};
      shape[1] += 2;
    }
    call.inputs.push_back({dtype, unpermuted(shape, some_axes(name))});
  }
  some_axes("y_axes");
  if (rng.one_in(2))
    call.inputs.push_back(
        {rng.one_in(3) ? DType::boolean : dtype, rng.broadcast_to(sizes.scores())});
  if (cached) {
    if (call.inputs.size() == 3) call.left_out = {3};
    const Int capacity = sizes.keys + rng.size(9);
    call.inputs.push_back({dtype, shape_of(sizes.k(capacity))});
    call.inputs.push_back({dtype, shape_of(sizes.v(capacity))});
    call.attributes["start"] = Shape{sizes.keys - sizes.new_keys};
  }
  if (rng.one_in(3))
    call.attributes["filler"] = rng.pick<double>({-2, std::numeric_limits<float>::lowest()});
  return call;
}

AttributeSpec axes(std::string_view name) { return {name, AttributeKind::integers}; }

}  // namespace

Op fused_op() {
  return completed(
      {.name = "FusedAttention",
       .domain = kWgk,
       .inputs = {{"Q"}, {"K"}, {"V"}, {"mask", InputKind::optional}},
       .outputs = {"Y"},
       .attributes = {{"scale", AttributeKind::real, 1.0},
                      {"softcap", AttributeKind::real, 0.0},
                      {"filler", AttributeKind::real},
                      {"guarded", AttributeKind::flag, Int{0}},
                      axes("q_axes"),
                      axes("k_axes"),
                      axes("v_axes"),
                      axes("y_axes"),
                      {"q_heads", AttributeKind::integers},
                      {"k_heads", AttributeKind::integers},
                      {"v_heads", AttributeKind::integers}},
       .infer = [](const Call& call) -> std::vector<TensorType> {
         return {{call.inputs[0].dtype,
                  permuted(shape_of(fused_sizes(call).y()), axes_named(call, "y_axes"))}};
       },
       .reference = ForTools<Reference>(fused_reference),
       .rounding = fused_rounding,
       .flops = [](const Call& call) { return flops_of(fused_sizes(call)); },
       .sample = sample_fused,
       .distribution =
           [](const Call& call, std::size_t input) {
             return Distribution{.kind = Distribution::Kind::numbers,
                                 .finite = input == 2 || input_name(call, input) == "value_cache"};
           }},
      {.sizes = fused_sizes, .lower = lower_fused});
}

Op appending_op() {
  Op op = fused_op();
  op.name = "AppendingAttention";
  op.inputs.insert(op.inputs.end(), {{.name = "key_cache", .updated = true},
                                     {.name = "value_cache", .updated = true},
                                     {"start", InputKind::attribute}});
  op.attributes.push_back({.name = "start", .kind = AttributeKind::integers, .required = true});
  return op;
}

}  // namespace wgk::attention
