// MatMulBnb4. W is [N, K], as one list of 4-bit codes whose blocks may run from a row into the
// next. A weight is its code's entry in a table, times its block's `absmax`.

#include <array>

#include "core/magnitudes.h"
#include "core/parallel.h"
#include "core/rng.h"
#include "ops/named_inputs.h"
#include "ops/quantized/decoding.h"
#include "ops/quantized/quantized.h"

namespace wgk::quantized {
namespace {

DecodingMatmul describe_bnb4(const Call& call) {
  const bool transposed = !call.flag("transB");
  const Int k = call.integer(transposed ? "N" : "K");
  const auto bind = [](const Planner& planner, Dispatch& dispatch) {
    dispatch.workgroup_bytes += 64;
    dispatch.reads("codes", planner.input(1).as(DType::uint32))
        .reads("absmax", planner.input(2))
        .set("NORMAL_FLOAT", planner.call().integer("quant_type"))
        .uniform("block_size_log2", log2_of(planner.call().integer("block_size")));
  };
  return {.m = call.inputs[0].size() / k,
          .n = call.integer(transposed ? "K" : "N"),
          .k = k,
          .transposed = transposed,
          .format = {.shader = "quantized/bnb4.wgsl", .word_size = 8, .bind = bind}};
}

std::vector<TensorType> infer_bnb4(const Call& call) {
  const Int n = call.integer("N");
  const Int k = call.integer("K");
  if (std::min(n, k) < 1 || std::max(n, k) > kMaxElements) {
    refuse("K is {} and N is {}; expected each from 1 to {}", k, n, kMaxElements);
  }
  if (const Int type = call.integer("quant_type"); type != 0 && type != 1) {
    refuse("quant_type is {}; expected 0 for FP4 or 1 for NF4", type);
  }
  check_blocks(4, call.integer("block_size"));
  TensorType y = call.inputs[0];
  expect_type(call, "B", {DType::uint8, {ceil_div(n * k, 2)}});
  expect_type(call, "absmax", {y.dtype, {ceil_div(n * k, call.integer("block_size"))}});
  const DecodingMatmul p = describe_bnb4(call);
  if (y.shape.empty() || y.shape.back() != p.k) {
    refuse("A has shape {}; its last size must be {}, which is {}", y.shape,
           p.transposed ? "N" : "K", p.k);
  }
  y.shape.back() = p.n;
  return {y};
}

/// The weights that one column of the result takes.
std::vector<double> bnb4_weights(const Call& call, Arrays inputs, Int column) {
  constexpr std::array kFp4{0.0,  0.0625,  8.0,  12.0,  4.0,  6.0,  2.0,  3.0,
                            -0.0, -0.0625, -8.0, -12.0, -4.0, -6.0, -2.0, -3.0};
  constexpr std::array kNf4{-1.0,         -0.696192801, -0.525073051,  -0.394917488,
                            -0.284441382, -0.184773430, -0.0910500363, 0.0,
                            0.0795802996, 0.160930201,  0.246112302,   0.337915242,
                            0.440709829,  0.562617004,  0.722956836,   1.0};
  const bool normal_float = call.flag("quant_type");
  const Int block_size = call.integer("block_size");
  const DecodingMatmul p = describe_bnb4(call);
  std::vector<double> weights;
  for (Int i = 0; i < p.k; ++i) {
    const Int at = p.transposed ? i * p.n + column : column * p.k + i;
    const auto code = static_cast<std::size_t>(code_at(*inputs[1], at / 2, 1 - at % 2, 4));
    weights.push_back((normal_float ? kNf4.at(code) : kFp4.at(code) / 12) *
                      inputs[2]->real(at / block_size));
  }
  return weights;
}

void bnb4_reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const DecodingMatmul p = describe_bnb4(call);
  parallel_for(p.n, (p.m + 10) * p.k, [&](Int begin, Int end) {
    for (Int column = begin; column < end; ++column) {
      const std::vector<double> weights = bnb4_weights(call, inputs, column);
      for (Int row = 0; row < p.m; ++row) {
        outputs[0].set_real(row * p.n + column, row_times(*inputs[0], row, weights));
      }
    }
  });
}

Sample sample_bnb4(const Op& op, Rng& rng) {
  const DType dtype = rng.pick(op.dtypes);
  const Int n = std::max<Int>(rng.size(100), 1);
  const Int k = std::max<Int>(rng.size(100), 1) * rng.pick<Int>({8, 1});
  const Int block_size = rng.pick<Int>({64, 16, 256});
  const bool transposed = rng.one_in(5);
  Shape a = rng.shape(rng.between(0, 2), rng.one_in(3) ? 60 : 4);
  a.push_back(transposed ? n : k);
  return {.attributes = {{"K", k},
                         {"N", n},
                         {"block_size", block_size},
                         {"quant_type", rng.between(0, 1)},
                         {"transB", Int{!transposed}}},
          .inputs = {{dtype, a},
                     {DType::uint8, {ceil_div(n * k, 2)}},
                     {dtype, {ceil_div(n * k, block_size)}}}};
}

}  // namespace

Op bnb4_op() {
  return {.name = "MatMulBnb4",
          .domain = kMicrosoft,
          .family = "quantized",
          .inputs = {{"A"}, {"B"}, {"absmax"}},
          .outputs = {"Y"},
          .attributes = {{.name = "K", .required = true},
                         {.name = "N", .required = true},
                         {.name = "block_size", .required = true},
                         {.name = "quant_type", .required = true},
                         {"transB", AttributeKind::flag, Int{1}},
                         // It bears only on gradients.
                         {"training_mode", AttributeKind::flag}},
          .dtypes = {DType::float32, DType::float16},
          .infer = infer_bnb4,
          .reference = bnb4_reference,
          .rounding =
              [](const Call& call, Arrays inputs) {
                const double term = root_mean_square(*inputs[0]) * root_mean_square(*inputs[2]);
                return sum_rounding(describe_bnb4(call).k, term, inputs[0]->dtype());
              },
          .flops =
              [](const Call& call) {
                return 2 * double(call.outputs[0].size()) * double(describe_bnb4(call).k);
              },
          .reference_at =
              [](const Call& call, Arrays inputs, Int index) {
                const Int n = call.outputs[0].shape.back();
                return row_times(*inputs[0], index / n, bnb4_weights(call, inputs, index % n));
              },
          .sample = sample_bnb4,
          .distribution =
              [](const Call&, std::size_t input) {
                return input == 1 ? Distribution{}
                                  : Distribution{.kind = Distribution::Kind::numbers,
                                                 .finite = input == 2};
              },
          .variants = decoding_variants<describe_bnb4>()};
}

}  // namespace wgk::quantized
