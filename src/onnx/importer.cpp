#include "onnx/importer.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "onnx/control_flow.h"
#include "onnx/expansions.h"
#include "onnx/sequences.h"
#include "onnx/split_readers.h"
#include "ops/registry.h"

namespace wgk::onnx {
namespace {

using graph::Body;
using graph::Node;

struct Scope;

/// An attribute, with the scope whose names a graph in it uses.
struct Bound {
  AttributeProto proto;
  const Scope* scope = nullptr;
};
using BoundAttributes = std::map<std::string_view, Bound>;

/// The names of a graph or of one call of a function.
struct Scope {
  /// Null for a function, which sees nothing around it.
  const Scope* outer = nullptr;
  const OpsetImports* opsets = nullptr;
  /// Those that the function's caller gave.
  const BoundAttributes* arguments = nullptr;
  /// What the names of its nodes start with.
  std::string prefix;
  std::unordered_map<std::string_view, ValueId> values;

  [[nodiscard]] ValueId find(std::string_view name) const {
    if (name.empty()) return kNoValue;
    if (const auto found = values.find(name); found != values.end()) return found->second;
    if (outer == nullptr) refuse("\"{}\" is no input, initializer or output of a node", name);
    return outer->find(name);
  }
};

BoundAttributes attributes_of(const NodeProto& node, const Scope& scope) {
  BoundAttributes attributes;
  for (const Message message : node.attributes) {
    Bound bound{AttributeProto(message), &scope};
    const std::string_view name = bound.proto.name;
    // Tools leave their own notes under such names.
    if (name.starts_with("__")) continue;
    if (!bound.proto.reference.empty()) {
      if (scope.arguments == nullptr)
        refuse("attribute {} refers to a function's, outside any", name);
      const auto given = scope.arguments->find(bound.proto.reference);
      if (given == scope.arguments->end()) continue;
      bound = given->second;
    }
    if (!attributes.emplace(name, bound).second) refuse("attribute {} is given twice", name);
  }
  return attributes;
}

Int opset_of(const NodeProto& node, const Scope& scope) {
  const auto found = scope.opsets->find(node.domain);
  return found == scope.opsets->end() ? 0 : found->second;
}

/// Empty for a sequence.
std::optional<Port> subgraph_port(Message port) {
  return is_sequence(port) ? std::nullopt : read_port(port);
}

class Importer {
 public:
  Importer(const ModelProto& model, const DataSource& source, Obstacles& obstacles)
      : model_(&model), source_(&source), obstacles_(&obstacles) {}

  Imported run() && {
    Scope scope{.opsets = &model_->opsets};
    done_.graph.main = import_graph(model_->graph, scope);
    std::vector<ValueId> sequences;
    for (const Message input : model_->graph.inputs) {
      if (is_sequence(input)) sequences.push_back(scope.find(read_name(input)));
    }
    check_sequences(done_.graph, sequences, *obstacles_);
    expand_split_readers(done_.graph, done_.graph.main);
    return std::move(done_);
  }

 private:
  ValueId define(Scope& scope, std::string_view name) {
    const ValueId value = done_.graph.add_value();
    if (!scope.values.emplace(name, value).second) refuse("\"{}\" is defined twice", name);
    return value;
  }

  Body import_graph(const GraphProto& proto, Scope& scope) {
    Body body;
    for (const Message input : proto.inputs) body.inputs.push_back(define(scope, read_name(input)));
    std::unordered_set<std::string_view> names;
    for (const auto& [name, stored] : proto.initializers) {
      if (!names.insert(name).second) refuse("two initializers are named \"{}\"", name);
      const ValueId value = scope.values.contains(name) ? scope.find(name) : define(scope, name);
      initializers_.emplace(value, done_.weights.size());
      done_.weights.push_back({value, text("initializer \"{}\"", name), stored});
    }
    import_nodes(proto.nodes, scope, body);
    for (const Message output : proto.outputs) {
      body.outputs.push_back(within("output", [&] { return scope.find(read_name(output)); }));
      if (body.outputs.back() == kNoValue) refuse("an output has no name");
    }
    graph::sort_nodes(body);
    return body;
  }

  void import_nodes(const std::vector<NodeProto>& nodes, Scope& scope, Body& body) {
    if (++depth_ > kMaxNesting) {
      refuse("subgraphs and functions nest over {} deep, which is the limit", kMaxNesting);
    }
    nodes_ += nodes.size();
    if (nodes_ > kMaxNodes) {
      refuse("with its subgraphs and functions it has over {} nodes, which is the limit",
             kMaxNodes);
    }
    // Files need not have their nodes in order.
    for (const NodeProto& node : nodes) {
      for (const std::string_view output : node.outputs) {
        if (!output.empty()) define(scope, output);
      }
    }
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      const std::string name =
          scope.prefix + (nodes[i].name.empty() ? text("node {}", i) : std::string(nodes[i].name));
      obstacles_->attempt(name, [&] { import_node(nodes[i], name, scope, body); });
    }
    --depth_;
  }

  void import_node(const NodeProto& proto, const std::string& name, const Scope& scope,
                   Body& body) {
    Node node{.name = name};
    for (const std::string_view input : proto.inputs) node.operands.push_back(scope.find(input));
    for (const std::string_view output : proto.outputs) {
      node.outputs.push_back(output.empty() ? done_.graph.add_value() : scope.find(output));
    }
    const BoundAttributes attributes = attributes_of(proto, scope);
    const Int opset = opset_of(proto, scope);
    const bool steers =
        proto.domain.empty() && (proto.op == "If" || proto.op == "Loop" || proto.op == "Scan");
    node.op = find_op(proto.domain, proto.op, std::max<Int>(opset, 1));
    const Expansion* expansion =
        node.op == nullptr ? find_expansion(proto.domain, proto.op) : nullptr;
    const graph::SequenceOp* on_sequences =
        node.op == nullptr && proto.domain.empty() ? graph::find_sequence_op(proto.op) : nullptr;
    if (node.op == nullptr && expansion == nullptr && on_sequences == nullptr && !steers) {
      const auto function = model_->functions.find({proto.domain, proto.op, proto.overload});
      if (function != model_->functions.end()) {
        return inline_function(function->second, node, attributes, scope, body);
      }
      obstacles_->add_missing(
          text("{}{}{}", proto.domain, proto.domain.empty() ? "" : ".", proto.op));
      return;
    }
    if (opset == 0) {
      refuse("the file is cut short or damaged (it imports no operator set for {})",
             proto.domain.empty() ? kOnnx : proto.domain);
    }
    check_opset(proto.domain, opset);
    if (steers) return import_control(proto.op, opset, std::move(node), attributes, body);
    if (node.op != nullptr && node.is("Constant") && import_constant(node, attributes)) return;
    node.attributes = values_of(attributes);
    if (on_sequences != nullptr) return add_sequence_node(*on_sequences, body, std::move(node));
    if (expansion != nullptr) return expand(*expansion, done_.graph, body, std::move(node));
    node.outputs.resize(adapt_node(*node.op, opset, proto.inputs, proto.outputs, node.attributes));
    try {
      within(node.op->name, [&] { check_attributes(*node.op, node.attributes); });
    } catch (const Error& error) {
      return obstacles_->add(name, error);
    }
    if (node.is("GatherBlockQuantized")) pack_four_bits(node, body);
    if (node.outputs.empty()) return;
    if (!node.op->counter.empty()) add_counter(node, body);
    body.nodes.push_back(std::move(node));
  }

  [[nodiscard]] Attributes values_of(const BoundAttributes& attributes) const {
    Attributes values;
    for (const auto& [key, bound] : attributes) values.emplace(key, bound.proto.value(*source_));
    return values;
  }

  /// The host reads the count between the two nodes, as it does any size that comes from data.
  void add_counter(Node& node, Body& body) {
    const ValueId count = NodeWriter(done_.graph, body, node.name)
                              .call(node.op->counter, node.operands, node.attributes);
    node.operands.resize(node.op->inputs.size() - 1, kNoValue);
    node.operands.push_back(count);
  }

  /// This node reads 4-bit weights as the file packs them, in half the memory.
  void pack_four_bits(Node& node, Body& body) {
    constexpr std::size_t kZeroPoints = 3;
    const auto bytes_of = [&](std::size_t operand) -> std::optional<Weight> {
      if (operand >= node.operands.size()) return std::nullopt;
      const auto found = initializers_.find(node.operands[operand]);
      if (found == initializers_.end()) return std::nullopt;
      Weight bytes = done_.weights[found->second];
      if (!bytes.stored.four_bit_shape()) return std::nullopt;
      bytes.value = done_.graph.add_value();
      bytes.stored.as_bytes = true;
      return done_.weights.emplace_back(bytes);
    };
    const std::optional<Weight> data = bytes_of(0);
    if (!data) return;
    const std::optional<Weight> zero_points = bytes_of(kZeroPoints);
    Shape shape = data->stored.four_bit_shape().value_or(Shape{});
    // Without zero points, uint8 counts from the middle and uint4 from 0.
    if (shape.empty() || shape.back() % 2 != 0 ||
        (!zero_points && data->stored.type().dtype == DType::uint8)) {
      fail(ErrorKind::unsupported,
           "its 4-bit data has shape {}; expected an even last size, and for uint4, zero points",
           shape);
    }
    shape.back() /= 2;
    node.operands[0] =
        NodeWriter(done_.graph, body, node.name)
            .call("Reshape", {data->value}, {{"shape", shape}, {"allowzero", Int{1}}});
    if (zero_points) node.operands[kZeroPoints] = zero_points->value;
  }

  /// A tensor is read with the initializers, since it may be as large.
  bool import_constant(const Node& node, const BoundAttributes& attributes) {
    if (attributes.size() != 1 || node.outputs.size() != 1) return false;
    const std::optional<StoredTensor> stored = attributes.begin()->second.proto.tensor();
    if (stored) {
      done_.weights.push_back({node.outputs[0], node.name, *stored});
    } else {
      const auto& [name, bound] = *attributes.begin();
      const Call call = make_call(*node.op, {{std::string(name), bound.proto.value(*source_)}}, {});
      done_.graph.constants[node.outputs[0]] = graph::on_host(evaluate(call, {})[0]);
    }
    return true;
  }

  Subgraph import_subgraph(const BoundAttributes& attributes, std::string_view name) {
    const auto found = attributes.find(name);
    if (found == attributes.end()) refuse("attribute {} is missing", name);
    GraphProto proto = found->second.proto.graph();
    // Old files list each initializer as an input too.
    std::unordered_set<std::string_view> weights;
    for (const auto& [weight, stored] : proto.initializers) weights.insert(weight);
    std::erase_if(proto.inputs, [&](Message input) { return weights.contains(read_name(input)); });
    const Scope& outer = *found->second.scope;
    Scope scope{&outer, outer.opsets, outer.arguments, outer.prefix};
    Subgraph subgraph{.body = import_graph(proto, scope)};
    for (const Message input : proto.inputs) subgraph.inputs.push_back(subgraph_port(input));
    for (const Message output : proto.outputs) subgraph.outputs.push_back(subgraph_port(output));
    return subgraph;
  }

  void import_control(std::string_view op, Int opset, Node node, const BoundAttributes& attributes,
                      Body& body) {
    if (op == "If") {
      Subgraph then = import_subgraph(attributes, "then_branch");
      Subgraph otherwise = import_subgraph(attributes, "else_branch");
      return add_if(body, std::move(node), std::move(then), std::move(otherwise));
    }
    Subgraph inner = import_subgraph(attributes, "body");
    if (op == "Loop") return add_loop(done_.graph, body, std::move(node), std::move(inner));
    if (opset < 9) fail(ErrorKind::unsupported, "Scan of operator set 8 is not supported");
    for (const auto& [key, bound] : attributes) {
      if (key != "body") node.attributes.emplace(key, bound.proto.value(*source_));
    }
    add_scan(done_.graph, body, std::move(node), std::move(inner));
  }

  void inline_function(const FunctionProto& function, const Node& call, BoundAttributes arguments,
                       const Scope& caller, Body& body) {
    if (call.operands.size() > function.inputs.size() ||
        call.outputs.size() > function.outputs.size()) {
      refuse("it has {} inputs and {} outputs, but its function has {} and {}",
             call.operands.size(), call.outputs.size(), function.inputs.size(),
             function.outputs.size());
    }
    OpsetImports opsets = function.opsets;
    opsets.insert(caller.opsets->begin(), caller.opsets->end());
    Scope scope{nullptr, &opsets, &arguments, call.name + "/"};
    for (const Message message : function.defaults) {
      const AttributeProto fallback(message);
      arguments.emplace(fallback.name, Bound{fallback, &scope});
    }
    for (std::size_t i = 0; i < function.inputs.size(); ++i) {
      scope.values[function.inputs[i]] = i < call.operands.size() ? call.operands[i] : kNoValue;
    }
    import_nodes(function.nodes, scope, body);
    NodeWriter writer(done_.graph, body, call.name);
    for (std::size_t i = 0; i < call.outputs.size(); ++i) {
      writer.give(scope.find(function.outputs[i]), call.outputs[i]);
    }
  }

  const ModelProto* model_;
  const DataSource* source_;
  Obstacles* obstacles_;
  Imported done_;
  /// The place of each among the weights.
  std::unordered_map<ValueId, std::size_t> initializers_;
  std::size_t nodes_ = 0;
  std::size_t depth_ = 0;
};

}  // namespace

Imported import_model(const ModelProto& model, const DataSource& source, Obstacles& obstacles) {
  return Importer(model, source, obstacles).run();
}

}  // namespace wgk::onnx
