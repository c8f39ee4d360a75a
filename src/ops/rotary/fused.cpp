// FusedRotation, which graphs make of plain nodes: X * cos + X' * sin, where X' is the second half
// of each head, negated, and then its first half. The tables have a number for every feature.

#include "core/magnitudes.h"
#include "core/rng.h"
#include "ops/named_inputs.h"
#include "ops/rotary/rotary.h"

namespace wgk::rotary {
namespace {

/// X is [batch, position, head, feature] rather than [batch, head, position, feature], as Y is.
bool is_transposed(const Call& call) { return call.flag("transposed"); }

Extent fused_extent(const Call& call) {
  const Shape& x = call.inputs[0].shape;
  if (x.size() != 4 || x[3] % 2 != 0) {
    refuse("X has shape {}; expected four axes, and an even number of features", x);
  }
  const bool swaps = is_transposed(call);
  return {x[0], x[swaps ? 2 : 1], x[swaps ? 1 : 2], x[3]};
}

Int table_batches(const Call& call) {
  return call.inputs[1].rank() == 4 && call.inputs[1].shape[0] != 1 ? call.inputs[0].shape[0] : 1;
}

std::vector<TensorType> infer_fused(const Call& call) {
  const auto [batches, heads, positions, features] = fused_extent(call);
  const DType dtype = call.inputs[0].dtype;
  Shape table{table_batches(call), 1, positions, features};
  table.erase(table.begin(), table.end() - std::clamp<Int>(call.inputs[1].rank(), 2, 4));
  expect_type(call, "cos", {dtype, table});
  expect_type(call, "sin", {dtype, table});
  return {{dtype, {batches, heads, positions, features}}};
}

void fused_reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const auto [batches, heads, positions, features] = fused_extent(call);
  const Int half = features / 2;
  for (Int line = 0; line < batches * heads * positions; ++line) {
    const Int batch = line / (heads * positions);
    const Int position = line % positions;
    const Int swapped = (batch * positions + position) * heads + line / positions % heads;
    const Int x = (is_transposed(call) ? swapped : line) * features;
    const Int table = (batch % table_batches(call) * positions + position) * features;
    for (Int i = 0; i < features; ++i) {
      const double turned =
          i < half ? -inputs[0]->real(x + i + half) : inputs[0]->real(x + i - half);
      outputs[0].set_real(line * features + i, inputs[0]->real(x + i) * inputs[1]->real(table + i) +
                                                   turned * inputs[2]->real(table + i));
    }
  }
}

void plan_fused(Planner& planner) {
  const Call& call = planner.call();
  const Extent extent = fused_extent(call);
  const Heads x = is_transposed(call)
                      ? positions_first(planner.input(0), extent, extent.heads * extent.features)
                      : heads_first(planner.input(0), extent);
  place(planner,
        {.extent = extent,
         .from = {.heads = x, .rotated = true},
         .to = heads_first(planner.output(), extent)},
        Rotation{.cos = planner.input(1),
                 .sin = planner.input(2),
                 .pairs = extent.features / 2,
                 .whole_rows = true,
                 .batch_rows = table_batches(call) == 1 ? 0 : extent.positions});
}

Sample sample_fused(const Op& op, Rng& rng) {
  const DType dtype = rng.pick(op.dtypes);
  Shape x{rng.between(1, 3), rng.between(1, 4), rng.size(40), rng.pick<Int>({2, 6, 8, 20, 64})};
  Shape table{rng.one_in(2) ? x[0] : 1, 1, x[2], x[3]};
  if (rng.one_in(4)) table = {x[2], x[3]};
  const Int transposed = rng.between(0, 1);
  if (transposed == 1) std::swap(x[1], x[2]);
  return {.attributes = {{"transposed", transposed}},
          .inputs = {{dtype, x}, {dtype, table}, {dtype, table}}};
}

}  // namespace

Op fused_op() {
  return {.name = "FusedRotation",
          .domain = kWgk,
          .family = "rotary",
          .inputs = {{"X"}, {"cos"}, {"sin"}},
          .outputs = {"Y"},
          .attributes = {{"transposed", AttributeKind::flag, Int{0}}},
          .dtypes = {DType::float32, DType::float16},
          .infer = infer_fused,
          .reference = ForTools<Reference>(fused_reference),
          .rounding =
              [](const Call&, Arrays inputs) {
                const double tables = largest_finite(*inputs[1]) + largest_finite(*inputs[2]);
                return Tolerance{.absolute = 0x1p-23 * tables * largest_finite(*inputs[0])};
              },
          .sample = sample_fused,
          .distribution = [](const Call&,
                             std::size_t) { return Distribution{Distribution::Kind::numbers}; },
          .variants = {pairs_variant(plan_fused)}};
}

}  // namespace wgk::rotary
