// Runs chains of convolutions with their channels last. A step that moves gets a twin in that
// layout, and itself becomes a Transpose of the twin, which stays only where something reads it.

#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "graph/rewrite/batch_norm.h"
#include "graph/rewrite/rules.h"
#include "ops/axes.h"
#include "ops/conv/conv.h"
#include "ops/registry.h"

namespace wgk::graph {
namespace {

bool transposes_by(const Step* step, Shape (*axes)(Int)) {
  if (step == nullptr || !step->is("Transpose") || !step->call.has("perm")) return false;
  const Int rank = step->call.inputs[0].rank();
  return rank > 2 && step->call.integers("perm") == axes(rank);
}

Int axis_with_channels_last(std::size_t axis, Int rank) {
  return conv::to_channels_first(rank)[axis];
}

/// Those outside ONNX may take a bias along the last axis.
bool is_broadcasting(const Step& step) {
  return step.op->family == "elementwise" && (step.op->domain == kOnnx || step.inputs.size() == 1);
}

/// The inputs that are laid out as the result is.
std::span<const ValueId> tensors_of(const Step& step) {
  const bool all =
      step.is("Concat") || (is_broadcasting(step) && !step.is("Clip") && !step.is("CastLike"));
  return std::span(step.inputs).first(all ? step.inputs.size() : 1);
}

bool is_resize(const Step& step) {
  return step.is("Resize") || step.is("Resize-10") || step.is("Upsample");
}

bool is_pool(const Step& step) {
  return step.op->family == "pool" && step.op->domain == kOnnx && step.inputs.size() == 1;
}

bool quantizes_by_one_scale(const Step& step) {
  return (step.is("QuantizeLinear") || step.is("DequantizeLinear")) &&
         step.call.inputs[1].rank() == 0;
}

bool is_channels_first_conv(const Step& step) {
  return step.is("PackedConv") && !step.call.flag("x_channels_last") &&
         !step.call.flag("y_channels_last");
}

bool is_group_norm(const Step& step) {
  return step.is("InstanceNormalization") || step.is("GroupNormalization") ||
         (step.is("GroupNorm") && !step.call.flag("channels_last"));
}

/// Whether `y` is `x` with other spatial axes.
bool keeps_channels(const TensorType& x, const TensorType& y) {
  return x.dtype == y.dtype && x.rank() > 2 && y.rank() > 2 && x.shape[0] == y.shape[0] &&
         x.shape[1] == y.shape[1];
}

/// Whether the step, which is no convolution, can run in either layout.
bool takes_either_layout(const Step& step) {
  const Int rank = step.call.outputs[0].rank();
  if (rank < 3 || step.inputs.empty()) return false;
  if (is_broadcasting(step) || step.is("Concat") || step.is("Split")) return true;
  if (step.is_view()) return keeps_channels(step.call.inputs[0], step.call.outputs[0]);
  if (step.outputs.size() > 1 || step.call.inputs[0].rank() != rank) return false;
  return is_pool(step) || is_resize(step) || step.is("Pad") || step.is("ReduceMean") ||
         step.is("ReduceMax") || (step.is("Slice") && step.call.has("axes")) || is_affine(step) ||
         is_group_norm(step) || quantizes_by_one_scale(step);
}

bool is_depthwise(const conv::Conv& p) { return p.groups > 1 && p.inputs == 1; }

/// Whether the kernels could load a pixel's channels as vectors.
bool reads_channels_last(const conv::Conv& p) {
  return (is_depthwise(p) ? p.groups : p.inputs) % 4 == 0;
}

bool has_one_pixel(const Shape& shape) {
  return count(shape) > 0 && count(std::span(shape).subspan(2)) == 1;
}

class Layouts {
 public:
  explicit Layouts(Editor& editor) : editor_(&editor) {}

  /// From the end: each reader of a value has a vote on its layout, and a step that takes either
  /// passes on the opinion of its own readers.
  void vote(const Step& step) {
    const Int passed = std::clamp<Int>(votes_for(step), -1, 1);
    std::vector<Int> votes(step.inputs.size(), -1);
    if (is_channels_first_conv(step)) {
      const conv::Conv p = conv::describe(step.call);
      if (reads_channels_last(p)) votes[0] = is_depthwise(p) ? passed : 1;
      if (p.residual) votes[*p.residual] = passed;
    } else if (transposes_by(&step, conv::to_channels_last)) {
      votes[0] = 1;
    } else if (takes_either_layout(step)) {
      votes.assign(votes.size(), has_one_pixel(step.call.outputs[0].shape) ? 1 : passed);
    }
    // A use that never votes is an output of the graph, and counts against.
    for (std::size_t i = 0; i < votes.size(); ++i) votes_[step.inputs[i]] += votes[i] + 1;
    if (is_channels_first_conv(step) || takes_either_layout(step)) opinions_[&step] = passed;
  }

  void move(Step& step) {
    const auto opinion = opinions_.find(&step);
    if (transposes_by(&step, conv::to_channels_last) && twin_of(step.inputs[0])) {
      editor_->replace(step, op_named("Identity"), {}, {*twin_of(step.inputs[0])});
    } else if (opinion == opinions_.end() || step.call.yields_nothing()) {
      return;
    } else if (step.is("PackedConv")) {
      move_conv(step, opinion->second > 0);
    } else if (should_move(step, opinion->second > 0)) {
      step.is("Split") ? move_split(step) : step.is_view() ? move_view(step) : move_other(step);
    }
  }

 private:
  Int votes_for(const Step& step) {
    Int total = 0;
    for (const ValueId output : step.outputs) total += votes_[output] - editor_->uses(output);
    return total;
  }

  /// The value with its channels last, where some step gives that already.
  [[nodiscard]] std::optional<ValueId> twin_of(ValueId value) const {
    if (const auto found = twins_.find(value); found != twins_.end()) return found->second;
    const Step* maker = editor_->maker(value);
    if (!transposes_by(maker, conv::to_channels_first)) return std::nullopt;
    return maker->inputs[0];
  }

  /// With one pixel the two layouts have the same bytes.
  bool keeps_one_pixel(ValueId value) {
    return editor_->assume(
        {{value}, [](const auto& it) { return has_one_pixel(it.now[0].type.shape); }});
  }

  /// Its twin, or a new one, which broadcasts against channels-last tensors of that rank.
  ValueId with_channels_last(const Step& next, ValueId value, Int rank) {
    const Int own_rank = editor_->type(value).rank();
    const bool one_number = editor_->is_constant(value) && editor_->type(value).size() == 1;
    if (own_rank == 0 || one_number) return value;
    if (own_rank < rank) {
      Shape axes(static_cast<std::size_t>(rank - own_rank));
      std::iota(axes.begin(), axes.end(), 0);
      value = editor_->insert(next, op_named("Unsqueeze"), {{"axes", axes}}, {value});
    } else if (const std::optional<ValueId> twin = twin_of(value)) {
      return *twin;
    }
    if (keeps_one_pixel(value)) {
      Shape shape(static_cast<std::size_t>(rank), 1);
      shape.front() = 0;
      shape.back() = -1;
      return editor_->insert(next, op_named("Reshape"), {{"shape", shape}}, {value});
    }
    const auto [entry, added] = transposed_.emplace(value, kNoValue);
    if (added) {
      entry->second = editor_->insert(next, op_named("Transpose"),
                                      {{"perm", conv::to_channels_last(rank)}}, {value});
    }
    return entry->second;
  }

  /// Lets the step give its output from its twin, if it has one.
  void finish(Step& step, std::optional<ValueId> made) {
    if (!made) return;
    const ValueId twin = *made;
    const ValueId output = step.outputs[0];
    const Int rank = editor_->type(twin).rank();
    Shape shape(static_cast<std::size_t>(rank), 1);
    shape[0] = 0;
    shape[1] = -1;
    const bool done = keeps_one_pixel(output)
                          ? editor_->replace(step, op_named("Reshape"), {{"shape", shape}}, {twin})
                          : editor_->replace(step, op_named("Transpose"),
                                             {{"perm", conv::to_channels_first(rank)}}, {twin});
    if (done) twins_.emplace(output, twin);
  }

  void move_conv(Step& step, bool wanted) {
    const conv::Conv p = conv::describe(step.call);
    const Int rank = step.call.outputs[0].rank();
    const Capabilities* device = editor_->device();
    const bool gains = device != nullptr && conv::gains_from_channels_last(step.call, *device);
    const bool x_last = reads_channels_last(p) && (twin_of(step.inputs[0]) || gains);
    const bool y_last = is_depthwise(p) ? x_last : wanted;
    if (!x_last && !y_last) return;
    Attributes attributes = step.attributes;
    attributes["x_channels_last"] = Int{x_last};
    attributes["y_channels_last"] = Int{y_last};
    std::vector<ValueId> operands = step.operands;
    if (x_last) operands[0] = with_channels_last(step, operands[0], rank);
    if (!y_last) {
      editor_->replace(step, *step.op, attributes, operands);
      return;
    }
    if (p.residual) operands.back() = with_channels_last(step, operands.back(), rank);
    finish(step, editor_->try_insert(step, *step.op, attributes, operands));
  }

  /// A step follows its tensors, or where they differ, its readers. Broadcast ones have no say.
  bool should_move(const Step& step, bool wanted) {
    const TensorType& y = step.call.outputs[0];
    bool any_last = false;
    bool any_first = false;
    for (const ValueId x : tensors_of(step)) {
      const TensorType& type = editor_->type(x);
      if (is_broadcasting(step) && (type.size() < y.size() || type.rank() < y.rank())) continue;
      (twin_of(x) ? any_last : any_first) = true;
    }
    return any_last && (wanted || !any_first);
  }

  /// Leaves out the operand that gives this attribute. False where it may differ in another run.
  bool take_as_attribute(const Step& step, std::string_view name, std::vector<ValueId>& operands) {
    const auto spec = std::ranges::find(step.op->inputs, name, &InputSpec::name);
    const auto place = static_cast<std::size_t>(spec - step.op->inputs.begin());
    if (place >= operands.size() || operands[place] == kNoValue) return true;
    return editor_->elements(std::exchange(operands[place], kNoValue)) != nullptr;
  }

  /// Changes a copy of the step's node into its twin, but for the tensors. False where it has none.
  bool adapt(const Step& step, Node& twin) {
    const Call& call = step.call;
    const Int rank = call.outputs[0].rank();
    if (is_pool(step)) {
      twin.op = &op_named("ChannelsLastPool");
      twin.attributes["op"] = std::string(step.op->name);
    } else if (is_group_norm(step)) {
      const Shape channels{call.inputs[0].shape[1]};
      if (!editor_->is_constant(step.inputs[1]) || call.inputs[1].shape != channels) return false;
      if (!step.is("GroupNorm")) {
        twin.op = &op_named("GroupNorm");
        twin.attributes = {
            {"groups", call.has("num_groups") ? call.integer("num_groups") : channels[0]},
            {"epsilon", call.real("epsilon")}};
      }
      twin.attributes["channels_last"] = Int{1};
    } else if (step.is("Concat")) {
      twin.attributes["axis"] = axis_with_channels_last(
          normalize_axis(call.integer("axis"), call.outputs[0].shape), rank);
    } else if (step.op->attribute("axes") != nullptr) {
      Shape axes;
      for (const std::size_t i : listed_axes(call))
        axes.push_back(axis_with_channels_last(i, rank));
      twin.attributes["axes"] = axes;
      const bool spares_all = call.has("noop_with_empty_axes") &&
                              call.flag("noop_with_empty_axes") &&
                              (!call.has("axes") || call.integers("axes").empty());
      return !spares_all && take_as_attribute(step, "axes", twin.operands);
    } else if (is_resize(step)) {
      std::vector<double> scales = call.reals("scales");
      std::rotate(scales.begin() + 1, scales.begin() + 2, scales.end());
      twin.attributes["scales"] = scales;
      return take_as_attribute(step, "scales", twin.operands);
    }
    return true;
  }

  void move_other(Step& step) {
    Node twin{.op = step.op, .attributes = step.attributes, .operands = step.operands};
    if (!adapt(step, twin)) return;
    for (const std::size_t i : std::span(step.call.operand_index).first(tensors_of(step).size())) {
      twin.operands[i] = with_channels_last(step, twin.operands[i], step.call.outputs[0].rank());
    }
    finish(step, is_affine(step)
                     ? apply_affine(*editor_, step, affine_of(*editor_, step), twin.operands[0])
                     : editor_->try_insert(step, *twin.op, twin.attributes, twin.operands));
  }

  /// Between a picture and a row of tokens. The batch and the first spatial size may vary.
  void move_view(Step& step) {
    const ValueId x = step.inputs[0];
    const ValueId y = step.outputs[0];
    static constexpr auto kFixedSizes = [](const Shape& shape) {
      Shape sizes{0, -1};
      sizes.insert(sizes.end(), shape.begin() + 3, shape.end());
      sizes.push_back(shape[1]);
      return sizes;
    };
    const Shape sizes = kFixedSizes(editor_->type(y).shape);
    const auto stays = [](const Assumption::Facts& it) {
      return keeps_channels(it.now[1].type, it.now[0].type) &&
             kFixedSizes(it.now[0].type.shape) == kFixedSizes(it.traced[0].type.shape);
    };
    if (!editor_->assume({{y, x}, stays})) return;
    const ValueId twin = with_channels_last(step, x, editor_->type(x).rank());
    finish(step, editor_->try_insert(step, op_named("Reshape"), {{"shape", sizes}}, {twin}));
  }

  /// Each part becomes a Slice.
  void move_split(Step& step) {
    const Int rank = step.call.outputs[0].rank();
    const std::size_t axis = normalize_axis(step.call.integer("axis"), step.call.inputs[0].shape);
    const ValueId x = with_channels_last(step, step.inputs[0], rank);
    std::vector<Node> parts;
    Int start = 0;
    for (const ValueId part : step.outputs) {
      const Int size = editor_->type(part).shape[axis];
      const auto stays = [](const Assumption::Facts& it) {
        return it.now[0].type.shape[it.axis] == it.traced[0].type.shape[it.axis];
      };
      if (!editor_->assume({{part}, stays, axis})) return;
      const Attributes range{{"axes", Shape{axis_with_channels_last(axis, rank)}},
                             {"starts", Shape{start}},
                             {"ends", Shape{start + size}}};
      parts.push_back({step.name,
                       &op_named("Transpose"),
                       {{"perm", conv::to_channels_first(rank)}},
                       {editor_->insert(step, op_named("Slice"), range, {x})},
                       {part}});
      start += size;
    }
    editor_->split(step, std::move(parts));
  }

  Editor* editor_;
  /// For each value, its readers' votes for channels-last, each plus one.
  std::unordered_map<ValueId, Int> votes_;
  /// For each step that can move: 1 if its readers favour channels-last, -1 if not, 0 for a tie.
  std::unordered_map<const Step*, Int> opinions_;
  std::unordered_map<ValueId, ValueId> twins_;
  /// The Transposes that were inserted for values without a twin.
  std::unordered_map<ValueId, ValueId> transposed_;
};

}  // namespace

void choose_layouts(Editor& editor) {
  bool convolves = false;
  editor.apply([&](Editor&, const Step& step) { convolves |= step.is("PackedConv"); });
  if (!convolves) return;
  Layouts layouts(editor);
  editor.apply([&](Editor&, const Step& step) { layouts.vote(step); }, true);
  editor.apply([&](Editor&, Step& step) { layouts.move(step); });
}

}  // namespace wgk::graph
