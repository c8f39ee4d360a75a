#include "graph/survey.h"

#include <algorithm>
#include <utility>

#include "graph/placement.h"
#include "graph/sequence.h"

namespace wgk::graph {
namespace {

/// Sizes of 1 broadcast with everything, and a picture needs room for its filters.
constexpr std::array<Int, 3> kGuesses{1, 3, 224};

enum class Knowledge : std::uint8_t { nothing, guessed, certain };

Array ones(const TensorType& type) {
  Array array(type);
  for (Int i = 0; i < array.size(); ++i) array.set_real(i, 1);
  return array;
}

void add_axis(ValueInfo& info, Int axis) {
  const Int rank = info.type.rank();
  const Int place = std::clamp<Int>(axis < 0 ? axis + rank + 1 : axis, 0, rank);
  info.type.shape.insert(info.type.shape.begin() + place, 1);
  info.elements.reset();
}

void cut_piece(ValueInfo& info, Int axis, bool keeps_axis) {
  const Int rank = info.type.rank();
  if (axis < -rank || axis >= rank) return;
  info.type.shape.erase(info.type.shape.begin() + (axis < 0 ? axis + rank : axis));
  info.elements.reset();
  if (keeps_axis) add_axis(info, axis);
}

class Surveyor {
 public:
  Surveyor(const Graph& graph, const std::vector<Need>& needs)
      : needs_(&needs), infos_(needs.size()), knowledge_(needs.size()), constant_(needs.size()) {
    for (ValueId value = 0; value < needs.size(); ++value) {
      const Variable& constant = graph.constants[value];
      if (constant) set(value, {constant.type(), constant.elements}, Knowledge::certain);
      constant_[value] = static_cast<bool>(constant);
    }
  }

  void add_input(ValueId value, const Port& port, Int guess) {
    TensorType type{port.dtype, port.shape.value_or(Shape{})};
    const bool certain = port.shape && std::ranges::count(type.shape, -1) == 0;
    std::ranges::replace(type.shape, -1, guess);
    ValueInfo info{type};
    // The host would have these, and may compute on them what the device cannot.
    const bool steers = (*needs_)[value] != Need::none && type.rank() <= 1 && stays_on_host(type);
    if (steers) info.elements = on_host(ones(type)).elements;
    set(value, std::move(info), certain && !steers ? Knowledge::certain : Knowledge::guessed);
  }

  /// A subgraph may never run, so its sizes need not fit.
  void walk(const Body& body, Knowledge most) {
    for (const Node& node : body.nodes) {
      if (node.kind == Node::Kind::call) add_call(node, most);
      if (node.kind == Node::Kind::branch) add_branch(node);
      if (node.kind == Node::Kind::loop) add_loop(node, node.bodies[0]);
      if (node.kind == Node::Kind::sequence) add_sequence_op(node, node.sequence_op->name);
    }
  }

  Survey finish() && {
    for (ValueId value = 0; value < infos_.size(); ++value) {
      found_.types.emplace_back();
      if (knowledge_[value] != Knowledge::nothing) found_.types.back() = infos_[value].type;
    }
    return std::move(found_);
  }

 private:
  void set(ValueId value, ValueInfo info, Knowledge knowledge) {
    infos_[value] = std::move(info);
    knowledge_[value] = knowledge;
  }

  void guess_from(ValueId value, ValueId source) {
    if (knowledge_[source] != Knowledge::nothing) set(value, infos_[source], Knowledge::guessed);
  }

  /// Whether no sizes would help: the operator lacks the first operand's dtype.
  [[nodiscard]] bool lacks_dtype(const Node& node) const {
    if (node.operands.empty() || node.operands[0] == kNoValue || node.needs_elements(0)) {
      return false;
    }
    const ValueInfo& first = infos_[node.operands[0]];
    return !first.elements && std::ranges::count(node.op->dtypes, first.type.dtype) == 0;
  }

  void add_call(const Node& node, Knowledge knowledge) {
    for (const ValueId value : reads_of(node)) knowledge = std::min(knowledge, knowledge_[value]);
    if (knowledge == Knowledge::nothing) return;
    for (std::size_t i = 0; i < node.operands.size(); ++i) {
      if (!node.needs_elements(i) || infos_[node.operands[i]].elements) continue;
      const TensorType& type = infos_[node.operands[i]].type;
      if (type.size() > kMaxHostValues) return;
      knowledge = Knowledge::guessed;
      set(node.operands[i], {type, on_host(ones(type)).elements}, knowledge);
    }
    try {
      Placed placed = place(node, Infos(infos_), *needs_, constant_);
      for (std::size_t i = 0; i < node.outputs.size(); ++i) {
        set(node.outputs[i], std::move(placed.outputs[i]), knowledge);
        constant_[node.outputs[i]] = placed.constant;
      }
    } catch (const Error& error) {
      if (knowledge == Knowledge::certain || lacks_dtype(node) || fails_when_small(node, error)) {
        found_.obstacles.emplace_back(node.name, error);
      }
    }
  }

  /// A guess may run into a limit on sizes, but not where everything is small.
  [[nodiscard]] bool fails_when_small(const Node& node, const Error& error) const {
    const auto steady = [&](ValueId value) {
      const ValueInfo& info = infos_[value];
      return knowledge_[value] == Knowledge::certain ||
             (!info.elements && info.type.size() <= kMaxShapeElements / kMaxHostValues);
    };
    return error.kind() == ErrorKind::unsupported && std::ranges::all_of(reads_of(node), steady);
  }

  void add_branch(const Node& node) {
    for (const Body& body : node.bodies) {
      walk(body, Knowledge::guessed);
      for (std::size_t i = 0; i < node.outputs.size(); ++i) {
        guess_from(node.outputs[i], body.outputs[i]);
      }
    }
  }

  void add_loop(const Node& node, const Body& body) {
    const Variable counter = integer_on_host(0);
    set(body.inputs[0], {counter.type(), counter.elements}, Knowledge::guessed);
    for (std::size_t i = 1; i < body.inputs.size(); ++i) {
      guess_from(body.inputs[i], node.operands[i]);
    }
    walk(body, Knowledge::guessed);
    const std::size_t carried = body.inputs.size() - 2;
    for (std::size_t i = 0; i < node.outputs.size(); ++i) {
      guess_from(node.outputs[i], body.outputs[i + 1]);
      if (i < carried) {
        guess_from(node.outputs[i], node.operands[i + 2]);
      } else {
        add_axis(infos_[node.outputs[i]], node.stacks[i - carried].axis);
      }
    }
  }

  /// A sequence counts as one of its tensors, so nothing is known of an empty one.
  void add_sequence_op(const Node& node, std::string_view op) {
    if (node.operands.empty()) return;
    const ValueId output = node.outputs[0];
    if (op == "SequenceLength") return set(output, {{.dtype = DType::int64}}, Knowledge::guessed);
    guess_from(output, node.operands[op == "SequenceInsert" ? 1 : 0]);
    const Call settings{.attributes = node.attributes};
    if (op == "ConcatFromSequence" && settings.flag("new_axis")) {
      add_axis(infos_[output], settings.integer("axis"));
    }
    if (op == "SplitToSequence") {
      const bool listed = node.operands[1] != kNoValue && infos_[node.operands[1]].type.rank() > 0;
      cut_piece(infos_[output], settings.integer("axis"), listed || settings.flag("keepdims"));
    }
  }

  const std::vector<Need>* needs_;
  std::vector<ValueInfo> infos_;
  std::vector<Knowledge> knowledge_;
  std::vector<bool> constant_;
  Survey found_;
};

}  // namespace

Survey survey(const Graph& graph, std::span<const Port> inputs) {
  const std::vector<Need> needs = host_needs(graph.main, graph.constants);
  Survey best;
  for (const Int guess : kGuesses) {
    Surveyor surveyor(graph, needs);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      surveyor.add_input(graph.main.inputs[i], inputs[i], guess);
    }
    surveyor.walk(graph.main, Knowledge::certain);
    Survey found = std::move(surveyor).finish();
    if (!found.obstacles.empty()) return found;
    best.types.resize(found.types.size());
    for (ValueId value = 0; value < found.types.size(); ++value) {
      if (found.types[value]) best.types[value] = found.types[value];
    }
    const auto is_typed = [&](ValueId value) { return best.types[value].has_value(); };
    if (std::ranges::all_of(graph.main.outputs, is_typed)) break;
  }
  return best;
}

}  // namespace wgk::graph
