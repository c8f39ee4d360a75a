#include <algorithm>
#include <atomic>
#include <bit>
#include <random>

#include "core/dtype.h"
#include "core/planner.h"
#include "core/text.h"
#include "ops/named_inputs.h"
#include "ops/random/random.h"
#include "ops/random/streams.h"

namespace wgk::random {
namespace {

DType result_dtype(const Call& call, const std::vector<DType>& allowed) {
  expect_type(call, "stream", {.dtype = DType::int64});
  const DType dtype = call.has("dtype") ? parse_dtype(call.string("dtype")) : call.inputs[0].dtype;
  if (std::ranges::count(allowed, dtype) == 0) {
    refuse("its result would be {}; expected a dtype among {}", dtype, join(allowed));
  }
  return dtype;
}

std::vector<TensorType> infer_noise(const Call& call) {
  const DType dtype = result_dtype(call, {DType::float32, DType::float16});
  if (!is_normal(call) && call.real("low") > call.real("high")) {
    refuse("low is {} and high is {}; expected low to be no greater", call.real("low"),
           call.real("high"));
  }
  return {{dtype, call.has("shape") ? call.integers("shape") : call.inputs[0].shape}};
}

std::vector<TensorType> infer_bernoulli(const Call& call) {
  return {{result_dtype(call, all_dtypes()), call.inputs[0].shape}};
}

std::vector<TensorType> infer_multinomial(const Call& call) {
  const Shape& logits = call.inputs[0].shape;
  if (logits.size() != 2 || logits[1] == 0) {
    refuse("input has shape {}; expected [batch_size, class_size], with a class or more", logits);
  }
  const Int samples = call.integer("sample_size");
  if (samples < 0) refuse("sample_size is {}; expected 0 or more", samples);
  return {{result_dtype(call, {DType::int32, DType::int64}), {logits[0], samples}}};
}

std::vector<TensorType> infer_dropout(const Call& call) {
  for (const std::string_view name : {"ratio", "training_mode"}) {
    if (call.has(name) && call.tensor(name).size() != 1) {
      refuse("{} has shape {}; expected a single number", name, call.tensor(name).shape());
    }
  }
  const double share = dropped_share(call);
  if (const bool fits = share >= 0 && share < 1; !fits) {
    refuse("ratio is {}; expected at least 0 and less than 1", share);
  }
  const Int outputs = call.integer(kOutputCount);
  if (outputs != 1 && outputs != 2) refuse("num_outputs is {}; expected 1 or 2", outputs);
  std::vector<TensorType> types{{result_dtype(call, call.op->dtypes), call.inputs[0].shape}};
  const bool old = call.has(kOpset) && call.integer(kOpset) < 10;
  if (outputs == 2) types.push_back({old ? types[0].dtype : DType::boolean, types[0].shape});
  return types;
}

/// Adds what all of the family have.
Op random_op(Op op, void (*plan)(Planner&)) {
  op.family = "random";
  op.inputs.push_back({"stream", InputKind::optional});
  op.attributes.push_back({"seed", AttributeKind::real});
  if (op.outputs.empty()) op.outputs = {"output"};
  if (op.dtypes.empty()) op.dtypes = {DType::float32, DType::float16};
  op.sample = sample;
  op.distribution = distribution;
  op.variants = {{.name = "threefry",
                  .summary = "a thread draws four elements from their positions",
                  .plan = plan}};
  return op;
}

Op noise_op(std::string_view name, std::string_view first, std::string_view second) {
  using enum AttributeKind;
  Op op{.name = name,
        .attributes = {{"dtype", dtype}, {first, real, 0.0}, {second, real, 1.0}},
        .infer = infer_noise,
        .reference = noise_reference,
        .rounding = noise_rounding};
  if (name.ends_with("Like")) {
    op.inputs = {{"input"}};
    op.dtypes = all_dtypes();
  } else {
    op.attributes[0].fallback = "float32";
    op.attributes.push_back({.name = "shape", .kind = integers, .required = true});
  }
  return random_op(op, plan_noise);
}

}  // namespace

bool is_random(const Op& op) { return op.family == "random"; }

std::uint64_t fresh_number() {
  static std::atomic<std::uint64_t> count;
  static const std::uint64_t start = std::random_device{}();
  return random_bits(start, count++);
}

Array stream_input(std::uint64_t number) {
  Array stream({.dtype = DType::int64});
  stream.set_integer(0, static_cast<Int>(number));
  return stream;
}

std::uint32_t seed_bits(const Call& call) {
  return call.has("seed") ? std::bit_cast<std::uint32_t>(static_cast<float>(call.real("seed"))) : 0;
}

bool is_normal(const Call& call) { return call.has("mean"); }

double dropped_share(const Call& call) {
  if (!call.has("training_mode") || call.tensor("training_mode").real(0) == 0) return 0;
  return call.has("ratio") ? static_cast<float>(call.tensor("ratio").real(0)) : 0.5;
}

double largest_uniform(const Call& call) {
  const double high = call.real("high");
  Array below({.dtype = call.outputs[0].dtype});
  below.set_real(0, high);
  if (below.real(0) == 0) below.set_real(0, -0.0);
  // Floats of one sign are in the order of their bits.
  if (below.real(0) >= high) below.set_integer(0, below.integer(0) + (below.real(0) > 0 ? -1 : 1));
  return std::max(below.real(0), call.real("low"));
}

std::vector<Op> ops() {
  using enum AttributeKind;
  return {
      noise_op("RandomNormal", "mean", "scale"),
      noise_op("RandomNormalLike", "mean", "scale"),
      noise_op("RandomUniform", "low", "high"),
      noise_op("RandomUniformLike", "low", "high"),
      random_op({.name = "Bernoulli",
                 .inputs = {{"input"}},
                 .attributes = {{"dtype", dtype}},
                 .infer = infer_bernoulli,
                 .reference = bernoulli_reference},
                plan_bernoulli),
      random_op({.name = "Multinomial",
                 .inputs = {{"input"}},
                 .attributes = {{"dtype", dtype, "int32"}, {"sample_size", integer, Int{1}}},
                 .infer = infer_multinomial,
                 .reference = multinomial_reference},
                plan_multinomial),
      random_op({.name = "Dropout",
                 .inputs = {{"data"},
                            {"ratio", InputKind::attribute},
                            {"training_mode", InputKind::attribute}},
                 .outputs = {"output", "mask"},
                 .attributes = {{"ratio", tensor},
                                {"training_mode", tensor},
                                {kOutputCount, integer, Int{1}},
                                {kOpset}},
                 .infer = infer_dropout,
                 .reference = dropout_reference,
                 .rounding = [](const Call&, Arrays) { return Tolerance{}; }},
                plan_dropout),
  };
}

}  // namespace wgk::random
