// EmbedLayerNormalization: gathers, their sum, and LayerNormalization.

#include "core/magnitudes.h"
#include "core/rng.h"
#include "core/text.h"
#include "ops/compose.h"
#include "ops/normalize/normalize.h"
#include "ops/registry.h"

namespace wgk::normalize {
namespace {

constexpr std::size_t kMaskIndexOutput = 1;
constexpr std::size_t kEmbeddingSumOutput = 2;

/// A table, and the ids of its rows. Positions that are left out count from 0.
struct Lookup {
  std::size_t table = 0;
  std::optional<std::size_t> ids;
};

struct Embedding {
  std::vector<Lookup> lookups;
  std::size_t gamma = 0;
  std::size_t beta = 0;
  std::optional<std::size_t> mask;
};

Embedding embedding_of(const Call& call) {
  const auto given = [&](std::string_view name) { return call.input_named(name).value_or(0); };
  Embedding e{.lookups = {{given("word_embedding"), 0},
                          {given("position_embedding"), call.input_named("position_ids")}},
              .gamma = given("gamma"),
              .beta = given("beta"),
              .mask = call.input_named("mask")};
  const std::optional<std::size_t> segments = call.input_named("segment_embedding");
  if (segments.has_value() != call.input_named("segment_ids").has_value()) {
    refuse("only one of segment_ids and segment_embedding is given; expected both or neither");
  }
  if (segments) e.lookups.push_back({*segments, call.input_named("segment_ids")});
  return e;
}

void expect_type(const Call& call, std::size_t input, const TensorType& expected) {
  const TensorType& given = call.inputs[input];
  if (given == expected) return;
  refuse("{} is {} {}; expected {} {}", call.op->inputs[call.operand_index[input]].name,
         given.dtype, given.shape, expected.dtype, expected.shape);
}

std::vector<TensorType> infer_embed(const Call& call) {
  const Embedding e = embedding_of(call);
  const TensorType& ids = call.inputs[0];
  const TensorType& words = call.inputs[e.lookups[0].table];
  if (ids.rank() != 2) refuse("input_ids has shape {}; expected [batch, sequence]", ids.shape);
  if (words.rank() != 2 || (words.dtype != DType::float32 && words.dtype != DType::float16)) {
    refuse("word_embedding is {} {}; expected a matrix of float32 or float16", words.dtype,
           words.shape);
  }
  const Int sequence = ids.shape[1];
  const Int hidden = words.shape[1];
  for (const auto& [table, rows] : e.lookups) {
    const Int size = call.inputs[table].shape.empty() ? 1 : call.inputs[table].shape[0];
    expect_type(call, table, {words.dtype, {size, hidden}});
    const Int least = rows ? std::min<Int>(ids.size(), 1) : sequence;
    if (size < least) {
      refuse("{} has {} rows; expected at least {}",
             call.op->inputs[call.operand_index[table]].name, size, least);
    }
    if (!rows) continue;
    const bool shared = rows == e.lookups[1].ids && call.inputs[*rows].shape == Shape{1, sequence};
    expect_type(call, *rows, {ids.dtype, shared ? Shape{1, sequence} : ids.shape});
  }
  expect_type(call, e.gamma, {words.dtype, {hidden}});
  expect_type(call, e.beta, {words.dtype, {hidden}});
  if (e.mask) expect_type(call, *e.mask, ids);

  const Int asked = call.integer(kOutputCount);
  if (asked < 1 || asked > 3) refuse("{} is {}; expected 1 to 3", kOutputCount, asked);
  const TensorType y{.dtype = words.dtype, .shape = {ids.shape[0], sequence, hidden}};
  std::vector<TensorType> outputs{y, {DType::int32, {ids.shape[0]}}, y};
  outputs.resize(static_cast<std::size_t>(asked));
  return outputs;
}

Array embedding_sum(const Call& call, Arrays inputs) {
  const Embedding e = embedding_of(call);
  const Int sequence = call.outputs[0].shape[1];
  const Int hidden = call.outputs[0].shape[2];
  Array sum(call.outputs[0]);
  for (Int i = 0; i < sum.size(); ++i) {
    const Int token = i / hidden;
    float total = 0;
    for (const auto& [table, ids] : e.lookups) {
      const Int size = inputs[table]->shape()[0];
      const Int id = ids ? inputs[*ids]->integer(token % inputs[*ids]->size()) : token % sequence;
      if (id < -size || id >= size) refuse_index(call.op->name, id, size);
      total += static_cast<float>(inputs[table]->real((id + size) % size * hidden + i % hidden));
    }
    sum.set_real(i, total);
  }
  return sum;
}

/// The LayerNormalization of the sum.
struct LastStep {
  LastStep(const Call& embed, Arrays inputs, Int outputs) {
    const Embedding e = embedding_of(embed);
    arrays = {embedding_sum(embed, inputs), *inputs[e.gamma], *inputs[e.beta]};
    const std::vector<Operand> operands{
        {&arrays[0].type()}, {&arrays[1].type()}, {&arrays[2].type()}};
    call = make_call(op_named("LayerNormalization"),
                     {{"epsilon", embed.real("epsilon")}, {std::string(kOutputCount), outputs}},
                     operands);
  }

  std::vector<Array> arrays;
  Call call;
};

void reference_embed(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const LastStep last(call, inputs, 1);
  outputs[0] = evaluate(last.call, pointers_to(last.arrays))[0];
  if (outputs.size() > kEmbeddingSumOutput) outputs[kEmbeddingSumOutput] = last.arrays[0];
  const std::optional<std::size_t> mask = embedding_of(call).mask;
  for (Int i = 0; mask && outputs.size() > kMaskIndexOutput && i < inputs[*mask]->size(); ++i) {
    Array& counts = outputs[kMaskIndexOutput];
    const Int row = i / call.inputs[0].shape[1];
    if (inputs[*mask]->integer(i) == 1) counts.set_integer(row, counts.integer(row) + 1);
  }
}

Tolerance rounding_embed(const Call& call, Arrays inputs) {
  if (call.outputs[0].size() == 0) return {};
  const LastStep last(call, inputs, 1);
  Tolerance bound = rounding(last.call, pointers_to(last.arrays));
  if (call.outputs[0].dtype == DType::float16) {
    // WGSL may round the sum to either neighbouring half.
    const Array inverse = evaluate(LastStep(call, inputs, 3).call, pointers_to(last.arrays))[2];
    bound.absolute += 0x1p-10 * largest_finite(last.arrays[0]) * largest_finite(inverse) *
                      largest_finite(last.arrays[1]);
  }
  return bound;
}

void add_mask_index(Planner& planner, std::optional<std::size_t> mask) {
  constexpr Int kCountingThreads = 64;
  const Shape& ids = planner.call().inputs[0].shape;
  Dispatch& dispatch = planner.dispatch("normalize/mask_index.wgsl", kCountingThreads, ids[0]);
  dispatch.workgroup_bytes = kCountingThreads * 4;
  const bool counts = mask && ids[1] > 0;
  if (counts) dispatch.reads("mask", planner.input(*mask)).uniform("size", ids[1]);
  dispatch.writes("y", planner.output(kMaskIndexOutput)).set("MASK", counts);
}

void plan_embed(Planner& planner) {
  const Call& call = planner.call();
  const Embedding e = embedding_of(call);
  if (call.outputs.size() > kMaskIndexOutput) add_mask_index(planner, e.mask);
  const Shape& shape = call.outputs[0].shape;
  if (count(shape) == 0) return;

  std::vector<std::optional<ShapedSlot>> terms;
  for (const auto& [table, ids] : e.lookups) {
    terms.emplace_back(ids ? compose(planner, "Gather", {},
                                     {planner.shaped_input(table), planner.shaped_input(*ids)})[0]
                           : planner.input(table).shaped({shape[1], shape[2]}));
  }
  std::vector<Slot> kept;
  if (call.outputs.size() > kEmbeddingSumOutput) kept = {planner.output(kEmbeddingSumOutput)};
  const ShapedSlot sum = compose(planner, "Sum", {}, terms, kept)[0];
  compose(planner, "LayerNormalization", {{"epsilon", call.real("epsilon")}},
          {sum, planner.shaped_input(e.gamma), planner.shaped_input(e.beta)}, {planner.output()});
}

Sample sample_embed(const Op& /*op*/, Rng& rng) {
  const auto dtype = rng.pick<DType>({DType::float32, DType::float16});
  const TensorType ids{.dtype = DType::int32, .shape = {rng.size(4), rng.size(80)}};
  const Int hidden = rng.size(200);
  const auto table = [&](Int rows) { return TensorType{dtype, {rows + rng.size(20), hidden}}; };
  const bool segments = rng.one_in(2);
  Sample call{.attributes = {{"epsilon", 1e-5}, {std::string(kOutputCount), rng.between(1, 3)}}};
  const auto add = [&](bool given, const TensorType& type) {
    if (given) call.inputs.push_back(type);
    if (!given) call.left_out.push_back(std::ssize(call.inputs) + std::ssize(call.left_out));
  };
  add(true, ids);
  add(segments, ids);
  add(true, table(1));
  add(true, table(ids.shape[1] + 1));
  add(segments, table(1));
  add(true, {dtype, {hidden}});
  add(true, {dtype, {hidden}});
  add(rng.one_in(2), ids);
  const bool positions = rng.one_in(2);
  add(positions, {ids.dtype, {rng.one_in(2) ? 1 : ids.shape[0], ids.shape[1]}});
  return call;
}

Distribution distribution_embed(const Call& call, std::size_t input) {
  const Embedding e = embedding_of(call);
  if (input == e.mask) return {.kind = Distribution::Kind::indices, .size = 2};
  for (const auto& [table, ids] : e.lookups) {
    if (ids != input) continue;
    return {.kind = Distribution::Kind::indices, .size = call.inputs[table].shape[0]};
  }
  return {Distribution::Kind::numbers};
}

}  // namespace

Op embed_op() {
  constexpr InputKind kOptional = InputKind::optional;
  return {.name = "EmbedLayerNormalization",
          .domain = kMicrosoft,
          .family = "normalize",
          .inputs = {{"input_ids"},
                     {"segment_ids", kOptional},
                     {"word_embedding"},
                     {"position_embedding"},
                     {"segment_embedding", kOptional},
                     {"gamma"},
                     {"beta"},
                     {"mask", kOptional},
                     {"position_ids", kOptional}},
          .outputs = {"output", "mask_index", "embedding_sum"},
          .attributes = {{"epsilon", AttributeKind::real, double{1e-12F}},
                         // It only informs ONNX Runtime's shape inference.
                         {"mask_index_type"},
                         {kOutputCount, AttributeKind::integer, Int{1}}},
          .dtypes = {DType::int32},
          .infer = infer_embed,
          .reference = ForTools<Reference>(reference_embed),
          .rounding = rounding_embed,
          .sample = sample_embed,
          .distribution = distribution_embed,
          .variants = {{.name = "composed",
                        .summary = "Gather for each table, Sum, and LayerNormalization",
                        .plan = plan_embed}}};
}

}  // namespace wgk::normalize
