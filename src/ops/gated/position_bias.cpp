// GatedRelativePositionBias: a bias for attention's scores, whose rows each query scales by a gate.

#include "ops/gated/position_bias.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/magnitudes.h"
#include "core/parallel.h"
#include "core/rng.h"
#include "ops/compose.h"
#include "ops/elementwise/fusion.h"
#include "ops/named_inputs.h"

namespace wgk::gated {
namespace {

constexpr Int kThreads = 128;
constexpr Int kLanes = 16;

struct Sizes {
  Int batches = 0;
  Int heads = 0;
  Int positions = 0;
  Int features = 0;
  /// The columns of the weights that go into each of the two logits.
  Int half = 0;
  bool packed = false;
};

Sizes sizes_of(const Call& call) {
  const auto& [dtype, query] = call.inputs[0];
  const Shape& weight = call.inputs[3].shape;
  const TensorType* offsets = type_named(call, "token_offset");
  const Int heads = call.integer("num_heads");
  if (heads < 1 || heads > kMaxElements)
    refuse("num_heads is {}; expected a positive int32", heads);
  if (weight.size() != 2 || count(weight) == 0 || weight[1] % 2 != 0) {
    refuse("weight has shape {}; expected [head_size, an even number], not empty", weight);
  }
  const bool packed = offsets != nullptr;
  if (query.size() != (packed ? 2 : 3) || query.back() != heads * weight[0]) {
    refuse("query_layer has shape {}; expected [{}, {}]", query,
           packed ? "tokens" : "batch, positions", heads * weight[0]);
  }
  if (packed &&
      (offsets->dtype != DType::int32 || offsets->rank() != 2 || offsets->size() < query[0])) {
    refuse("token_offset is {} {}; expected int32 [batch, positions], with room for {} tokens",
           offsets->dtype, offsets->shape, query[0]);
  }
  const Shape& padded = packed ? offsets->shape : query;
  expect_type(call, "query_bias", {dtype, {query.back()}});
  expect_type(call, "rel_pos", {dtype, {1, heads, padded[1], padded[1]}});
  expect_type(call, "weight", {dtype, weight});
  expect_type(call, "bias", {dtype, {weight[1]}});
  expect_type(call, "eco_a", {dtype, {1, heads, 1, 1}});
  return {padded[0], heads, padded[1], weight[0], weight[1] / 2, packed};
}

std::vector<TensorType> infer_position_bias(const Call& call) {
  const Sizes s = sizes_of(call);
  return {{call.inputs[0].dtype, {s.batches, s.heads, s.positions, s.positions}}};
}

/// The query's row at each padded position, or -1.
std::vector<Int> rows_of(const Call& call, Arrays inputs, const Sizes& s) {
  const Int size = s.batches * s.positions;
  std::vector<Int> rows(std::size_t(size), -1);
  for (Int row = 0; row < (s.packed ? call.inputs[0].shape[0] : size); ++row) {
    const Int place = s.packed ? inputs[6]->integer(row) : row;
    if (place < -size || place >= size) refuse_index(call.op->name, place, size);
    rows[std::size_t((place + size) % size)] = row;
  }
  return rows;
}

double gate_of(Arrays inputs, const Sizes& s, Int row, Int head) {
  std::array<double, 2> logits{};
  for (Int column = 0; column < 2 * s.half; ++column) {
    double total = inputs[4]->real(column);
    for (Int feature = 0; feature < s.features; ++feature) {
      const Int at = head * s.features + feature;
      const double query = row < 0 ? 0 : inputs[0]->real(row * s.heads * s.features + at);
      total += (query + inputs[1]->real(at)) * inputs[3]->real(feature * 2 * s.half + column);
    }
    logits.at(std::size_t(column / s.half)) += total;
  }
  return (inputs[5]->real(head) / (1 + std::exp(-logits[1])) - 1) / (1 + std::exp(-logits[0])) + 2;
}

void position_bias_reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const Sizes s = sizes_of(call);
  const std::vector<Int> rows = rows_of(call, inputs, s);
  parallel_for(
      std::ssize(rows) * s.heads, s.features * s.half + s.positions, [&](Int begin, Int end) {
        for (Int line = begin; line < end; ++line) {
          const Int token = line / (s.heads * s.positions) * s.positions + line % s.positions;
          const double gate =
              gate_of(inputs, s, rows[std::size_t(token)], line / s.positions % s.heads);
          for (Int i = line * s.positions; i < (line + 1) * s.positions; ++i) {
            outputs[0].set_real(i, gate * inputs[2]->real(i % inputs[2]->size()));
          }
        }
      });
}

// A logit's error is that of a product, and the gate is rounded to the call's dtype.
Tolerance position_bias_rounding(const Call& call, Arrays inputs) {
  const double term =
      (root_mean_square(*inputs[0]) + root_mean_square(*inputs[1])) * root_mean_square(*inputs[3]) +
      root_mean_square(*inputs[4]);
  const double gate =
      (1 + largest_finite(*inputs[5])) * (1 + term * std::sqrt(double(inputs[3]->size())));
  return {.absolute = 0x1p-21 * gate * largest_finite(*inputs[2]),
          .relative = call.inputs[0].dtype == DType::float16 ? 0x1p-10 : 0};
}

Sample sample_position_bias(const Op& op, Rng& rng) {
  const DType dtype = rng.pick(op.dtypes);
  const Int heads = rng.between(1, 4);
  const Shape padded{rng.between(1, 3), rng.size(40)};
  const Shape weight{1 + rng.size(70), 2 * rng.between(1, 4)};
  const Int columns = heads * weight[0];
  const bool packed = rng.one_in(3);
  Sample call{.attributes = {{"num_heads", heads}},
              .inputs = {{dtype, packed ? Shape{rng.size(count(padded)), columns}
                                        : Shape{padded[0], padded[1], columns}},
                         {dtype, {columns}},
                         {dtype, {1, heads, padded[1], padded[1]}},
                         {dtype, weight},
                         {dtype, {weight[1]}},
                         {dtype, {1, heads, 1, 1}}}};
  if (packed) call.inputs.push_back({DType::int32, padded});
  return call;
}

Distribution position_bias_distribution(const Call& call, std::size_t input) {
  if (input == 6) return {Distribution::Kind::positions, call.inputs[input].size()};
  return {.kind = Distribution::Kind::numbers, .finite = input != 2};
}

/// With zeros in the place of the padding that was removed.
Slot padded_queries(Planner& planner, const Sizes& s) {
  const ShapedSlot query = planner.shaped_input(0);
  if (!s.packed) return query.slot;
  const ShapedSlot zeros = compose(planner, "ConstantOfShape",
                                   {{"input", Shape{s.batches * s.positions, query.shape[1]}},
                                    {"value", to_attribute(Array({.dtype = query.slot.dtype}))}},
                                   {})[0];
  return compose(planner, "ScatterND", {},
                 {zeros, planner.input(6).shaped({query.shape[0], 1}), query})[0]
      .slot;
}

void plan_position_bias(Planner& planner) {
  const Sizes s = sizes_of(planner.call());
  const Slot queries = padded_queries(planner, s);
  const Slot gates = planner.scratch(queries.dtype, s.batches * s.heads * s.positions);
  Dispatch& dispatch = planner.dispatch("gated/position_gates.wgsl", kThreads,
                                        ceil_div(gates.size(), kThreads / kLanes));
  dispatch.workgroup_bytes = 8 * kThreads;
  dispatch.reads("query", queries)
      .reads("query_bias", planner.input(1))
      .reads("weight", planner.input(3))
      .reads("bias", planner.input(4))
      .reads("eco_a", planner.input(5))
      .writes("gates", gates)
      .set("LANES", kLanes)
      .uniform("heads", s.heads)
      .uniform("positions", s.positions)
      .uniform("features", s.features)
      .uniform("half", s.half);
  elementwise::set_activation(dispatch, "Sigmoid");
  compose(planner, "Mul", {},
          {gates.shaped({s.batches, s.heads, s.positions, 1}), planner.shaped_input(2)},
          {planner.output()});
}

}  // namespace

Op position_bias_op() {
  return {.name = "GatedRelativePositionBias",
          .domain = kMicrosoft,
          .family = "gated",
          .inputs = {{"query_layer"},
                     {"query_bias"},
                     {"rel_pos"},
                     {"weight"},
                     {"bias"},
                     {"eco_a"},
                     {"token_offset", InputKind::optional}},
          .outputs = {"output"},
          .attributes = {{.name = "num_heads", .required = true}},
          .dtypes = {DType::float32, DType::float16},
          .infer = infer_position_bias,
          .reference = ForTools<Reference>(position_bias_reference),
          .rounding = position_bias_rounding,
          .sample = sample_position_bias,
          .distribution = position_bias_distribution,
          .variants = {{.name = "gates",
                        .summary = "one pass finds each query's gate, and a Mul applies it",
                        .plan = plan_position_bias}}};
}

}  // namespace wgk::gated
