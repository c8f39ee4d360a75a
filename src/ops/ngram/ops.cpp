// NGramHashMapping: for each token, hashes of the n-grams that end with it.

#include <algorithm>
#include <utility>

#include "core/dtype.h"
#include "core/planner.h"
#include "core/rng.h"
#include "ops/named_inputs.h"

namespace wgk::ngram {
namespace {

constexpr Int kLongestNGram = 1024;
constexpr Int kThreads = 256;

Int attribute_between(const Call& call, std::string_view name, Int least, Int most) {
  const Int value = call.integer(name);
  if (value < least || value > most)
    refuse("{} is {}; expected {} to {}", name, value, least, most);
  return value;
}

std::vector<TensorType> infer(const Call& call) {
  const auto& [dtype, tokens] = call.inputs[0];
  if (tokens.size() != 2) refuse("input_ids has shape {}; expected [batch, sequence]", tokens);
  const Int past = attribute_between(call, "max_ngram_size", 2, kLongestNGram) - 1;
  const Int heads = past * attribute_between(call, "n_head_per_ngram", 1, kMaxElements);
  if (dtype == DType::int32) attribute_between(call, "pad_id", lowest(dtype), highest(dtype));
  // Spare multipliers are ignored.
  expect_type(call, "multipliers", {dtype, {std::max(past + 1, call.inputs[1].size())}});
  expect_type(call, "vocab_sizes", {dtype, {heads}});
  expect_type(call, "past_ids", {dtype, {tokens[0], past}});
  expect_type(call, "head_offsets", {dtype, {heads}});
  if (const TensorType* eos = type_named(call, "eos_token_id")) {
    expect_type(call, "eos_token_id", {dtype, Shape(eos->shape.size(), 1)});
  }
  expect_type(call, "segment_ids", {DType::int32, tokens});
  std::vector<TensorType> all{{dtype, {tokens[0], tokens[1], heads}}, {dtype, {tokens[0], past}}};
  all.resize(static_cast<std::size_t>(attribute_between(call, kOutputCount, 1, 2)));
  return all;
}

/// One sequence's ids, with those before the call at negative positions.
struct History {
  const Array* ids;
  const Array* past;
  const Array* segments;
  Int missing;
  bool resets;
  Int batch = 0;

  [[nodiscard]] Int at(Int position) const {
    if (position >= 0) return ids->integer(batch * ids->shape()[1] + position);
    return past != nullptr ? past->integer((batch + 1) * past->shape()[1] + position) : missing;
  }

  /// Whether later tokens see nothing from this position back.
  [[nodiscard]] bool ends_at(Int position) const {
    const Int index = batch * ids->shape()[1] + position;
    return (resets && at(position) == missing) ||
           (segments != nullptr && position >= 0 &&
            segments->integer(index) != segments->integer(index + 1));
  }

  [[nodiscard]] std::uint64_t mix(Int position, Int length, const Array& multipliers) const {
    std::uint64_t all = 0;
    bool cut = false;
    for (Int back = 0; back < length; ++back) {
      cut = cut || (back > 0 && ends_at(position - back));
      all ^= std::uint64_t(cut ? missing : at(position - back)) *
             std::uint64_t(multipliers.integer(back));
    }
    return all;
  }
};

void reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const Array* eos = array_named(call, inputs, "eos_token_id");
  const Array* offsets = array_named(call, inputs, "head_offsets");
  History history{.ids = inputs[0],
                  .past = array_named(call, inputs, "past_ids"),
                  .segments = array_named(call, inputs, "segment_ids"),
                  .missing = eos != nullptr ? eos->integer(0) : call.integer("pad_id"),
                  .resets = eos != nullptr && call.flag("reset_on_eos")};
  const Int positions = inputs[0]->shape()[1];
  const Int heads = inputs[2]->size();
  const Int per_length = call.integer("n_head_per_ngram");
  Array& hashes = outputs[0];
  for (Int i = 0; i < hashes.size(); ++i) {
    history.batch = i / heads / positions;
    const Int head = i % heads;
    // Storing it wraps it to the dtype.
    hashes.set_integer(i,
                       Int(history.mix(i / heads % positions, head / per_length + 2, *inputs[1])));
    const Int size = inputs[2]->integer(head);
    const Int rest = size > 0 ? hashes.integer(i) % size : 0;
    const auto offset = std::uint64_t(offsets != nullptr ? offsets->integer(head) : 0);
    hashes.set_integer(i, Int(std::uint64_t(rest < 0 ? rest + size : rest) + offset));
  }
  const Int past = heads / per_length;
  for (Int i = 0; outputs.size() > 1 && i < outputs[1].size(); ++i) {
    history.batch = i / past;
    outputs[1].set_integer(i, history.at(positions - past + i % past));
  }
}

/// A thread for each element of the output, with those of the inputs `names` that it can bind.
void add_kernel(Planner& planner, std::string shader, std::size_t output,
                std::initializer_list<std::string_view> names) {
  const Call& call = planner.call();
  const Slot y = planner.output(output);
  if (y.bytes == 0) return;
  Dispatch& dispatch = planner.dispatch(std::move(shader), kThreads, ceil_div(y.size(), kThreads));
  for (const std::string_view name : names) {
    const Slot input = slot_named(planner, name).value_or(Slot{});
    if (input.bytes > 0) dispatch.reads(name, input);
    dispatch.set(text("has.{}", name), input.bytes > 0);
  }
  dispatch.writes("y", y)
      .set("WIDE", y.dtype == DType::int64)
      .uniform("positions", call.inputs[0].shape[1])
      .uniform("past", call.integer("max_ngram_size") - 1)
      .uniform("per_length", call.integer("n_head_per_ngram"))
      .uniform("resets", call.flag("reset_on_eos") && call.input_named("eos_token_id"))
      .uniform("pad_low", call.integer("pad_id") & 0xffffffff)
      .uniform("pad_high", call.integer("pad_id") >> 32);
}

void plan(Planner& planner) {
  add_kernel(planner, "ngram/hash.wgsl", 0,
             {"input_ids", "past_ids", "eos_token_id", "multipliers", "vocab_sizes", "head_offsets",
              "segment_ids"});
  if (planner.call().outputs.size() == 1) return;
  add_kernel(planner, "ngram/present.wgsl", 1, {"input_ids", "past_ids", "eos_token_id"});
}

Sample sample(const Op& op, Rng& rng) {
  const DType dtype = rng.pick(op.dtypes);
  const Shape tokens{rng.between(1, 4), rng.size(60)};
  const Int past = rng.between(1, 4);
  const Int per_length = rng.between(1, 4);
  const TensorType by_head{dtype, {past * per_length}};
  Sample call{.attributes = {{"max_ngram_size", past + 1},
                             {"n_head_per_ngram", per_length},
                             {"pad_id", rng.between(-3, 9)},
                             {"reset_on_eos", rng.between(0, 1)},
                             {std::string(kOutputCount), rng.between(1, 2)}},
              .inputs = {{dtype, tokens}, {dtype, {past + 1}}, by_head}};
  const bool plain = rng.one_in(2);
  for (const TensorType& optional :
       {TensorType{dtype, {tokens[0], past}}, by_head, {dtype, {}}, {DType::int32, tokens}}) {
    if (plain || rng.one_in(3)) {
      call.left_out.push_back(std::ssize(call.inputs) + std::ssize(call.left_out));
    } else {
      call.inputs.push_back(optional);
    }
  }
  return call;
}

/// Few different ids, so that the end of a sequence is often among them.
Distribution distribution(const Call& call, std::size_t input) {
  const std::string_view name = input_name(call, input);
  if (name == "multipliers") return {};
  if (name == "vocab_sizes") return {.element = [](Int, double draw) { return 1 + draw * 1e6; }};
  return {Distribution::Kind::indices, name == "segment_ids" ? 1 : 3};
}

}  // namespace

std::vector<Op> ops() {
  using enum InputKind;
  return {{.name = "NGramHashMapping",
           .domain = kMicrosoft,
           .spelling = {.python = "ngram_hash_mapping", .javascript = "ngramHashMapping"},
           .family = "ngram",
           .inputs = {{"input_ids"},
                      {"multipliers"},
                      {"vocab_sizes"},
                      {"past_ids", optional},
                      {"head_offsets", optional},
                      {"eos_token_id", optional},
                      {"segment_ids", optional}},
           .outputs = {"hash_ids", "present_ids"},
           .attributes = {{.name = "max_ngram_size", .required = true},
                          {.name = "n_head_per_ngram", .required = true},
                          {.name = "pad_id", .required = true},
                          {"reset_on_eos", AttributeKind::flag, Int{0}},
                          {kOutputCount, AttributeKind::integer, Int{1}}},
           .dtypes = {DType::int32, DType::int64},
           .infer = infer,
           .reference = ForTools<Reference>(reference),
           .sample = sample,
           .distribution = distribution,
           .variants = {{.name = "hashes", .summary = "a thread for each hash", .plan = plan}}}};
}

}  // namespace wgk::ngram
