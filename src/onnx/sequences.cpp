#include "onnx/sequences.h"

#include <utility>

#include "core/text.h"
#include "onnx/expansions.h"

namespace wgk::onnx {
namespace {

using graph::Node;
using graph::SequenceOp;

class SequenceChecker {
 public:
  SequenceChecker(std::size_t values, const std::vector<ValueId>& given, Obstacles& obstacles)
      : is_sequence_(values), obstacles_(&obstacles) {
    for (const ValueId value : given) is_sequence_[value] = true;
  }

  void walk(graph::Body& body) {
    for (Node& node : body.nodes) {
      if (node.kind == Node::Kind::call) add_call(node);
      if (node.kind == Node::Kind::sequence) add_sequence_op(node);
      if (node.kind == Node::Kind::branch) add_branch(node);
      if (node.kind == Node::Kind::loop) add_loop(node, node.bodies[0]);
    }
  }

  [[nodiscard]] bool is_sequence(ValueId value) const {
    return value != kNoValue && is_sequence_[value];
  }

 private:
  void expect(bool sequence, ValueId value, const Node& node, std::string_view what,
              std::size_t index) {
    if (value == kNoValue || is_sequence(value) == sequence) return;
    obstacles_->add(
        node.name, Error(ErrorKind::invalid_argument,
                         text("{} {} is a {}; expected a {}", what, index,
                              sequence ? "tensor" : "sequence", sequence ? "sequence" : "tensor")));
  }

  void add_call(Node& node) {
    if (node.is("Identity") && node.operands.size() == 1 && node.outputs.size() == 1 &&
        is_sequence(node.operands[0])) {
      node.kind = Node::Kind::sequence;
      node.op = nullptr;
      node.sequence_op = graph::find_sequence_op("Identity");
      return;
    }
    for (std::size_t i = 0; i < node.operands.size(); ++i) {
      if (is_sequence(node.operands[i])) {
        expect(false, node.operands[i], node, text("{}: input", node.op->name), i);
      }
    }
  }

  void add_sequence_op(const Node& node) {
    const SequenceOp& op = *node.sequence_op;
    for (std::size_t i = 0; i < node.operands.size(); ++i) {
      expect(op.takes(i) == SequenceOp::Takes::sequence, node.operands[i], node,
             text("{}: input", op.name), i);
    }
    is_sequence_[node.outputs[0]] = op.gives_sequence;
  }

  void add_branch(Node& node) {
    expect(false, node.operands[0], node, "If: input", 0);
    for (graph::Body& body : node.bodies) walk(body);
    for (std::size_t i = 0; i < node.outputs.size(); ++i) {
      const bool sequence = is_sequence(node.bodies[0].outputs[i]);
      expect(sequence, node.bodies[1].outputs[i], node, "If: else_branch's output", i);
      is_sequence_[node.outputs[i]] = sequence;
    }
  }

  void add_loop(const Node& node, graph::Body& body) {
    for (const std::size_t i : {0U, 1U}) expect(false, node.operands[i], node, "Loop: input", i);
    for (std::size_t i = 2; i < node.operands.size(); ++i) {
      const bool sequence = is_sequence(node.operands[i]);
      is_sequence_[body.inputs[i]] = sequence;
      is_sequence_[node.outputs[i - 2]] = sequence;
    }
    walk(body);
    for (std::size_t i = 0; i < body.outputs.size(); ++i) {
      expect(i + 1 < body.inputs.size() && is_sequence(body.inputs[i + 1]), body.outputs[i], node,
             "Loop: its body's output", i);
    }
  }

  std::vector<bool> is_sequence_;
  Obstacles* obstacles_;
};

}  // namespace

void add_sequence_node(const SequenceOp& op, graph::Body& outer, Node node) {
  node.attributes =
      make_call(attributes_only(op.name, op.attributes), node.attributes, {}).attributes;
  const std::size_t given = node.operands.size();
  if (given > op.inputs.size() && !op.variadic) {
    refuse("{}: {} inputs are too many; expected {}", op.name, given, op.inputs.size());
  }
  node.operands.resize(std::max(given, op.inputs.size()), kNoValue);
  for (std::size_t i = 0; i < (op.variadic ? node.operands.size() : op.required_inputs); ++i) {
    if (node.operands[i] == kNoValue) refuse("{}: input {} is missing", op.name, i);
  }
  if (node.outputs.size() != 1) {
    refuse("{}: it names {} outputs; expected 1", op.name, node.outputs.size());
  }
  node.kind = Node::Kind::sequence;
  node.sequence_op = &op;
  outer.nodes.push_back(std::move(node));
}

void check_sequences(graph::Graph& graph, const std::vector<ValueId>& given, Obstacles& obstacles) {
  // What a node gives that could not be read is unknown, so faults after it may be none.
  Obstacles doubtful;
  SequenceChecker checker(graph.constants.size(), given, obstacles.empty() ? obstacles : doubtful);
  checker.walk(graph.main);
  for (std::size_t i = 0; i < graph.main.outputs.size(); ++i) {
    if (!checker.is_sequence(graph.main.outputs[i])) continue;
    obstacles.add(text("output {}", i),
                  Error(ErrorKind::unsupported, "it is a sequence; wgk gives only tensors"));
  }
}

}  // namespace wgk::onnx
