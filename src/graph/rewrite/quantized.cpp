// Grows a MatMulNBits into a FusedMatMulNBits, by one neighbouring step at a time.

#include <algorithm>
#include <map>

#include "graph/rewrite/rules.h"
#include "ops/elementwise/fusion.h"
#include "ops/registry.h"

namespace wgk::graph {
namespace {

constexpr std::string_view kFusedNBits = "FusedMatMulNBits";

bool is_quantized_product(const Step* step) {
  return step != nullptr && (step->is("MatMulNBits") || step->is(kFusedNBits));
}

/// Either operator's step, in the terms of the fused one.
class QuantizedDraft {
 public:
  explicit QuantizedDraft(const Step& step) : attributes(step.call.attributes), name_(step.name) {
    attributes.erase("accuracy_level");
    attributes.erase("weight_prepacked");
    for (std::size_t i = 0; i < step.inputs.size(); ++i) {
      operands.emplace(step.op->inputs[step.call.operand_index[i]].name, step.inputs[i]);
    }
  }

  /// The steps after the product come in this order, so each can join only before the next has.
  [[nodiscard]] bool takes_residual() const { return !operands.contains("residual"); }
  [[nodiscard]] bool takes_up() const { return takes_residual() && !operands.contains("up_B"); }
  [[nodiscard]] bool takes_activation() const {
    return takes_up() && !attributes.contains("activation");
  }
  [[nodiscard]] bool takes_bias() const { return takes_activation() && !operands.contains("bias"); }

  [[nodiscard]] ValueId operand(std::string_view name) const {
    const auto found = operands.find(name);
    return found == operands.end() ? kNoValue : found->second;
  }

  bool put(Editor& editor, Step& place) const {
    const Op& op = op_named(kFusedNBits);
    std::vector<ValueId> in_order;
    for (const InputSpec& input : op.inputs) in_order.push_back(operand(input.name));
    if (!editor.replace(place, op, attributes, std::move(in_order))) return false;
    place.name = name_;
    return true;
  }

  Attributes attributes;
  std::map<std::string_view, ValueId> operands;

 private:
  std::string name_;
};

/// The product that gives `value`, if that has just so many uses.
std::optional<QuantizedDraft> product_behind(const Editor& editor, ValueId value, Int uses = 1) {
  const Step* step = editor.maker(value);
  if (!is_quantized_product(step) || editor.uses(value) != uses) return std::nullopt;
  return QuantizedDraft(*step);
}

void take_normalization(Editor& editor, Step& product) {
  const Step* norm = editor.maker(product.inputs[0]);
  if (norm == nullptr || norm->inputs.size() != 2 ||
      !(norm->is("RMSNormalization") || norm->is("SimplifiedLayerNormalization"))) {
    return;
  }
  const Int axis = norm->call.integer("axis");
  if (axis != -1 && axis != norm->call.inputs[0].rank() - 1) return;
  QuantizedDraft draft(product);
  draft.operands["A"] = norm->inputs[0];
  draft.operands["norm_scale"] = norm->inputs[1];
  draft.attributes["epsilon"] = norm->call.real("epsilon");
  draft.put(editor, product);
}

void take_addend(Editor& editor, Step& last) {
  for (const auto& [sums, addend] : either_way(&last)) {
    std::optional<QuantizedDraft> draft = product_behind(editor, sums);
    if (!draft) continue;
    const bool is_bias = editor.type(addend).rank() == 1 && draft->takes_bias();
    if (!is_bias && !draft->takes_residual()) continue;
    draft->operands[is_bias ? "bias" : "residual"] = addend;
    if (draft->put(editor, last)) return;
  }
}

bool take_quantized_activation(Editor& editor, Step& last, ValueId value, Int uses,
                               std::string_view activation) {
  std::optional<QuantizedDraft> draft = product_behind(editor, value, uses);
  if (!draft || !draft->takes_activation()) return false;
  draft->attributes["activation"] = std::string(activation);
  return draft->put(editor, last);
}

bool take_silu(Editor& editor, Step& last, ValueId x, ValueId factor) {
  const Step* sigmoid = editor.sole_maker(factor, "Sigmoid");
  return sigmoid != nullptr && sigmoid->inputs[0] == x &&
         take_quantized_activation(editor, last, x, 2, "Silu");
}

bool take_up(Editor& editor, Step& last, ValueId gate_value, ValueId up_value) {
  std::optional<QuantizedDraft> gate = product_behind(editor, gate_value);
  const std::optional<QuantizedDraft> up = product_behind(editor, up_value);
  if (!gate || !up || !gate->takes_up() || !up->takes_activation()) return false;
  for (const std::string_view shared : {"A", "norm_scale"}) {
    if (gate->operand(shared) != up->operand(shared)) return false;
  }
  for (const auto& [name, value] : up->attributes) {
    if (name == "epsilon" && up->operand("norm_scale") == kNoValue) continue;
    if (gate->attributes.at(name) != value) return false;
  }
  gate->operands.insert({{"up_B", up->operand("B")},
                         {"up_scales", up->operand("scales")},
                         {"up_zero_points", up->operand("zero_points")},
                         {"up_bias", up->operand("bias")}});
  return gate->put(editor, last);
}

}  // namespace

void split_skip(Editor& editor, Step& last) {
  constexpr std::size_t kSum = 3;
  if (!last.is("SkipSimplifiedLayerNormalization") || last.inputs.size() != 3) return;
  const std::vector<ValueId> terms{last.inputs[0], last.inputs[1]};
  const bool joins = std::ranges::any_of(
      terms, [&](ValueId term) { return product_behind(editor, term).has_value(); });
  if (!joins) return;
  const Op& add = op_named("Add");
  const Op& norm = op_named("RMSNormalization");
  const Attributes epsilon{{"epsilon", last.call.real("epsilon")}};
  const ValueId scale = last.inputs[2];
  if (last.outputs.size() == 1) {
    editor.replace(last, norm, epsilon, {editor.insert(last, add, {}, terms), scale});
  } else if (last.outputs.size() > kSum) {
    const ValueId sum = last.outputs[kSum];
    editor.split(last, {{last.name, &add, {}, terms, {sum}},
                        {last.name, &norm, epsilon, {sum, scale}, {last.outputs[0]}}});
  }
}

void fuse_quantized(Editor& editor, Step& last) {
  if (last.is("MatMulNBits")) {
    take_normalization(editor, last);
  } else if (last.is("Add")) {
    take_addend(editor, last);
  } else if (last.is("Mul")) {
    for (const auto& [a, b] : either_way(&last)) {
      if (take_silu(editor, last, a, b) || take_up(editor, last, a, b)) return;
    }
  } else if (const std::string_view name = elementwise::activation_name(last.call); !name.empty()) {
    take_quantized_activation(editor, last, last.inputs[0], 1, name);
  }
}

}  // namespace wgk::graph
