#include "ops/conv/conv.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "graph/rewrite/batch_norm.h"
#include "graph/rewrite/rules.h"
#include "ops/registry.h"

namespace wgk::graph {
namespace {

/// A PackedConv in the making.
struct ConvDraft {
  static constexpr std::size_t kWeights = 1;
  static constexpr std::size_t kBias = 2;
  static constexpr std::size_t kResidual = 3;

  std::string name;
  Attributes attributes;
  std::vector<ValueId> operands;

  explicit ConvDraft(const Step& step)
      : name(step.name), attributes(step.call.attributes), operands(step.operands) {
    operands.resize(kResidual + 1, kNoValue);
  }

  [[nodiscard]] bool has(std::size_t operand) const { return operands[operand] != kNoValue; }

  bool put(Editor& editor, Step& place) const {
    if (!editor.replace(place, op_named("PackedConv"), attributes, operands)) return false;
    place.name = name;
    return true;
  }
};

/// The convolution that gives `value`, if that has these uses and no activation yet.
const Step* open_conv(Editor& editor, ValueId value, Int uses = 1) {
  const Step* step = editor.maker(value, "PackedConv");
  const bool open = step != nullptr && editor.uses(value) == uses &&
                    !step->call.flag("y_channels_last") &&
                    conv::activation_of(step->call).name.empty();
  return open ? step : nullptr;
}

/// Likewise, if it also has no residual.
const Step* bare_conv(Editor& editor, ValueId value) {
  const Step* step = open_conv(editor, value);
  return step != nullptr && !step->call.input_named("Z") ? step : nullptr;
}

/// TensorFlow's exports pad in a node of their own.
void take_padding(Editor& editor, ConvDraft& draft, const conv::Conv& p) {
  const Step* step = editor.maker(draft.operands[0], "Pad");
  const bool explicit_pads = draft.attributes.at("auto_pad") == Attribute("NOTSET");
  if (step == nullptr || p.transposed || !explicit_pads || step->call.has("axes") ||
      step->call.string("mode") != "constant" ||
      (step->call.has("value") && step->call.tensor("value").real(0) != 0) ||
      (step->inputs.size() > 1 && editor.number(step->inputs[1]) != 0.0)) {
    return;
  }
  const Shape& added = step->call.integers("pads");
  const std::size_t rank = p.window.size() + 2;
  if (std::ranges::min(added) < 0 || added[0] + added[1] + added[rank] + added[rank + 1] > 0)
    return;
  Shape pads;
  for (std::size_t i = 2; i < rank; ++i) pads.push_back(p.window[i - 2].before + added[i]);
  for (std::size_t i = 2; i < rank; ++i) pads.push_back(p.window[i - 2].after + added[rank + i]);
  draft.attributes["pads"] = pads;
  draft.operands[0] = step->inputs[0];
}

void pack_weights(Editor& editor, Step& step) {
  const ValueId w = step.inputs[ConvDraft::kWeights];
  if (step.call.yields_nothing() || !editor.keeps_type(w)) return;
  const conv::Packing packing = conv::packing_of(step.call);
  ConvDraft draft(step);
  draft.attributes = conv::packed_attributes(step.call);
  draft.operands[ConvDraft::kWeights] =
      editor.insert(step, op_named(packing.op), packing.attributes, {w});
  take_padding(editor, draft, conv::describe(step.call));
  draft.put(editor, step);
}

/// The channel of each column of a transposed convolution's packed weights.
Array channels_of_columns(const conv::Conv& p, Int columns) {
  Array channels({.dtype = DType::int64, .shape = {columns}});
  for (Int i = 0; i < columns; ++i) {
    channels.set_integer(i, i / (columns / p.groups) * p.outputs + i % p.outputs);
  }
  return channels;
}

bool put_affine(Editor& editor, Step& last, const Step& step, Affine affine) {
  const conv::Conv p = conv::describe(step.call);
  const DType dtype = step.call.outputs[0].dtype;
  ConvDraft draft(step);
  ValueId& bias = draft.operands[ConvDraft::kBias];
  ValueId& w = draft.operands[ConvDraft::kWeights];
  bias = apply_affine(editor, last, affine,
                      p.bias ? bias : editor.add_constant(Array({.dtype = dtype})));
  if (p.transposed) {
    const ValueId channels =
        editor.add_constant(channels_of_columns(p, editor.type(w).shape.back()));
    affine.factor = editor.insert(last, op_named("Gather"), {}, {affine.factor, channels});
  }
  w = cast_to(editor, last, DType::float32, w);
  w = cast_to(editor, last, dtype, editor.insert(last, op_named("Mul"), {}, {w, affine.factor}));
  return draft.put(editor, last);
}

void take_batch_norm(Editor& editor, Step& last) {
  const Step* step = bare_conv(editor, last.inputs[0]);
  if (step != nullptr) put_affine(editor, last, *step, affine_of(editor, last));
}

/// Whether broadcasting gives each channel of `y` one element of `x`, in this run and later ones.
bool is_per_channel(Editor& editor, ValueId x, const Shape& y) {
  Shape expected(y.size() - 1, 1);
  expected[0] = y[1];
  if (std::ssize(y) == editor.type(x).rank()) expected.insert(expected.begin(), 1);
  return editor.type(x).shape == expected && editor.keeps_type(x);
}

ValueId flattened(Editor& editor, const Step& next, ValueId x) {
  return editor.insert(next, op_named("Reshape"), {{"shape", Shape{-1}}}, {x});
}

/// Whether at most so many steps in a row lead to the value from weights alone.
bool comes_from_weights(const Editor& editor, ValueId value, Int steps = 8) {
  if (value == kNoValue || editor.is_constant(value)) return true;
  const Step* step = editor.maker(value);
  return step != nullptr && steps > 0 && std::ranges::all_of(step->operands, [&](ValueId operand) {
           return comes_from_weights(editor, operand, steps - 1);
         });
}

/// Detectors freeze their BatchNormalization, which is then exported as a Mul and an Add.
bool take_frozen_norm(Editor& editor, Step& last, ValueId scaled, ValueId offset) {
  const auto suits = [&](ValueId sums, ValueId x) {
    return comes_from_weights(editor, x) && is_per_channel(editor, x, editor.type(sums).shape);
  };
  const auto wide = [&](ValueId x) {
    return cast_to(editor, last, DType::float32, flattened(editor, last, x));
  };
  for (const auto& [sums, factor] : either_way(editor.sole_maker(scaled, "Mul"))) {
    const Step* step = bare_conv(editor, sums);
    if (step == nullptr || !suits(sums, factor) || !suits(sums, offset)) continue;
    return put_affine(editor, last, *step,
                      {editor.add_constant(Array()), wide(factor), wide(offset)});
  }
  return false;
}

void take_sum(Editor& editor, Step& last) {
  for (const auto& [sums, term] : either_way(&last)) {
    if (take_frozen_norm(editor, last, sums, term)) return;
    const Step* step = bare_conv(editor, sums);
    if (step == nullptr) continue;
    ConvDraft draft(*step);
    if (!draft.has(ConvDraft::kBias) && is_per_channel(editor, term, editor.type(sums).shape)) {
      draft.operands[ConvDraft::kBias] = flattened(editor, last, term);
    } else {
      draft.operands[ConvDraft::kResidual] = term;
    }
    if (draft.put(editor, last)) return;
  }
}

std::optional<Attributes> clip_as_activation(Editor& editor, const Step& clip) {
  std::vector<double> bounds;
  for (const char* name : {"min", "max"}) {
    constexpr double kOpen = std::numeric_limits<double>::infinity();
    std::optional<double> bound = bounds.empty() ? -kOpen : kOpen;
    if (clip.call.has(name)) bound = clip.call.real(name);
    if (const auto input = clip.call.input_named(name)) bound = editor.number(clip.inputs[*input]);
    if (!bound) return std::nullopt;
    bounds.push_back(*bound);
  }
  return Attributes{{"activation", "Clip"}, {"activation_params", bounds}};
}

void put_activation(Editor& editor, Step& last, const Step& step, const Attributes& activation) {
  ConvDraft draft(step);
  for (const auto& [name, value] : activation) draft.attributes[name] = value;
  draft.put(editor, last);
}

void take_activation_of_conv(Editor& editor, Step& last) {
  const Step* step = open_conv(editor, last.inputs[0]);
  if (step == nullptr) return;
  const std::optional<Attributes> activation =
      last.is("Clip") ? clip_as_activation(editor, last) : conv::as_activation(last.call);
  if (activation) put_activation(editor, last, *step, *activation);
}

/// Silu, and HardSwish before operator set 14, are exported as X times a function of X.
void take_gate(Editor& editor, Step& last) {
  for (const auto& [sums, gates] : either_way(&last)) {
    const Step* step = open_conv(editor, sums, 2);
    const Step* gate = editor.uses(gates) == 1 ? editor.maker(gates) : nullptr;
    if (step == nullptr || gate == nullptr || gate->inputs != std::vector{sums}) continue;
    const bool hard = gate->is("HardSigmoid") && gate->call.real("beta") == 0.5 &&
                      static_cast<float>(gate->call.real("alpha")) == 1.0F / 6;
    if (!hard && !gate->is("Sigmoid")) return;
    put_activation(editor, last, *step, {{"activation", hard ? "HardSwish" : "Silu"}});
    return;
  }
}

}  // namespace

void fuse_conv(Editor& editor, Step& last) {
  if (last.is("Conv") || last.is("FusedConv") || last.is("ConvTranspose")) {
    pack_weights(editor, last);
  } else if (is_affine(last)) {
    take_batch_norm(editor, last);
  } else if (last.is("Add") || (last.is("Sum") && last.inputs.size() == 2)) {
    take_sum(editor, last);
  } else if (last.is("Mul")) {
    take_gate(editor, last);
  } else if (last.op->family == "elementwise") {
    take_activation_of_conv(editor, last);
  }
}

}  // namespace wgk::graph
