// The contract and reference of Unique and its counter.

#include <algorithm>
#include <numeric>

#include "core/dtype.h"
#include "core/planner.h"
#include "core/rng.h"
#include "core/text.h"
#include "ops/sort/sort.h"

namespace wgk::sort {
namespace {

/// For each distinct slice, the positions where it occurs, in the order of the result.
std::vector<Shape> occurrences(const Call& call, const Array& x) {
  const AroundAxis axis = unique_axis(call);
  const auto precedes = [&](Int a, Int b) {
    for (Int i = 0; i < axis.outer * axis.inner; ++i) {
      const Int start = i / axis.inner * axis.size * axis.inner + i % axis.inner;
      if (is_below(x, start + a * axis.inner, start + b * axis.inner)) return true;
      if (is_below(x, start + b * axis.inner, start + a * axis.inner)) return false;
    }
    return false;
  };
  Shape order(static_cast<std::size_t>(axis.size));
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](Int a, Int b) { return a < b ? !precedes(b, a) : precedes(a, b); });
  std::vector<Shape> groups;
  for (const Int position : order) {
    if (groups.empty() || precedes(groups.back()[0], position)) groups.emplace_back();
    groups.back().push_back(position);
  }
  if (!call.flag("sorted")) std::ranges::sort(groups);
  return groups;
}

std::vector<TensorType> infer(const Call& call) {
  const Int slices = unique_axis(call).size;
  if (!call.has(kCount)) refuse("count is required where the data is not at hand");
  const Int distinct = call.integer(kCount);
  if (distinct < 0 || distinct > slices) refuse("count is {}; expected 0 to {}", distinct, slices);
  const Int wanted = call.integer(kOutputCount);
  if (wanted < 1 || wanted > 4) refuse("{} is {}; expected 1 to 4", kOutputCount, wanted);
  TensorType y{call.inputs[0].dtype, {distinct}};
  if (call.has("axis")) {
    y.shape = call.inputs[0].shape;
    y.shape[normalize_axis(call.integer("axis"), y.shape)] = distinct;
  }
  const TensorType for_each_group{DType::int64, {distinct}};
  std::vector all{y, for_each_group, {DType::int64, {slices}}, for_each_group};
  all.resize(static_cast<std::size_t>(wanted));
  return all;
}

void reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const std::vector<Shape> groups = occurrences(call, *inputs[0]);
  const Int distinct = call.integer(kCount);
  if (distinct != std::ssize(groups)) refuse_count(call.op->name, distinct, std::ssize(groups));
  const auto [outer, size, inner] = unique_axis(call);
  for (Int i = 0; i < outputs[0].size(); ++i) {
    const Int first = groups[static_cast<std::size_t>(i / inner % distinct)][0];
    outputs[0].set_integer(
        i, inputs[0]->integer((i / inner / distinct * size + first) * inner + i % inner));
  }
  const auto put = [&](std::size_t output, Int index, Int value) {
    if (output < outputs.size()) outputs[output].set_integer(index, value);
  };
  Int place = 0;
  for (const Shape& positions : groups) {
    put(1, place, positions[0]);
    for (const Int position : positions) put(2, position, place);
    put(3, place++, std::ssize(positions));
  }
}

Sample sample(const Op& op, Rng& rng) {
  const Int rank = rng.between(1, 3);
  Sample call{.attributes = {{"sorted", rng.between(0, 1)}},
              .inputs = {{rng.pick(op.dtypes), rng.shape(rank, rng.one_in(8) ? 6000 : 600)}}};
  if (rng.one_in(2)) call.attributes["axis"] = rng.between(-rank, rank - 1);
  if (!op.counter.empty()) call.attributes.emplace(kOutputCount, rng.between(1, 4));
  return call;
}

/// Slices of several elements are mostly zeros, or no two would be equal.
Distribution distribution(const Call& call, std::size_t /*input*/) {
  const AroundAxis axis = unique_axis(call);
  const auto length = static_cast<double>(axis.outer * axis.inner);
  if (length == 1) return {.kind = Distribution::Kind::varied};
  return {.element = [=](Int, double draw) { return double(draw * length < 1); }};
}

}  // namespace

AroundAxis unique_axis(const Call& call) {
  return call.has("axis") ? sorted_axis(call) : AroundAxis{1, call.inputs[0].size(), 1};
}

std::vector<Op> unique_ops() {
  Op counter{.name = "UniqueCount",
             .domain = kWgk,
             .family = "sort",
             .inputs = {{"X"}},
             .outputs = {kCount},
             .attributes = {{"axis"},
                            {"sorted", AttributeKind::flag, Int{1}},
                            {kOutputCount, AttributeKind::integer, Int{1}}},
             .dtypes = all_dtypes(),
             .infer =
                 [](const Call& call) {
                   unique_axis(call);
                   return std::vector{TensorType{.dtype = DType::int64}};
                 },
             .reference =
                 [](const Call& call, Arrays inputs, std::span<Array> outputs) {
                   outputs[0].set_integer(0, std::ssize(occurrences(call, *inputs[0])));
                 },
             .sample = sample,
             .distribution = distribution,
             .variants = {{.name = "composed",
                           .summary = "sorts, and counts the changes",
                           .plan = plan_unique_count}}};
  Op unique = counter;
  unique.name = "Unique";
  unique.domain = kOnnx;
  unique.counter = counter.name;
  unique.inputs.push_back({kCount, InputKind::attribute});
  unique.outputs = {"Y", "indices", "inverse_indices", "counts"};
  unique.attributes.push_back({kCount});
  unique.infer = infer;
  unique.reference = reference;
  unique.variants = {{.name = "composed",
                      .summary = "sorts, and gathers the first of each group",
                      .plan = plan_unique}};
  return {unique, counter};
}

}  // namespace wgk::sort
