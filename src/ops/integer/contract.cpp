#include "ops/elementwise/fusion.h"
#include "ops/integer/integer.h"
#include "ops/integer/product.h"
#include "ops/matmul/matmul.h"
#include "ops/named_inputs.h"
#include "ops/registry.h"

namespace wgk::integer {
namespace {

/// The tensor `letter`, with its zero point and scale. `place` gives the strides of one of those,
/// where it has more than one value.
template <class Place>
Factor factor_of(const Call& call, std::size_t input, std::string_view letter, Place place) {
  const DType dtype = call.inputs[input].dtype;
  expect_one_of(input_name(call, input), dtype, {DType::uint8, DType::int8});
  const auto per_line = [&](std::string_view role) -> std::optional<PerLine> {
    const std::optional<std::size_t> given = call.input_named(text("{}_{}", letter, role));
    if (!given) return std::nullopt;
    return call.inputs[*given].size() == 1 ? PerLine{.input = *given} : place(*given);
  };
  const Factor factor{
      .input = input, .zero_point = per_line("zero_point"), .scale = per_line("scale")};
  if (factor.zero_point) expect_same_dtype(call, input, factor.zero_point->input);
  return factor;
}

Shape batch_of(const Shape& shape) {
  return {shape.begin(), shape.end() - std::min<Int>(std::ssize(shape), 2)};
}

/// `matrix` is the shape of one matrix's values: [M, 1] or [1, N].
PerLine place_in_matmul(const Call& call, std::size_t input, std::size_t owner,
                        const Shape& matrix) {
  const Shape& given = call.inputs[input].shape;
  const Int lines = count(matrix);
  Shape all = batch_of(call.inputs[owner].shape);
  all.insert(all.end(), matrix.begin(), matrix.end());
  if (given == all) return {.input = input, .matrix_stride = lines, .line_stride = 1};
  if (given == Shape{lines} || (count(given) == lines && broadcast(given, all) == all &&
                                given.back() == matrix.back() && count(batch_of(given)) == 1)) {
    return {.input = input, .line_stride = 1};
  }
  refuse("{} has shape {}; expected a scalar, [{}] or {}, since {} is {}", input_name(call, input),
         given, lines, all, input_name(call, owner), call.inputs[owner].shape);
}

Product describe_matmul(const Call& call) {
  const std::size_t b = call.input_named("B").value_or(call.input_named("b").value_or(0));
  const matmul::Matmul plain = matmul::describe(
      {.op = &op_named("MatMul"),
       .inputs = {{.shape = call.inputs[0].shape}, {.shape = call.inputs[b].shape}}});
  // Without its name, GCC 12 frees the Walk twice when a later member throws.
  Product p{.batch = Walk{.sizes = plain.batch},
            .m = plain.m,
            .n = plain.n,
            .k = plain.k,
            .a = factor_of(
                call, 0, "a",
                [&](std::size_t input) { return place_in_matmul(call, input, 0, {plain.m, 1}); }),
            .b = factor_of(
                call, b, "b",
                [&](std::size_t input) { return place_in_matmul(call, input, b, {1, plain.n}); }),
            .bias = call.input_named("bias"),
            .activation = call.has("activation") ? call.string("activation") : "",
            .result = {.shape = plain.result_shape}};
  elementwise::check_activation(p.activation);
  for (const std::size_t input : {std::size_t{0}, b}) {
    const Shape own = batch_of(call.inputs[input].shape);
    p.batch.strides.push_back(broadcast_strides(own, strides_of(own), plain.batch));
  }
  // Matrices of A that share B are one tall matrix, unless they also share values for their rows.
  const auto stacks = [](const std::optional<PerLine>& values) {
    return !values || values->line_stride == 0 || values->matrix_stride > 0;
  };
  if (count(batch_of(call.inputs[b].shape)) == 1 && stacks(p.a.zero_point) && stacks(p.a.scale)) {
    p.m *= count(p.batch.sizes);
    p.batch = {.strides = {{}, {}}};
  }
  return p;
}

Product describe_convolution(const Call& call) {
  const std::size_t weights = call.input_named("w").value_or(0);
  const bool channels_last = call.has("channels_last") && call.flag("channels_last");
  Shape x = call.inputs[0].shape;
  const Shape& w = call.inputs[weights].shape;
  if (x.size() < 3 || w.size() != x.size()) {
    refuse("x is {} and w is {}; expected equal ranks of 3 or more", x, w);
  }
  if (channels_last) std::rotate(x.begin() + 1, x.end() - 1, x.end());
  const Int groups = call.integer("group");
  if (groups < 1 || w[0] % groups != 0 || x[1] % groups != 0 || x[1] / groups != w[1]) {
    refuse(
        "x has {} channels, w is {} and group is {}; expected {} channels for each group, and "
        "a group that divides {}",
        x[1], w, groups, w[1], w[0]);
  }
  const auto for_each_channel = [&](std::size_t input) {
    const bool of_x = input_name(call, input).starts_with('x');
    if (of_x || call.inputs[input].shape != Shape{w[0]}) {
      refuse("{} has shape {}; expected a scalar{}", input_name(call, input),
             call.inputs[input].shape, of_x ? "" : text(" or [{}]", w[0]));
    }
    return PerLine{.input = input, .matrix_stride = w[0] / groups, .line_stride = 1};
  };
  Product p{.batch = Walk{.sizes = {x[0], groups}, .strides = {{0, 1}, {groups, 1}}},
            .m = w[0] / groups,
            .k = w[1],
            .a = factor_of(call, weights, "w", for_each_channel),
            .b = factor_of(call, 0, "x", for_each_channel),
            .window = window_of(call, std::span(x).subspan(2), std::span(w).subspan(2)),
            .channels_last = channels_last,
            .bias = call.input_named("B")};
  expect_type(call, "B", {.dtype = DType::int32, .shape = {w[0]}});
  Shape& y = p.result.shape;
  y = each(p.window, &WindowAxis::output);
  check_shape(y);
  p.n = count(y);
  y.insert(channels_last ? y.end() : y.begin(), w[0]);
  y.insert(y.begin(), x[0]);
  return p;
}

}  // namespace

Product describe(const Call& call) {
  using enum DType;
  Product p = call.has("group") ? describe_convolution(call) : describe_matmul(call);
  p.result.dtype = int32;
  if (!p.a.scale || !p.b.scale) return p;
  const DType real = call.inputs[p.a.scale->input].dtype;
  expect_same_dtype(call, p.a.scale->input, p.b.scale->input);
  p.y_scale = call.input_named("y_scale");
  p.y_zero_point = call.input_named("y_zero_point");
  if (!p.y_scale || !p.y_zero_point) {
    expect_one_of("a_scale", real, {float32, float16});
    expect_type(call, "bias", {.dtype = real, .shape = {p.n}});
    p.result.dtype = real;
    return p;
  }
  expect_one_of(input_name(call, p.a.scale->input), real, {float32, float16, bfloat16});
  expect_same_dtype(call, p.a.scale->input, *p.y_scale);
  for (const std::size_t input : {*p.y_scale, *p.y_zero_point}) {
    if (call.inputs[input].size() == 1) continue;
    refuse("{} has shape {}; expected a scalar", input_name(call, input), call.inputs[input].shape);
  }
  p.result.dtype = call.inputs[*p.y_zero_point].dtype;
  expect_one_of("y_zero_point", p.result.dtype, {uint8, int8});
  return p;
}

Call after_quantizing(const Call& call) {
  Call product{.op = &op_named("MatMulIntegerToFloat"),
               .inputs = {{DType::uint8, call.inputs[0].shape},
                          call.inputs[1],
                          {DType::float32},
                          call.inputs[2],
                          {DType::uint8}},
               .operand_index = {0, 1, 2, 3, 4}};
  for (std::size_t i = 3; i < call.inputs.size(); ++i) {
    product.inputs.push_back(call.inputs[i]);
    product.operand_index.push_back(call.operand_index[i] + 2);
  }
  expect_same_dtype(call, 0, 2);
  product.outputs = {describe(product).result};
  return product;
}

}  // namespace wgk::integer
