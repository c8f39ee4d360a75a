// An attention block is read backwards from its last product, into one normal form: whatever
// scales, caps and masks lie between the first product and the Softmax, and where Q, K and V come
// from.

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/dtype.h"
#include "graph/rewrite/attention_operand.h"
#include "graph/rewrite/rules.h"
#include "ops/registry.h"
#include "wgk/error.h"

namespace wgk::graph {
namespace {

/// No exporter puts more steps between the product and the Softmax.
constexpr Int kMostScoreSteps = 12;
/// Adding this to a score gives the same as putting it in the score's place.
constexpr double kDrowningFiller = -1e30;

struct ScoreMask {
  ValueId value = 0;
  /// For a boolean mask: what hidden scores become, and whether those are where it is true.
  std::optional<double> filler;
  bool hides_where_true = false;
  /// The scores that it applies to.
  ValueId scores = 0;
};

struct Scores {
  const Step* product = nullptr;
  double scale = 1;
  double softcap = 0;
  std::vector<ScoreMask> masks;
};

/// Whether `step` only changes the precision, or joins or parts the batches and heads.
bool keeps_scores(Editor& editor, const Step& step) {
  if (step.is("Cast"))
    return is_float(step.call.inputs[0].dtype) && is_float(step.call.outputs[0].dtype);
  return step.is_view() && (joins_heads(editor, step.inputs[0], step.outputs[0]) ||
                            joins_heads(editor, step.outputs[0], step.inputs[0]));
}

/// The ways to read `step` as a mask on one of its inputs.
std::vector<ScoreMask> as_masks(Editor& editor, const Step& step) {
  std::vector<ScoreMask> masks;
  if (step.is("Add")) {
    for (const auto& [scores, bias] : either_way(&step))
      masks.push_back({.value = bias, .scores = scores});
  }
  for (std::size_t side = 1; step.is("Where") && side <= 2; ++side) {
    const std::optional<double> filler = editor.number(step.inputs[side]);
    if (!filler || !(*filler <= 0)) continue;
    masks.push_back({.value = step.inputs[0],
                     .filler = filler,
                     .hides_where_true = side == 1,
                     .scores = step.inputs[3 - side]});
  }
  return masks;
}

std::optional<Scores> scores_behind(Editor& editor, ValueId value, Int steps_left) {
  const Step* step = editor.maker(value);
  if (step == nullptr || editor.uses(value) != 1 || steps_left == 0) return std::nullopt;
  if (step->is("MatMul")) return Scores{.product = step};
  const auto behind = [&](ValueId earlier) {
    return scores_behind(editor, earlier, steps_left - 1);
  };
  if (keeps_scores(editor, *step)) return behind(step->inputs[0]);
  for (const ScoreMask& mask : as_masks(editor, *step)) {
    std::optional<Scores> scores = behind(mask.scores);
    if (!scores) continue;
    scores->masks.push_back(mask);
    return scores;
  }
  const std::optional<Editor::Scaled> scaled = editor.scaling(step);
  if (!scaled && !step->is("Tanh")) return std::nullopt;
  std::optional<Scores> scores = behind(scaled ? scaled->value : step->inputs[0]);
  if (!scores || !scores->masks.empty() || (!scaled && scores->softcap != 0)) return std::nullopt;
  // f * c * tanh(s / c) is |f| * c * tanh(f * s / (|f| * c)).
  scores->scale *= scaled ? scaled->factor : 1;
  scores->softcap = scaled ? scores->softcap * std::fabs(scaled->factor) : 1;
  return scores;
}

bool runs_along_keys(const Step& softmax) {
  const Call& call = softmax.call;
  if (!call.has("axis")) return !call.has(kOpset) || call.integer(kOpset) >= 13;
  return call.integer("axis") == -1 || call.integer("axis") == call.inputs[0].rank() - 1;
}

struct Weights {
  const Step* softmax = nullptr;
  /// By Where(IsNaN(weights), 0, weights), for queries that see no key.
  bool guarded = false;
};

std::optional<Weights> weights_behind(Editor& editor, ValueId value) {
  bool guarded = false;
  for (Int uses = 1; editor.maker(value) != nullptr && editor.uses(value) == uses;) {
    const Step& step = *editor.maker(value);
    if (step.is("Softmax")) {
      return runs_along_keys(step) ? std::optional(Weights{&step, guarded}) : std::nullopt;
    }
    const Step* test = step.is("Where") ? editor.sole_maker(step.inputs[0], "IsNaN") : nullptr;
    const bool guards = test != nullptr && test->inputs[0] == step.inputs[2] &&
                        editor.number(step.inputs[1]) == 0.0;
    if (!guards && !keeps_scores(editor, step)) break;
    value = step.inputs[guards ? 2 : 0];
    uses = guards ? 2 : 1;
    guarded = guarded || guards;
  }
  return std::nullopt;
}

ValueId scalar_of(Editor& editor, DType dtype, double number) {
  Array scalar(TensorType{.dtype = dtype});
  scalar.set_real(0, number);
  return editor.add_constant(std::move(scalar));
}

/// Brings the masks to the one that FusedAttention takes. Empty where that would change the result.
std::optional<ValueId> one_mask(Editor& editor, const Step& last,
                                const std::vector<ScoreMask>& masks, Attributes& attributes) {
  if (masks.size() == 1 && masks[0].filler) {
    const ScoreMask& mask = masks[0];
    if (std::isfinite(*mask.filler)) attributes["filler"] = *mask.filler;
    return mask.hides_where_true ? editor.insert(last, op_named("Not"), {}, {mask.value})
                                 : mask.value;
  }
  ValueId sum = kNoValue;
  for (const ScoreMask& mask : masks) {
    const DType dtype = editor.type(mask.scores).dtype;
    if (dtype != editor.type(masks[0].scores).dtype ||
        mask.filler.value_or(kDrowningFiller) > kDrowningFiller) {
      return std::nullopt;
    }
    ValueId bias = mask.value;
    if (mask.filler) {
      // It would also replace what earlier masks have added.
      const ValueId kept =
          sum == kNoValue ? scalar_of(editor, dtype, 0) : std::exchange(sum, kNoValue);
      const ValueId filler = scalar_of(editor, dtype, *mask.filler);
      bias = editor.insert(
          last, op_named("Where"), {},
          {bias, mask.hides_where_true ? filler : kept, mask.hides_where_true ? kept : filler});
    }
    sum = sum == kNoValue ? bias : editor.insert(last, op_named("Add"), {}, {sum, bias});
  }
  return sum;
}

/// One way to read a block's operands.
struct Reading {
  /// 4, or 3 where the heads count as the batches of a matmul.
  Int rank = 4;
  bool repeats = false;
};

/// A block whose products have three axes may still take its heads, and its masks, from four.
bool masks_suit(Editor& editor, const Scores& scores, const Reading& reading,
                const AttentionOperand& q) {
  return std::ranges::all_of(scores.masks, [&](const ScoreMask& mask) {
    if (editor.type(mask.scores).rank() != reading.rank) return editor.type(mask.value).rank() <= 2;
    return reading.rank == 3 || same_batches(editor, mask.scores, q.value, q.axes[0]);
  });
}

bool take_block(Editor& editor, Step& last, const Scores& scores, bool guarded,
                const Reading& reading) {
  const bool joined = last.call.outputs[0].rank() < reading.rank;
  const Shape in_order = reading.rank == 4 ? Shape{0, 1, 2, 3} : Shape{0, 1, 2};
  const Shape swapped = reading.rank == 4 ? Shape{0, 1, 3, 2} : Shape{0, 2, 1};
  const DType dtype = last.call.outputs[0].dtype;
  const std::vector<ValueId>& factors = scores.product->inputs;
  const auto q = source_of(editor, {factors[0], in_order}, {.scales = true, .dtype = dtype});
  const auto k = source_of(editor, {factors[1], swapped},
                           {.scales = true, .repeats = reading.repeats, .dtype = dtype});
  const auto v =
      source_of(editor, {last.inputs[1], in_order}, {.repeats = reading.repeats, .dtype = dtype});
  if (!q || !k || !v || !masks_suit(editor, scores, reading, *q)) return false;

  Attributes attributes{{"scale", scores.scale * q->factor * k->factor},
                        {"softcap", scores.softcap},
                        {"guarded", Int{guarded}}};
  std::vector<ValueId> operands;
  for (auto [name, operand] : {std::pair("q_axes", *q), {"k_axes", *k}, {"v_axes", *v}}) {
    if (reading.rank == 3) {
      operand.value =
          editor.insert(last, op_named("Unsqueeze"), {{"axes", Shape{0}}}, {operand.value});
      operand.axes = {0, operand.axes[0] + 1, operand.axes[1] + 1, 3};
    }
    attributes[name] = operand.axes;
    operands.push_back(operand.value);
  }
  const std::optional<ValueId> mask = one_mask(editor, last, scores.masks, attributes);
  if (!mask) return false;
  operands.push_back(*mask);

  const Op& fused = op_named("FusedAttention");
  if (reading.rank == 4 && !joined) return editor.replace(last, fused, attributes, operands);
  try {
    const ValueId y = editor.insert(last, fused, attributes, operands);
    const Shape three_axes{0, -1, editor.type(y).shape[3]};
    const ValueId rows = editor.insert(last, op_named("Flatten"), {{"axis", Int{2}}}, {y});
    return editor.replace(last, op_named("Reshape"), {{"shape", three_axes}}, {rows});
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::internal) throw;
    return false;
  }
}

void take_products(Editor& editor, Step& last) {
  const std::optional<Weights> weights = weights_behind(editor, last.inputs[0]);
  if (!weights) return;
  const std::optional<Scores> scores =
      scores_behind(editor, weights->softmax->inputs[0], kMostScoreSteps);
  if (!scores) return;
  const Int rank = last.call.outputs[0].rank();
  for (const ValueId operand :
       {scores->product->inputs[0], scores->product->inputs[1], last.inputs[0], last.inputs[1]}) {
    if (editor.type(operand).rank() != rank) return;
  }
  std::vector<Reading> readings;
  if (rank == 4) readings = {{.rank = 4, .repeats = true}, {.rank = 4}};
  if (rank == 3) readings = {{.rank = 4}, {.rank = 3}};
  for (const Reading& reading : readings) {
    if (take_block(editor, last, *scores, weights->guarded, reading)) return;
  }
}

void take_transposition(Editor& editor, Step& last) {
  const Step* step = editor.sole_maker(last.inputs[0], "FusedAttention");
  if (step == nullptr || step->call.has("y_axes")) return;
  Attributes attributes = step->call.attributes;
  attributes["y_axes"] = permutation_of(last);
  if (editor.replace(last, *step->call.op, attributes, step->operands)) last.name = step->name;
}

/// ONNX's Attention between Transposes is its own form with three axes.
void take_transposed_heads(Editor& editor, Step& last) {
  const Step* step = editor.sole_maker(last.inputs[0], "Attention");
  if (step == nullptr || step->outputs.size() > 1 || !swaps_heads(&last)) return;
  std::vector<ValueId> operands = step->operands;
  for (std::size_t i = 0; i < 3; ++i) {
    const Step* transpose = editor.maker(operands[i]);
    if (!swaps_heads(transpose)) return;
    const ValueId x = transpose->inputs[0];
    const Shape shape = editor.type(x).shape;
    const auto keeps_heads = [](const Assumption::Facts& it) {
      const Shape& traced = it.traced[0].type.shape;
      return std::equal(traced.begin() + 2, traced.end(), it.now[0].type.shape.begin() + 2);
    };
    if (!editor.assume({{x}, keeps_heads})) return;
    operands[i] = editor.insert(last, op_named("Reshape"),
                                {{"shape", Shape{0, 0, shape[2] * shape[3]}}}, {x});
  }
  Attributes attributes = step->attributes;
  attributes["q_num_heads"] = step->call.inputs[0].shape[1];
  attributes["kv_num_heads"] = step->call.inputs[1].shape[1];
  const Shape& y = step->call.outputs[0].shape;
  editor.replace(last, op_named("Reshape"), {{"shape", Shape{0, 0, y[1], y[3]}}},
                 {editor.insert(last, *step->op, attributes, operands)});
}

}  // namespace

void fuse_attention(Editor& editor, Step& last) {
  if (last.is("MatMul")) take_products(editor, last);
  if (last.is("Transpose")) take_transposition(editor, last);
  if (last.is("Transpose")) take_transposed_heads(editor, last);
}

}  // namespace wgk::graph
