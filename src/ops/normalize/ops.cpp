#include "core/rng.h"
#include "ops/normalize/normalize.h"

namespace wgk::normalize {
namespace {

Sample sample_input(const Op& op, Rng& rng, Int least_rank) {
  const Int rank = rng.between(least_rank, rng.one_in(4) ? 5 : least_rank + 1);
  Sample call;
  call.inputs = {
      {.dtype = rng.pick(op.dtypes), .shape = rng.shape(rank, rng.one_in(6) ? 200'000 : 5000)}};
  if (op.attribute("axis") != nullptr) {
    call.attributes["axis"] = rng.one_in(2) ? rng.spelling_of(rng.between(0, rank - 1), rank) : -1;
  }
  if (op.outputs.size() > 1 && call.inputs[0].size() > 0) {
    call.attributes.emplace(kOutputCount, rng.between(1, std::ssize(op.outputs)));
  }
  return call;
}

Sample sample_softmax(const Op& op, Rng& rng) {
  Sample call = sample_input(op, rng, 1);
  if (rng.one_in(5)) call.attributes.emplace(kOpset, Int{11});
  return call;
}

Sample sample_biased_softmax(const Op& op, Rng& rng) {
  Sample call = sample_input(op, rng, 2);
  TensorType bias = call.inputs[0];
  const auto axis = Int(normalize_axis(std::get<Int>(call.attributes["axis"]), bias.shape));
  const auto split = bias.shape.begin() + rng.between(0, axis);
  const bool inner = rng.one_in(2);
  std::fill(inner ? split : bias.shape.begin(), inner ? bias.shape.begin() + axis : split, 1);
  call.attributes["is_inner_broadcast"] = Int{inner};
  call.inputs.push_back(bias);
  return call;
}

Sample sample_norm(const Op& op, Rng& rng) {
  Sample call = sample_input(op, rng, 1);
  call.attributes["p"] = rng.between(1, 2);
  return call;
}

DType sample_scale_dtype(const Op& op, Rng& rng, DType of_input) {
  return rng.one_in(3) ? rng.pick(op.dtypes) : of_input;
}

Sample sample_layer(const Op& op, Rng& rng) {
  Sample call = sample_input(op, rng, 1);
  const TensorType x = call.inputs[0];
  const std::size_t axis = normalize_axis(std::get<Int>(call.attributes["axis"]), x.shape);
  const Shape normalized(x.shape.begin() + static_cast<Int>(axis), x.shape.end());
  const DType of_scale = sample_scale_dtype(op, rng, x.dtype);
  for (std::size_t position = 1; position < op.inputs.size(); ++position) {
    if (op.inputs[position].kind == InputKind::optional && rng.one_in(position == 1 ? 6 : 2)) {
      call.left_out.push_back(static_cast<Int>(position));
    } else {
      call.inputs.push_back({of_scale, rng.one_in(4) ? rng.broadcast_to(x.shape) : normalized});
    }
  }
  return call;
}

Sample sample_skip(const Op& op, Rng& rng) {
  Sample call = sample_input(op, rng, 2);
  const TensorType x = call.inputs[0];
  call.attributes["epsilon"] = 1e-5;
  call.inputs.push_back(
      {x.dtype, rng.one_in(3) ? Shape(x.shape.end() - 2, x.shape.end()) : x.shape});
  const DType of_scale = sample_scale_dtype(op, rng, x.dtype);
  for (Int position = 2; position < std::ssize(op.inputs); ++position) {
    if (position > 2 && rng.one_in(2)) {
      call.left_out.push_back(position);
    } else {
      call.inputs.push_back({of_scale, {x.shape.back()}});
    }
  }
  return call;
}

Op op_of(std::string_view name, std::vector<InputSpec> inputs,
         std::vector<std::string_view> outputs, std::vector<AttributeSpec> attributes,
         decltype(Op::sample) sample) {
  return {.name = name,
          .family = "normalize",
          .inputs = std::move(inputs),
          .outputs = std::move(outputs),
          .attributes = std::move(attributes),
          .dtypes = {DType::float32, DType::float16},
          .infer = infer,
          .reference = reference,
          .rounding = rounding,
          .sample = sample,
          .distribution =
              [](const Call&, std::size_t input) {
                return Distribution{Distribution::Kind::numbers, input == 0 ? 4 : 1};
              },
          .variants = variants()};
}

}  // namespace

std::vector<Op> ops() {
  using enum AttributeKind;
  constexpr InputKind kOptional = InputKind::optional;
  const std::vector<AttributeSpec> of_softmax{{"axis", integer}, {kOpset, integer}};
  const AttributeSpec axis{"axis", integer, Int{-1}};
  const AttributeSpec epsilon{"epsilon", real, double{1e-5F}};
  const AttributeSpec stash_type{"stash_type", integer, Int{1}};
  const AttributeSpec output_count{kOutputCount, integer, Int{1}};
  Op softmax = op_of("Softmax", {{"input"}}, {"output"}, of_softmax, sample_softmax);
  softmax.variants.insert(softmax.variants.begin(), splits_variant());
  Op skip = op_of("SkipLayerNormalization",
                  {{"input"}, {"skip"}, {"gamma"}, {"beta", kOptional}, {"bias", kOptional}},
                  {"output", "mean", "inv_std_var", "input_skip_bias_sum"},
                  {{"epsilon", real, double{1e-12F}}, output_count}, sample_skip);
  skip.domain = kMicrosoft;
  Op simplified_skip = skip;
  simplified_skip.name = "SkipSimplifiedLayerNormalization";
  simplified_skip.inputs = {{"input"}, {"skip"}, {"gamma"}, {"bias", kOptional}};
  Op biased = op_of(
      "BiasSoftmax", {{"data"}, {"bias"}}, {"output"},
      {{.name = "is_inner_broadcast", .kind = flag, .required = true}, {"axis", integer, Int{1}}},
      sample_biased_softmax);
  biased.domain = kMicrosoft;
  return {
      hardmax_op(softmax), biased,
      op_of("LpNormalization", {{"input"}}, {"output"}, {axis, {"p", integer, Int{2}}},
            sample_norm),
      softmax, op_of("LogSoftmax", {{"input"}}, {"output"}, of_softmax, sample_softmax),
      op_of("LayerNormalization", {{"X"}, {"Scale", kOptional}, {"B", kOptional}},
            {"Y", "Mean", "InvStdDev"}, {axis, epsilon, stash_type, output_count}, sample_layer),
      op_of("RMSNormalization", {{"X"}, {"scale", kOptional}}, {"Y"}, {axis, epsilon, stash_type},
            sample_layer),
      // ONNX Runtime's older name for RMSNormalization, which it keeps in ONNX's own domain.
      op_of("SimplifiedLayerNormalization", {{"X"}, {"scale"}}, {"Y", "inv_std_var"},
            {axis, epsilon, stash_type, output_count}, sample_layer),
      skip, simplified_skip, embed_op()};
}

}  // namespace wgk::normalize
