// MRotaryEmbedding: a token has a position in time, height and width, and each turns a section of
// the pairs. Their angles are gathered into one table, and the rest is an ordinary rotation.

#include <algorithm>
#include <cmath>

#include "core/magnitudes.h"
#include "core/planner.h"
#include "core/rng.h"
#include "ops/named_inputs.h"
#include "ops/rotary/rotary.h"

namespace wgk::rotary {
namespace {

constexpr Int kStreams = 3;

std::vector<TensorType> infer(const Call& call) {
  const TensorType& table = call.inputs[2];
  if (table.rank() != 2) refuse("cos_cache has shape {}; expected 2 axes", table.shape);
  const Extent extent = extent_of(call, table.shape);
  const Int pairs = pairs_of(call, extent);
  const Shape& sections = call.integers("mrope_section");
  const auto fits = [&](Int size) { return size >= 0 && size <= pairs; };
  if (std::ssize(sections) != kStreams || !std::ranges::all_of(sections, fits) ||
      sections[0] + sections[1] + sections[2] != pairs) {
    refuse("mrope_section is {}; expected three sizes that add up to {}", sections, pairs);
  }
  if (call.flag("is_packed_batching")) refuse("is_packed_batching is 1; expected 0");
  expect_type(call, "position_ids", {DType::int64, {kStreams, extent.batches, extent.positions}});
  for (const char* name : {"cos_cache", "sin_cache"}) {
    expect_type(call, name, {call.inputs[0].dtype, {std::max<Int>(table.shape[0], 1), pairs}});
  }
  return {call.inputs[0]};
}

/// Which position turns each pair.
Shape streams_of(const Call& call) {
  const Shape& sections = call.integers("mrope_section");
  const bool interleaved = call.flag("mrope_layout");
  Shape streams(static_cast<std::size_t>(call.inputs[2].shape[1]));
  Int start = 0;
  for (const std::size_t stream : {1U, 2U}) {
    start += sections[stream - 1];
    for (Int i = 0; i < sections[stream]; ++i) {
      const auto pair = std::size_t(interleaved ? kStreams * i + Int(stream) : start + i);
      if (pair < streams.size()) streams[pair] = Int(stream);
    }
  }
  return streams;
}

void reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const Shape& table = inputs[2]->shape();
  const Extent extent = extent_of(call, table);
  const Shape streams = streams_of(call);
  const double scale = call.real("scale");
  Array cos({DType::float64, {table[1]}});
  Array sin = cos;
  std::vector<double> head(static_cast<std::size_t>(extent.features));
  for (Int line = 0; line < extent.size() / extent.features; ++line) {
    const Int batch = line / (extent.heads * extent.positions);
    const Int position =
        (call.inputs[0].rank() == 4 ? line : line / extent.heads) % extent.positions;
    for (Int pair = 0; pair < table[1]; ++pair) {
      const Int sequence = streams[static_cast<std::size_t>(pair)] * extent.batches + batch;
      const Int id = inputs[1]->integer(sequence * extent.positions + position);
      const Int index = checked_position(call, id, table[0]) * table[1] + pair;
      cos.set_real(pair, scale * inputs[2]->real(index));
      sin.set_real(pair, scale * inputs[3]->real(index));
    }
    Int at = line * extent.features;
    for (double& value : head) value = inputs[0]->real(at++);
    rotate(head, cos, sin, 0, table[1], call.flag("interleaved"));
    at = line * extent.features;
    for (const double value : head) outputs[0].set_real(at++, value);
  }
}

Tolerance rounding(const Call& call, Arrays inputs) {
  const double tables = largest_finite(*inputs[2]) + largest_finite(*inputs[3]);
  return {.absolute =
              0x1p-22 * std::fabs(call.real("scale")) * tables * largest_finite(*inputs[0])};
}

void plan(Planner& planner) {
  constexpr Int kThreads = 256;
  const Call& call = planner.call();
  const Shape& table = call.inputs[2].shape;
  const Extent extent = extent_of(call, table);
  const Int tokens = extent.batches * extent.positions;
  const Rotation rotation{.cos = planner.scratch(DType::float32, tokens * table[1]),
                          .sin = planner.scratch(DType::float32, tokens * table[1]),
                          .pairs = table[1],
                          .interleaved = call.flag("interleaved"),
                          .batch_rows = extent.positions};
  Dispatch& angles =
      planner.dispatch("rotary/sections.wgsl", kThreads, ceil_div(tokens * table[1], kThreads));
  angles.checks_indices = true;
  angles.reads("ids", planner.input(1))
      .reads("cos_cache", planner.input(2))
      .reads("sin_cache", planner.input(3))
      .writes("cos", rotation.cos)
      .writes("sin", rotation.sin)
      .set("INTERLEAVED", call.flag("mrope_layout"))
      .uniform("tokens", tokens)
      .uniform("positions", table[0])
      .uniform("pairs", table[1])
      .uniforms_for("section", call.integers("mrope_section"))
      .uniform_real("scale", call.real("scale"));
  rotate_input(planner, extent, rotation);
}

Sample sample(const Op& op, Rng& rng) {
  const DType dtype = rng.pick(op.dtypes);
  const Extent extent{rng.between(1, 3), rng.between(1, 4), rng.size(40),
                      rng.pick<Int>({2, 6, 8, 20, 64})};
  const auto [batches, heads, positions, features] = extent;
  const Int pairs = rng.one_in(3) ? rng.between(1, features / 2) : features / 2;
  const Int height = rng.between(0, pairs / 2);
  const Int width = rng.between(0, pairs - height);
  const TensorType table{dtype, {rng.between(1, 50), pairs}};
  return {.attributes = {{"mrope_section", Shape{pairs - height - width, height, width}},
                         {"mrope_layout", rng.between(0, 1)},
                         {"interleaved", rng.between(0, 1)},
                         {"num_heads", heads},
                         {"rotary_embedding_dim", 2 * pairs},
                         {"scale", rng.pick<double>({1, 1, 0.5, 1.25})}},
          .inputs = {{dtype, rng.one_in(2) ? Shape{batches, heads, positions, features}
                                           : Shape{batches, positions, heads * features}},
                     {DType::int64, {kStreams, batches, positions}},
                     table,
                     table}};
}

Distribution distribution(const Call& call, std::size_t input) {
  if (input != 1) return {Distribution::Kind::numbers};
  return {Distribution::Kind::positions, call.inputs[2].shape[0]};
}

}  // namespace

Op multimodal_op() {
  using enum AttributeKind;
  return {.name = "MRotaryEmbedding",
          .domain = kMicrosoft,
          .family = "rotary",
          .inputs = {{"input"}, {"position_ids"}, {"cos_cache"}, {"sin_cache"}},
          .outputs = {"output"},
          .attributes = {{.name = "mrope_section", .kind = integers, .required = true},
                         {"mrope_layout", flag, Int{0}},
                         {"interleaved", flag, Int{0}},
                         {"num_heads", integer, Int{0}},
                         {"rotary_embedding_dim", integer, Int{0}},
                         {"scale", real, 1.0},
                         {"is_packed_batching", flag, Int{0}}},
          .dtypes = {DType::float32, DType::float16},
          .infer = infer,
          .reference = ForTools<Reference>(reference),
          .rounding = rounding,
          .sample = sample,
          .distribution = distribution,
          .variants = {{.name = "sections",
                        .summary = "gathers each token's angles, and rotates",
                        .plan = plan}}};
}

}  // namespace wgk::rotary
