#include "ops/integer/linear.h"
#include "ops/integer/product.h"

namespace wgk::integer {
namespace {

using enum DType;
constexpr InputKind kOptional = InputKind::optional;

Op linear_op(std::string_view name, std::string_view scale, std::string_view zero_point,
             std::vector<DType> dtypes) {
  return {.name = name,
          .also_in = kMicrosoft,
          .family = "integer",
          .inputs = {{"x"}, {scale}, {zero_point, kOptional}},
          .outputs = {"y"},
          .attributes = {{.name = "axis", .fallback = Int{1}},
                         {.name = "block_size", .fallback = Int{0}},
                         {"output_dtype", AttributeKind::dtype}},
          .dtypes = std::move(dtypes),
          .sample = sample_linear,
          .distribution = linear_distribution,
          .variants = {linear_variant()}};
}

std::vector<Op> linear_ops() {
  Op quantize =
      linear_op("QuantizeLinear", "y_scale", "y_zero_point", {float32, float16, bfloat16, int32});
  quantize.attributes.push_back({"precision", AttributeKind::dtype});
  // It only bears on 8-bit floats.
  quantize.attributes.push_back({"saturate", AttributeKind::flag});
  quantize.infer = infer_quantized;
  quantize.reference = quantize_reference;

  Op dequantize = linear_op("DequantizeLinear", "x_scale", "x_zero_point",
                            {uint8, int8, uint16, int16, int32, uint4, int4, uint2, int2});
  dequantize.infer = infer_dequantized;
  dequantize.reference = dequantize_reference;
  dequantize.rounding = [](const Call&, Arrays) { return Tolerance{}; };

  Op dynamic{.name = "DynamicQuantizeLinear",
             .family = "integer",
             .inputs = {{"x"}},
             .outputs = {"y", "y_scale", "y_zero_point"},
             .dtypes = {float32},
             .infer = [](const Call& call) -> std::vector<TensorType> {
               return {{uint8, call.inputs[0].shape}, {float32}, {uint8}};
             },
             .reference = dynamic_reference,
             .sample = sample_dynamic,
             .distribution = linear_distribution,
             .variants = dynamic_variants()};
  return {quantize, dequantize, dynamic};
}

double flops(const Call& call) {
  const Product p = describe(call);
  return 2 * static_cast<double>(p.result.size()) * static_cast<double>(p.k * p.taps());
}

Op matmul_op(std::string_view domain, std::string_view name, std::vector<InputSpec> inputs,
             std::string_view output) {
  return {.name = name,
          .domain = domain,
          .family = "integer",
          .inputs = std::move(inputs),
          .outputs = {output},
          .dtypes = {uint8, int8},
          .infer = [](const Call& call) { return std::vector{describe(call).result}; },
          .reference = ForTools<Reference>(product_reference),
          .rounding = product_rounding,
          .flops = flops,
          .reference_at = product_reference_at,
          .sample = sample_matmul,
          .distribution = product_distribution,
          .variants = product_variants(false)};
}

Op convolution_op(std::string_view domain, std::string_view name, std::vector<InputSpec> inputs) {
  Op op = matmul_op(domain, name, std::move(inputs), "y");
  op.attributes = window_attributes({{.name = "group", .fallback = Int{1}}});
  if (domain == kMicrosoft) op.attributes.push_back({"channels_last", AttributeKind::flag, Int{0}});
  op.sample = sample_convolution;
  op.variants = product_variants(true);
  return op;
}

Op quantizing_op() {
  Op op =
      matmul_op(kMicrosoft, "DynamicQuantizeMatMul",
                {{"A"}, {"B"}, {"b_scale"}, {"b_zero_point", kOptional}, {"bias", kOptional}}, "Y");
  op.dtypes = {float32};
  op.infer = [](const Call& call) { return after_quantizing(call).outputs; };
  op.reference = ForTools<Reference>(quantizing_reference);
  op.flops = [](const Call& call) { return flops(after_quantizing(call)); };
  op.reference_at = nullptr;
  op.variants = {quantizing_variant()};
  return op;
}

}  // namespace

std::vector<Op> ops() {
  const InputSpec a_zero_point{"a_zero_point", kOptional};
  const InputSpec b_zero_point{"b_zero_point", kOptional};
  const std::vector<InputSpec> to_float{{"A"},        {"B"},        {"a_scale"},        {"b_scale"},
                                        a_zero_point, b_zero_point, {"bias", kOptional}};
  const std::vector<InputSpec> q_linear_conv{{"x"},       {"x_scale"},      {"x_zero_point"},
                                             {"w"},       {"w_scale"},      {"w_zero_point"},
                                             {"y_scale"}, {"y_zero_point"}, {"B", kOptional}};
  // What graphs fuse their calls into: MatMulIntegerToFloat with an activation.
  Op fused = matmul_op(kWgk, "FusedMatMulInteger", to_float, "Y");
  fused.attributes = {{"activation", AttributeKind::string}};

  std::vector<Op> all = linear_ops();
  all.insert(
      all.end(),
      {matmul_op(kOnnx, "MatMulInteger", {{"A"}, {"B"}, a_zero_point, b_zero_point}, "Y"),
       matmul_op(kOnnx, "QLinearMatMul",
                 {{"a"},
                  {"a_scale"},
                  {"a_zero_point"},
                  {"b"},
                  {"b_scale"},
                  {"b_zero_point"},
                  {"y_scale"},
                  {"y_zero_point"}},
                 "y"),
       matmul_op(kMicrosoft, "MatMulIntegerToFloat", to_float, "Y"), fused, quantizing_op(),
       convolution_op(kOnnx, "ConvInteger",
                      {{"x"}, {"w"}, {"x_zero_point", kOptional}, {"w_zero_point", kOptional}}),
       convolution_op(kOnnx, "QLinearConv", q_linear_conv),
       convolution_op(kMicrosoft, "com.microsoft.QLinearConv", q_linear_conv)});
  return all;
}

}  // namespace wgk::integer
