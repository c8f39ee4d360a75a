#include "ops/matmul/matmul.h"

namespace wgk::matmul {
namespace {

Op matmul_op(std::string_view domain, std::string_view name, std::vector<InputSpec> inputs,
             std::vector<AttributeSpec> attributes, decltype(Op::sample) sample) {
  return {
      .name = name,
      .domain = domain,
      .family = "matmul",
      .inputs = std::move(inputs),
      .outputs = {"Y"},
      .attributes = std::move(attributes),
      .dtypes = {DType::float32, DType::float16},
      .infer = [](const Call& call) -> std::vector<TensorType> {
        return {{.dtype = call.inputs[0].dtype, .shape = describe(call).result_shape}};
      },
      .reference = reference,
      .rounding = rounding,
      .flops =
          [](const Call& call) {
            return 2 * static_cast<double>(call.outputs[0].size() * describe(call).k);
          },
      .reference_at = reference_at,
      .sample = sample,
      .distribution = [](const Call&,
                         std::size_t) { return Distribution{.kind = Distribution::Kind::numbers}; },
      .variants = {bias_only_variant(), small_variant(), few_rows_variant(), few_columns_variant(),
                   tensor_variant(), tiled_variant()}};
}

AttributeSpec scale(std::string_view name) {
  return {.name = name, .kind = AttributeKind::real, .fallback = 1.0};
}

AttributeSpec flag(std::string_view name) {
  return {.name = name, .kind = AttributeKind::flag, .fallback = Int{0}};
}

constexpr InputSpec kA{.name = "A"};
constexpr InputSpec kB{.name = "B"};
constexpr InputSpec kC{.name = "C", .kind = InputKind::optional};

}  // namespace

std::vector<Op> ops() {
  return {
      matmul_op(kOnnx, "Gemm", {kA, kB, kC},
                {scale("alpha"), scale("beta"), flag("transA"), flag("transB"), {.name = kOpset}},
                sample_gemm),
      with_integers(matmul_op(kOnnx, "MatMul", {kA, kB}, {}, sample_matmul)),
      matmul_op(kMicrosoft, "FusedMatMul", {kA, kB},
                {scale("alpha"), flag("transA"), flag("transB"), flag("transBatchA"),
                 flag("transBatchB")},
                sample_matmul),
      matmul_op(kMicrosoft, "TransposeMatMul", {kA, kB},
                {scale("alpha"), flag("transA"), flag("transB")}, sample_matmul),
      matmul_op(kMicrosoft, "FusedGemm", {kA, kB, kC},
                {scale("alpha"),
                 scale("beta"),
                 flag("transA"),
                 flag("transB"),
                 {"activation", AttributeKind::string},
                 {"activation_alpha", AttributeKind::real},
                 {"activation_beta", AttributeKind::real},
                 {"activation_gamma", AttributeKind::real}},
                sample_fused_gemm),
      matmul_op(kMicrosoft, "GemmFastGelu", {{"X"}, {"W"}, {"bias", InputKind::optional}}, {},
                sample_fast_gelu),
      // What graphs fuse their calls into: FusedMatMul with Gemm's C, and an activation.
      matmul_op(kWgk, "FusedProduct", {kA, kB, kC},
                {scale("alpha"),
                 scale("beta"),
                 flag("transA"),
                 flag("transB"),
                 flag("transBatchA"),
                 flag("transBatchB"),
                 {.name = "activation", .kind = AttributeKind::string}},
                sample_fused),
  };
}

}  // namespace wgk::matmul
