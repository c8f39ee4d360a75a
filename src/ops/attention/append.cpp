// AppendToCache, which a generator puts in the place of the Concat that makes a cache longer. It
// writes the new positions into the cache from `start` on, and gives the cache up to their end.

#include "core/planner.h"
#include "ops/attention/contract.h"
#include "ops/attention/reference.h"

namespace wgk::attention {
namespace {

Extent extent_of(const Shape& shape) { return {shape[0], shape[1], shape[2], shape[3]}; }

std::vector<TensorType> infer_append(const Call& call) {
  TensorType present = call.inputs[1];
  if (present.rank() != 4) refuse("update has shape {}; expected four axes", present.shape);
  present.shape[2] += cache_start(call, "cache", extent_of(present.shape));
  return {present};
}

void append_reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const Extent extent = extent_of(call.outputs[0].shape);
  const HeadAt present =
      after(inputs[0], scalar_attribute(call, "start"), heads_in(*inputs[1], extent.features));
  for (Array& output : outputs) store_heads(output, present, extent);
}

void plan_append(Planner& planner) {
  const Call& call = planner.call();
  const Heads cache = rotary::heads_first(planner.input(0), extent_of(call.inputs[0].shape));
  const Extent added = extent_of(call.inputs[1].shape);
  const Extent all = extent_of(call.outputs[0].shape);
  rotary::place(planner,
                {.extent = added,
                 .from = {rotary::heads_first(planner.input(1), added)},
                 .to = cache,
                 .start = scalar_attribute(call, "start"),
                 .appends = true},
                {});
  rotary::place(planner,
                {.extent = all, .from = {cache}, .to = rotary::heads_first(planner.output(), all)},
                {});
}

Sample sample_append(const Op& op, Rng& rng) {
  const DType dtype = rng.pick(op.dtypes);
  const Sizes sizes = sample_sizes(rng);
  const Int capacity = sizes.new_keys + sizes.queries + rng.size(9);
  return {
      .attributes = {{"start", Shape{sizes.new_keys}}},
      .inputs = {{dtype, shape_of(sizes.k(capacity))}, {dtype, shape_of(sizes.k(sizes.queries))}}};
}

}  // namespace

Int cache_start(const Call& call, std::string_view cache, Extent added) {
  const Int start = scalar_attribute(call, "start");
  const Shape& shape = type_named(call, cache)->shape;
  added.positions = std::max(shape.size() == 4 ? shape[2] : 0, start + added.positions);
  expect_type(call, cache, {call.inputs[1].dtype, shape_of(added)});
  return start;
}

Op append_op() {
  return {
      .name = "AppendToCache",
      .domain = kWgk,
      .family = "attention",
      .inputs = {{.name = "cache", .updated = true}, {"update"}, {"start", InputKind::attribute}},
      .outputs = {"present"},
      .attributes = {{.name = "start", .kind = AttributeKind::integers, .required = true}},
      .dtypes = {DType::float32, DType::float16},
      .infer = infer_append,
      .reference = ForTools<Reference>(append_reference),
      .sample = sample_append,
      .distribution =
          [](const Call&, std::size_t) {
            return Distribution{.kind = Distribution::Kind::numbers, .finite = true};
          },
      .variants = {{.name = "copy",
                    .summary = "one dispatch writes the cache, and a second copies it",
                    .plan = plan_append}}};
}

}  // namespace wgk::attention
