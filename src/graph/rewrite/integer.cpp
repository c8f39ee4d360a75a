// Products of quantized tensors, as ONNX Runtime's quantizer spells them: with MatMulInteger where
// it quantizes while the model runs, and between DequantizeLinear nodes where it did so before.

#include "graph/rewrite/rules.h"
#include "ops/elementwise/fusion.h"
#include "ops/registry.h"

namespace wgk::graph {
namespace {

constexpr std::string_view kScaledProduct = "FusedMatMulInteger";
/// Among its operands.
constexpr std::size_t kBiasOperand = 6;

/// Whether it is one number that adds no axis to a matrix.
bool stays_scalar(Editor& editor, ValueId value) {
  const auto holds = [](const Assumption::Facts& it) { return it.now[0].type.size() == 1; };
  return editor.type(value).rank() <= 1 && editor.assume({{value}, holds});
}

void put_scaled_product(Editor& editor, Step& place, const Step& product,
                        std::vector<ValueId> operands, Attributes attributes = {}) {
  const std::string name = product.name;
  if (editor.replace(place, op_named(kScaledProduct), std::move(attributes), std::move(operands))) {
    place.name = name;
  }
}

/// Cast(MatMulInteger) * (A's scale * B's scales)
void take_scales(Editor& editor, Step& last) {
  for (const auto& [reals, scales] : either_way(&last)) {
    const Step* cast = editor.sole_maker(reals, "Cast");
    const Step* product =
        cast != nullptr ? editor.sole_maker(cast->inputs[0], "MatMulInteger") : nullptr;
    if (product == nullptr || editor.type(reals).dtype != DType::float32) continue;
    for (const auto& [of_a, of_b] : either_way(editor.maker(scales, "Mul"))) {
      if (editor.type(of_b).rank() > 1 || !stays_scalar(editor, of_a)) continue;
      return put_scaled_product(editor, last, *product,
                                {product->inputs[0], product->inputs[1], of_a, of_b,
                                 operand_or_none(*product, 2), operand_or_none(*product, 3)});
    }
  }
}

void take_dequantized(Editor& editor, Step& matmul) {
  // The sum of this many products of bytes always fits an int32.
  constexpr Int kLongestSum = Int{1} << 15;
  const Step* a = editor.maker(matmul.inputs[0], "DequantizeLinear");
  const Step* b = editor.maker(matmul.inputs[1], "DequantizeLinear");
  if (a == nullptr || b == nullptr || b->call.integer("block_size") != 0) return;
  const Int rank = b->call.inputs[0].rank();
  const Int axis = b->call.integer("axis");
  const bool by_columns = rank > 1 && (axis == -1 || axis == rank - 1);
  const auto fits = [](const Assumption::Facts& it) {
    return it.now[0].type.shape.back() <= kLongestSum;
  };
  if (stays_scalar(editor, a->inputs[1]) && (by_columns || stays_scalar(editor, b->inputs[1])) &&
      editor.assume({{a->inputs[0]}, fits})) {
    put_scaled_product(editor, matmul, matmul,
                       {a->inputs[0], b->inputs[0], a->inputs[1], b->inputs[1],
                        operand_or_none(*a, 2), operand_or_none(*b, 2)});
  }
}

/// The scaled product that gives `value` and nothing else, if it has no activation yet.
const Step* open_scaled_product(Editor& editor, ValueId value) {
  const Step* step = editor.sole_maker(value, kScaledProduct);
  if (step == nullptr) step = editor.sole_maker(value, "MatMulIntegerToFloat");
  return step != nullptr && !step->call.has("activation") ? step : nullptr;
}

void take_column_bias(Editor& editor, Step& last, const Attributes& attributes) {
  for (const auto& [sums, bias] : either_way(&last)) {
    const Step* product = open_scaled_product(editor, sums);
    if (product == nullptr || operand_or_none(*product, kBiasOperand) != kNoValue) continue;
    std::vector<ValueId> operands = product->operands;
    operands.resize(kBiasOperand, kNoValue);
    operands.push_back(bias);
    return put_scaled_product(editor, last, *product, std::move(operands), attributes);
  }
}

}  // namespace

void fuse_integer(Editor& editor, Step& last) {
  if (last.is("Mul")) {
    take_scales(editor, last);
  } else if (last.is("MatMul")) {
    take_dequantized(editor, last);
  } else if (last.is("Add")) {
    take_column_bias(editor, last, {});
  } else if (last.inputs.size() == 2 && (last.is("BiasGelu") || last.is("FastGelu"))) {
    take_column_bias(editor, last, {{"activation", last.is("BiasGelu") ? "Gelu" : "GeluTanh"}});
  } else if (const std::string_view name = elementwise::activation_name(last.call); !name.empty()) {
    const Step* product = open_scaled_product(editor, last.inputs[0]);
    if (product == nullptr) return;
    put_scaled_product(editor, last, *product, product->operands,
                       {{"activation", std::string(name)}});
  }
}

}  // namespace wgk::graph
