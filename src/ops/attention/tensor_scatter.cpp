// ONNX's TensorScatter: a cache with new positions written into it.

#include "core/dtype.h"
#include "ops/attention/contract.h"

namespace wgk::attention {
namespace {

constexpr Int kScatterThreads = 256;

std::size_t sequence_axis(const Call& call) {
  return normalize_axis(call.integer("axis"), call.inputs[0].shape);
}
bool is_circular(const Call& call) { return call.string("mode") == "circular"; }
Int update_length(const Call& call) { return call.inputs[1].shape[sequence_axis(call)]; }

std::vector<TensorType> infer_scatter(const Call& call) {
  const TensorType& cache = call.inputs[0];
  const std::size_t axis = sequence_axis(call);
  if (axis == 0) refuse("axis is {}, the batch's; expected a later one", call.integer("axis"));
  if (!is_circular(call) && call.string("mode") != "linear") {
    refuse("mode is \"{}\"; expected linear or circular", call.string("mode"));
  }
  TensorType update = cache;
  if (call.inputs[1].rank() == cache.rank())
    update.shape[axis] = std::min(update_length(call), cache.shape[axis]);
  expect_type(call, "update", update);
  expect_type(call, "write_indices", {DType::int64, {cache.shape[0]}});
  return {cache};
}

void scatter_reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  outputs[0] = *inputs[0];
  const auto [outer, capacity, inner] = around_axis(call.inputs[0].shape, sequence_axis(call));
  const Int length = update_length(call);
  for (Int line = 0; line < outer; ++line) {
    const Int index =
        inputs.size() > 2 ? inputs[2]->integer(line * call.inputs[0].shape[0] / outer) : 0;
    const Int start = is_circular(call)
                          ? index % capacity + capacity
                          : rotary::checked_position(call, index, capacity - length + 1);
    for (Int i = 0; i < length * inner; ++i) {
      outputs[0].set_integer((line * capacity + (start + i / inner) % capacity) * inner + i % inner,
                             inputs[1]->integer(line * length * inner + i));
    }
  }
}

void plan_scatter(Planner& planner) {
  const Call& call = planner.call();
  const TensorType& cache = call.inputs[0];
  const DType bits = bits_dtype(size_of(cache.dtype));
  const AroundAxis around = around_axis(cache.shape, sequence_axis(call));
  const bool has_indices = call.inputs.size() > 2;
  Dispatch& dispatch = planner.dispatch("attention/tensor_scatter.wgsl", kScatterThreads,
                                        ceil_div(cache.size(), 4 * kScatterThreads));
  dispatch.checks_indices = has_indices && !is_circular(call);
  // An empty update is never read, but a binding cannot be empty.
  dispatch.reads("cache", planner.input(0).as(bits), Access::vec4)
      .reads("update", planner.input(update_length(call) > 0 ? 1 : 0).as(bits))
      .writes("y", planner.output().as(bits), Access::vec4)
      .set("INDICES", has_indices)
      .set("CIRCULAR", is_circular(call))
      .uniform("capacity", around.size)
      .uniform("length", update_length(call))
      .uniform("inner", around.inner)
      .uniform("per_batch", around.outer / cache.shape[0]);
  if (has_indices) dispatch.reads("indices", planner.input(2));
}

Sample sample_scatter(const Op& op, Rng& rng) {
  const Int rank = rng.between(2, 5);
  const Int axis = rng.between(1, rank - 1);
  Sample call{.attributes = {{"axis", rng.spelling_of(axis, rank)},
                             {"mode", rng.pick<std::string>({"linear", "circular"})}}};
  TensorType type{rng.pick(op.dtypes), rng.shape(rank, 3000)};
  call.inputs = {type};
  Int& length = type.shape[static_cast<std::size_t>(axis)];
  length = rng.size(length);
  call.inputs.push_back(type);
  if (!rng.one_in(4)) call.inputs.push_back({DType::int64, {type.shape[0]}});
  return call;
}

Distribution scatter_distribution(const Call& call, std::size_t input) {
  if (input < 2 || is_circular(call)) return {};
  return {Distribution::Kind::positions,
          call.inputs[0].shape[sequence_axis(call)] - update_length(call) + 1};
}

}  // namespace

Op tensor_scatter_op() {
  return {.name = "TensorScatter",
          .opsets = {.first = 24},
          .family = "attention",
          .inputs = {{"past_cache"}, {"update"}, {"write_indices", InputKind::optional}},
          .outputs = {"present_cache"},
          .attributes = {{"axis", AttributeKind::integer, Int{-2}},
                         {"mode", AttributeKind::string, "linear"}},
          .dtypes = all_dtypes(),
          .infer = infer_scatter,
          .reference = ForTools<Reference>(scatter_reference),
          .sample = sample_scatter,
          .distribution = scatter_distribution,
          .variants = {{.name = "copy",
                        .summary = "a thread copies four elements, from the cache or the update",
                        .plan = plan_scatter}}};
}

}  // namespace wgk::attention
