// What ONNX Runtime's quantizer writes in its QOperator format, beside QLinearConv and
// QLinearMatMul. But for QGemm, each dequantizes its inputs, works on floats, and quantizes.

#include <utility>

#include "core/text.h"
#include "onnx/expansions.h"

namespace wgk::onnx {
namespace {

using Results = std::vector<ValueId>;

/// The input at `place`, which may be a list of one.
ValueId single(Expander& e, std::size_t place) {
  return e.call("Reshape", {e.input(place)}, {{"shape", Shape{}}});
}

/// `scale` is the place of a scale, which its zero point follows. That is 0 if it is left out.
Results scale_and_zero(Expander& e, std::size_t scale, std::size_t codes) {
  return {single(e, scale), e.has_input(scale + 1)
                                ? single(e, scale + 1)
                                : e.call("CastLike", {e.integer(0), e.input(codes)})};
}

/// Of the codes at `place`, which their scale follows.
ValueId dequantized(Expander& e, std::size_t place) {
  const Results how = scale_and_zero(e, place + 1, place);
  return e.call("DequantizeLinear", {e.input(place), how[0], how[1]});
}

Results quantized(Expander& e, ValueId y, std::size_t scale) {
  const Results how = scale_and_zero(e, scale, 0);
  return {e.call("QuantizeLinear", {y, how[0], how[1]})};
}

/// The float operator, whose name follows "QLinear".
std::string_view plain_name(const Expander& e) {
  return e.settings().op->name.substr(std::string_view("QLinear").size());
}

Results qlinear_unary(Expander& e) {
  return quantized(e, e.call(plain_name(e), {dequantized(e, 0)}, e.settings().attributes), 3);
}

Results qlinear_binary(Expander& e) {
  return quantized(e, e.call(plain_name(e), {dequantized(e, 0), dequantized(e, 3)}), 6);
}

Results qlinear_where(Expander& e) {
  return quantized(e, e.call("Where", {e.input(0), dequantized(e, 1), dequantized(e, 4)}), 7);
}

Results qlinear_concat(Expander& e) {
  if (e.input_count() % 3 != 2) {
    refuse("it has {} inputs; expected 2, and then 3 for each tensor", e.input_count());
  }
  Results parts;
  for (std::size_t i = 2; i < e.input_count(); i += 3) parts.push_back(dequantized(e, i));
  return quantized(e, e.call("Concat", std::move(parts), e.settings().attributes), 0);
}

Results qlinear_global_pool(Expander& e) {
  const Int last{e.settings().flag("channels_last")};
  const ValueId end = e.call("Sub", {e.call("Size", {e.sizes(e.input(0))}), e.integer(last)});
  const ValueId axes = e.call("Range", {e.integer(2 - last), end, e.integer(1)});
  return quantized(e, e.call("ReduceMean", {dequantized(e, 0), axes}), 3);
}

Results qlinear_pool(Expander& e) {
  Attributes window = e.settings().attributes;
  window.erase("channels_last");
  if (!e.settings().flag("channels_last")) {
    return quantized(e, e.call("AveragePool", {dequantized(e, 0)}, window), 3);
  }
  window.emplace("op", "AveragePool");
  return quantized(e, e.call("ChannelsLastPool", {dequantized(e, 0)}, window), 3);
}

/// The sums and the bias are exact integers.
Results qgemm(Expander& e) {
  const auto factor = [&](std::size_t place, std::string_view transposed) {
    return e.settings().integer(transposed) != 0 ? e.call("Transpose", {e.input(place)})
                                                 : e.input(place);
  };
  ValueId sums =
      e.call("MatMulInteger", {factor(0, "transA"), factor(3, "transB"), e.input(2), e.input(5)});
  if (e.has_input(6)) sums = e.call("Add", {sums, e.input(6)});
  const ValueId alpha = e.scalar(DType::float32, e.settings().real("alpha"));
  const ValueId scale = e.call("Mul", {e.call("Mul", {alpha, single(e, 1)}), e.input(4)});
  const ValueId y = e.call("Mul", {e.widened(sums), scale});
  return e.has_input(7) ? quantized(e, y, 7) : Results{y};
}

}  // namespace

std::vector<Expansion> qlinear_expansions() {
  using enum AttributeKind;
  constexpr InputKind kOptional = InputKind::optional;
  const std::vector<InputSpec> one{
      {"X"}, {"X_scale"}, {"X_zero_point", kOptional}, {"Y_scale"}, {"Y_zero_point", kOptional}};
  const std::vector<InputSpec> two{{"A"},
                                   {"A_scale"},
                                   {"A_zero_point", kOptional},
                                   {"B"},
                                   {"B_scale"},
                                   {"B_zero_point", kOptional},
                                   {"C_scale"},
                                   {"C_zero_point", kOptional}};
  const AttributeSpec channels_last{"channels_last", flag, Int{0}};
  const auto required = [](std::string_view name, AttributeKind kind) {
    return AttributeSpec{.name = name, .kind = kind, .required = true};
  };
  std::vector<Expansion> all{
      {"QLinearAdd", two, {}, qlinear_binary},
      {"QLinearMul", two, {}, qlinear_binary},
      {"QLinearSigmoid", one, {}, qlinear_unary},
      {"QLinearLeakyRelu", one, {{"alpha", real}}, qlinear_unary},
      {"QLinearSoftmax",
       one,
       {{"axis", integer, Int{-1}}, required(kOpset, integer)},
       qlinear_unary},
      {"QLinearGlobalAveragePool", one, {channels_last}, qlinear_global_pool},
      {"QLinearAveragePool",
       one,
       {required("kernel_shape", integers),
        {"strides", integers},
        {"pads", integers},
        {"auto_pad", string},
        {"ceil_mode", flag},
        {"count_include_pad", flag},
        channels_last},
       qlinear_pool},
      {"QLinearConcat",
       {{"Y_scale"}, {"Y_zero_point"}, {"inputs", InputKind::variadic}},
       {required("axis", integer)},
       qlinear_concat},
      {"QLinearWhere",
       {{"condition"},
        {"X"},
        {"x_scale"},
        {"x_zero_point"},
        {"Y"},
        {"y_scale"},
        {"y_zero_point"},
        {"z_scale"},
        {"z_zero_point"}},
       {},
       qlinear_where},
      {"QGemm",
       {{"A"},
        {"a_scale"},
        {"a_zero_point"},
        {"B"},
        {"b_scale"},
        {"b_zero_point"},
        {"C", kOptional},
        {"y_scale", kOptional},
        {"y_zero_point", kOptional}},
       {{"alpha", real, 1.0}, {"transA", integer, Int{0}}, {"transB", integer, Int{0}}},
       qgemm}};
  for (Expansion& each : all) each.domain = kMicrosoft;
  return all;
}

}  // namespace wgk::onnx
