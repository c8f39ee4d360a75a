#pragma once

// A model or a recording as nodes and numbered values. It holds no shapes: each run brings them.

#include <limits>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/op.h"
#include "runtime/engine.h"

namespace wgk::graph {

/// Unique in a Graph, so that a subgraph reads the values around it by their own numbers.
using ValueId = std::size_t;
/// In place of an optional input that is left out.
constexpr ValueId kNoValue = std::numeric_limits<ValueId>::max();

struct Sequence;
struct SequenceOp;

/// What a value holds during a run: a tensor on the device, elements on the host, or both. Between
/// blocks it may be a sequence instead.
struct Variable {
  Value tensor;
  std::shared_ptr<const Array> elements;
  /// This run made the tensor's buffer, so the caller may have it.
  bool fresh = false;
  std::shared_ptr<const Sequence> sequence;

  [[nodiscard]] const TensorType& type() const { return tensor ? tensor->type : elements->type(); }
  explicit operator bool() const { return tensor || elements; }
  Value on_device(Engine& engine) const { return tensor ? tensor : engine.upload(*elements); }
};

Variable on_host(Array elements);
/// A single int64.
Variable integer_on_host(Int value);

struct Node;

/// Nodes in an order in which they can run.
struct Body {
  std::vector<ValueId> inputs;
  std::vector<Node> nodes;
  std::vector<ValueId> outputs;
};

/// How a loop stacks what each iteration gives.
struct Stacking {
  Int axis = 0;
  bool reversed = false;
  /// Of one iteration's value, for a loop that makes none.
  TensorType declared;
};

struct Node {
  enum class Kind : std::uint8_t {
    call,
    /// ONNX's If. The bodies are `then` and `else`.
    branch,
    /// ONNX's Loop, always with a condition. The trip count may be a list of equal numbers.
    loop,
    /// It takes or gives a sequence.
    sequence,
  };

  std::string name;
  const Op* op = nullptr;
  Attributes attributes;
  std::vector<ValueId> operands;
  std::vector<ValueId> outputs;

  Kind kind = Kind::call;
  std::vector<Body> bodies;
  /// For a loop's last outputs.
  std::vector<Stacking> stacks;
  const SequenceOp* sequence_op = nullptr;

  [[nodiscard]] bool is(std::string_view called) const { return op->name == called; }
  [[nodiscard]] bool is_view() const { return op->origin == Origin::view; }
  /// Whether the host must know the operand's elements, to give sizes or to steer.
  [[nodiscard]] bool needs_elements(std::size_t operand) const;
};

struct Graph {
  Body main;
  /// One for each value, and empty unless it is a constant. Small ones stay on the host.
  std::vector<Variable> constants;

  ValueId add_value(Variable constant = {});
};

/// The operands that are there, and the values from around it that its bodies read.
std::vector<ValueId> reads_of(const Node& node);

/// Calls `visit` for each node, those in subgraphs too, in their order.
void for_each_node(const Body& body, const std::function<void(const Node&)>& visit);

/// Puts each node after those that it reads, and otherwise keeps their order. Refuses a cycle.
void sort_nodes(Body& body);

/// The nodes that the outputs depend on, in their order.
std::vector<const Node*> live_nodes(const Body& body, std::span<const ValueId> outputs);

}  // namespace wgk::graph
