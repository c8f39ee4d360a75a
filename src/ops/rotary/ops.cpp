// ONNX's RotaryEmbedding and Microsoft's, which differ in their inputs' order and shapes.

#include "core/magnitudes.h"
#include "core/planner.h"
#include "core/rng.h"
#include "ops/named_inputs.h"
#include "ops/rotary/rotary.h"

namespace wgk::rotary {
namespace {

struct Embedding {
  Extent extent;
  Int pairs = 0;
  /// One id gives the first position, and the others count on from it.
  bool consecutive = false;
  /// Without ids, the tables' rows from one sequence to the next.
  Int batch_rows = 0;
};

Embedding describe(const Call& call) {
  const DType dtype = call.inputs[0].dtype;
  const Shape& table = type_named(call, "cos_cache")->shape;
  const TensorType* ids = type_named(call, "position_ids");
  if (table.size() != (ids != nullptr ? 2 : 3)) {
    refuse("cos_cache has shape {}; expected 2 axes with position_ids, and 3 without", table);
  }
  const Extent extent = extent_of(call, table);
  const Int pairs = pairs_of(call, extent);
  const bool microsofts = call.op->domain == kMicrosoft;
  const Embedding embedding{
      .extent = extent,
      .pairs = pairs,
      .consecutive = microsofts && ids != nullptr && ids->rank() <= 1 && ids->size() == 1,
      // PyTorch exports one sequence's tables for a whole batch.
      .batch_rows = ids == nullptr && table[0] == 1 ? 0 : extent.positions};
  // ONNX Runtime takes tables for whole heads too, and reads them as if their rows were shorter.
  const Int width = microsofts && 2 * table.back() == extent.features ? table.back() : pairs;
  const Shape tokens{extent.batches, extent.positions};
  const Shape rows = ids != nullptr ? Shape{table[0], width}
                                    : Shape{table[0] == 1 ? 1 : tokens[0], tokens[1], width};
  expect_type(call, "cos_cache", {dtype, rows});
  expect_type(call, "sin_cache", {dtype, rows});
  expect_type(call, "position_ids", {DType::int64, embedding.consecutive ? ids->shape : tokens});
  if (table[0] == 0 && extent.size() > 0) refuse("cos_cache has no rows; expected one at least");
  return embedding;
}

void reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const auto [extent, pairs, consecutive, batch_rows] = describe(call);
  const Array& cos = *array_named(call, inputs, "cos_cache");
  const Array& sin = *array_named(call, inputs, "sin_cache");
  const Array* ids = array_named(call, inputs, "position_ids");
  std::vector<double> head(static_cast<std::size_t>(extent.features));
  for (Int line = 0; line < extent.size() / extent.features; ++line) {
    const Int batch = line / (extent.heads * extent.positions);
    const Int position =
        (call.inputs[0].rank() == 4 ? line : line / extent.heads) % extent.positions;
    Int row = batch * batch_rows + position;
    if (ids != nullptr) {
      const Int first = checked_position(call, ids->integer(consecutive ? 0 : row), cos.shape()[0]);
      row = checked_position(call, first + (consecutive ? position : 0), cos.shape()[0]);
    }
    Int at = line * extent.features;
    for (double& value : head) value = inputs[0]->real(at++);
    rotate(head, cos, sin, row * pairs, pairs, call.flag("interleaved"));
    at = line * extent.features;
    for (const double value : head) outputs[0].set_real(at++, value);
  }
}

void plan(Planner& planner) {
  const Call& call = planner.call();
  const auto [extent, pairs, consecutive, batch_rows] = describe(call);
  rotate_input(planner, extent,
               {.cos = slot_named(planner, "cos_cache").value_or(Slot{}),
                .sin = slot_named(planner, "sin_cache").value_or(Slot{}),
                .pairs = pairs,
                .interleaved = call.flag("interleaved"),
                .ids = slot_named(planner, "position_ids"),
                .consecutive = consecutive,
                .batch_rows = batch_rows,
                .rows = type_named(call, "cos_cache")->shape[0]});
}

Sample sample(const Op& op, Rng& rng) {
  const DType dtype = rng.pick(op.dtypes);
  const Int batches = rng.between(1, 3);
  const Int heads = rng.between(1, 4);
  const Int positions = rng.size(40);
  const Int features = rng.pick<Int>({2, 6, 8, 20, 64});
  const Int pairs = rng.one_in(3) ? rng.between(1, features / 2) : features / 2;
  Sample call{.attributes = {{"interleaved", rng.between(0, 1)},
                             {"num_heads", heads},
                             {"rotary_embedding_dim", 2 * pairs}}};
  const TensorType x{dtype, rng.one_in(2) ? Shape{batches, heads, positions, features}
                                          : Shape{batches, positions, heads * features}};
  const TensorType table{dtype, {positions + rng.between(1, 30), pairs}};
  const TensorType ids{DType::int64, {batches, positions}};
  const TensorType gathered{dtype, {positions % 2 == 0 ? batches : 1, positions, pairs}};
  if (op.domain == kMicrosoft) {
    call.inputs = {x, rng.one_in(3) ? TensorType{DType::int64, {1}} : ids, table, table};
  } else {
    call.inputs =
        rng.one_in(3) ? std::vector{x, gathered, gathered} : std::vector{x, table, table, ids};
  }
  return call;
}

Distribution distribution(const Call& call, std::size_t input) {
  if (input_name(call, input) != "position_ids") return {Distribution::Kind::numbers};
  const Embedding embedding = describe(call);
  const Int ahead = embedding.consecutive ? embedding.extent.positions : 0;
  return {Distribution::Kind::positions, type_named(call, "cos_cache")->shape[0] - ahead};
}

Tolerance rounding(const Call& call, Arrays inputs) {
  const double tables = largest_finite(*array_named(call, inputs, "cos_cache")) +
                        largest_finite(*array_named(call, inputs, "sin_cache"));
  return {.absolute = 0x1p-23 * tables * largest_finite(*inputs[0])};
}

}  // namespace

Extent extent_of(const Call& call, const Shape& table) {
  const Shape& x = call.inputs[0].shape;
  if (x.size() == 4) return {.batches = x[0], .heads = x[1], .positions = x[2], .features = x[3]};
  if (x.size() != 3) refuse("the input has shape {}; expected 3 or 4 axes", x);
  Int heads = call.integer("num_heads");
  if (heads == 0 && call.op->domain == kMicrosoft && call.integer("rotary_embedding_dim") == 0 &&
      table.back() > 0) {
    heads = x[2] / (2 * table.back());
  }
  if (heads <= 0 || x[2] % heads != 0) {
    refuse("num_heads is {}; expected a divisor of the input's {} columns", heads, x[2]);
  }
  return {.batches = x[0], .heads = heads, .positions = x[1], .features = x[2] / heads};
}

Int pairs_of(const Call& call, const Extent& extent) {
  const Int stated = call.integer("rotary_embedding_dim");
  const Int turned = stated == 0 ? extent.features : stated;
  if (turned <= 0 || turned > extent.features || turned % 2 != 0) {
    refuse("{} features are to be rotated; expected an even number from 2 to a head's {}", turned,
           extent.features);
  }
  return turned / 2;
}

void rotate_input(Planner& planner, const Extent& extent, const Rotation& rotation) {
  const Shape& shape = planner.call().inputs[0].shape;
  const auto heads_of = [&](const Slot& slot) {
    return shape.size() == 4 ? heads_first(slot, extent) : positions_first(slot, extent, shape[2]);
  };
  place(planner,
        {.extent = extent,
         .from = {.heads = heads_of(planner.input(0)), .rotated = true},
         .to = heads_of(planner.output())},
        rotation);
}

void rotate(std::span<double> head, const Array& cos, const Array& sin, Int at, Int pairs,
            bool interleaved) {
  for (Int pair = 0; pair < pairs; ++pair) {
    double& real = head[static_cast<std::size_t>(interleaved ? 2 * pair : pair)];
    double& imaginary = head[static_cast<std::size_t>(interleaved ? 2 * pair + 1 : pairs + pair)];
    const double turned = real * cos.real(at + pair) - imaginary * sin.real(at + pair);
    imaginary = real * sin.real(at + pair) + imaginary * cos.real(at + pair);
    real = turned;
  }
}

Int checked_position(const Call& call, Int position, Int size) {
  if (position < 0 || position >= size) refuse_position(call.op->name, position, size);
  return position;
}

Variant pairs_variant(void (*plan)(Planner&)) {
  return {.name = "pairs",
          .summary = "a thread rotates four features, or one, with their partners",
          .plan = plan};
}

std::vector<Op> ops() {
  const Op onnxs{
      .name = "RotaryEmbedding",
      .opsets = {.first = 23},
      .family = "rotary",
      .inputs = {{"X"}, {"cos_cache"}, {"sin_cache"}, {"position_ids", InputKind::optional}},
      .outputs = {"Y"},
      .attributes = {{"interleaved", AttributeKind::flag, Int{0}},
                     {"num_heads", AttributeKind::integer, Int{0}},
                     {"rotary_embedding_dim", AttributeKind::integer, Int{0}}},
      .dtypes = {DType::float32, DType::float16},
      .infer =
          [](const Call& call) {
            describe(call);
            return std::vector{call.inputs[0]};
          },
      .reference = ForTools<Reference>(reference),
      .rounding = rounding,
      .sample = sample,
      .distribution = distribution,
      .variants = {pairs_variant(plan)}};
  Op microsofts = onnxs;
  microsofts.name = "com.microsoft.RotaryEmbedding";
  microsofts.domain = kMicrosoft;
  microsofts.opsets = {};
  microsofts.inputs = {{"input"}, {"position_ids"}, {"cos_cache"}, {"sin_cache"}};
  microsofts.outputs = {"output"};
  // Neither changes ONNX Runtime's result.
  microsofts.attributes.push_back({"is_packed_batching", AttributeKind::flag});
  microsofts.attributes.push_back({"scale", AttributeKind::real});
  return {onnxs, microsofts, fused_op(), gemma_op(), multimodal_op()};
}

}  // namespace wgk::rotary
