// Field numbers are those of onnx.proto.

#include "onnx/file.h"

#include <algorithm>

#include "core/dtype.h"

namespace wgk::onnx {
namespace {

enum AttributeType : std::uint8_t {
  kFloat = 1,
  kInt,
  kString,
  kTensor,
  kGraph,
  kFloats,
  kInts,
  kStrings,
  kSparseTensor = 11
};

Int type_of(const AttributeProto& attribute) {
  return integer_at(attribute.message, 20).value_or(0);
}

std::string_view domain_named(std::string_view name) { return name == "ai.onnx" ? "" : name; }

void add_opset(Message opset, OpsetImports& opsets) {
  opsets[domain_named(bytes_at(opset, 1))] = integer_at(opset, 2).value_or(0);
}

std::vector<NodeProto> read_nodes(const std::vector<Message>& messages) {
  std::vector<NodeProto> nodes;
  for (const Message message : messages) {
    NodeProto& node = nodes.emplace_back();
    Field::each(message, [&](unsigned tag, Field& field) {
      if (tag == 1) field.add_to(node.inputs, "inputs to one node");
      if (tag == 2) field.add_to(node.outputs, "outputs of one node");
      if (tag == 3) node.name = field.bytes();
      if (tag == 4) node.op = field.bytes();
      if (tag == 5) field.add_to(node.attributes, "attributes of one node");
      if (tag == 7) node.domain = domain_named(field.bytes());
      if (tag == 8) node.overload = field.bytes();
    });
  }
  return nodes;
}

GraphProto read_graph(Message message) {
  GraphProto graph;
  std::vector<Message> nodes;
  std::vector<Message> dense;
  std::vector<Message> sparse;
  Field::each(message, [&](unsigned tag, Field& field) {
    if (tag == 1) field.add_to(nodes, "nodes");
    if (tag == 5) field.add_to(dense, "initializers");
    if (tag == 11) field.add_to(graph.inputs, "inputs");
    if (tag == 12) field.add_to(graph.outputs, "outputs");
    if (tag == 15) field.add_to(sparse, "initializers");
  });
  graph.nodes = read_nodes(nodes);
  for (const Message tensor : dense) {
    graph.initializers.emplace_back(bytes_at(tensor, 8), StoredTensor{tensor});
  }
  for (const Message tensor : sparse) {
    graph.initializers.emplace_back(bytes_at(bytes_at(tensor, 1), 8), StoredTensor{tensor, true});
  }
  return graph;
}

FunctionProto read_function(Message message) {
  FunctionProto function;
  std::vector<Message> nodes;
  Field::each(message, [&](unsigned tag, Field& field) {
    if (tag == 4) field.add_to(function.inputs, "inputs to one function");
    if (tag == 5) field.add_to(function.outputs, "outputs of one function");
    if (tag == 7) field.add_to(nodes, "nodes");
    if (tag == 9) add_opset(field.bytes(), function.opsets);
    if (tag == 11) field.add_to(function.defaults, "attributes of one function");
  });
  function.nodes = read_nodes(nodes);
  return function;
}

void read_sizes(Message shape, Port& port) {
  port.shape.emplace();
  Field::each(shape, [&](unsigned tag, Field& field) {
    if (tag != 1) return;
    if (std::ssize(*port.shape) == kMaxRank) refuse("it has over {} axes", kMaxRank);
    const Message size = field.bytes();
    port.shape->push_back(std::max<Int>(integer_at(size, 1).value_or(-1), -1));
    port.size_names.emplace_back(bytes_at(size, 2));
  });
}

}  // namespace

AttributeProto::AttributeProto(Message bytes)
    : message(bytes), name(bytes_at(bytes, 1)), reference(bytes_at(bytes, 21)) {}

std::optional<StoredTensor> AttributeProto::tensor() const {
  const Int type = type_of(*this);
  if (type == kSparseTensor) return StoredTensor{bytes_at(message, 22), true};
  return type == kTensor ? std::optional(StoredTensor{bytes_at(message, 5)}) : std::nullopt;
}

GraphProto AttributeProto::graph() const {
  if (type_of(*this) != kGraph) refuse("attribute {} is no graph", name);
  return read_graph(bytes_at(message, 6));
}

Attribute AttributeProto::value(const DataSource& source) const {
  return within(text("attribute {}", name), [&]() -> Attribute {
    if (const std::optional<StoredTensor> stored = tensor()) {
      return to_attribute(stored->read(source));
    }
    double real = 0;
    std::vector<double> reals;
    std::vector<Int> integers;
    std::vector<std::string_view> strings;
    Field::each(message, [&](unsigned tag, Field& field) {
      if (tag == 2) real = field.real();
      if (tag == 7) field.add_floats(reals);
      if (tag == 8) field.add_integers(integers);
      if (tag == 9) field.add_to(strings, "strings in one attribute");
    });
    const Int type = type_of(*this);
    if (type == kFloat) return real;
    if (type == kInt) return integer_at(message, 3).value_or(0);
    if (type == kString) return std::string(bytes_at(message, 4));
    if (type == kFloats) return reals;
    if (type == kInts) return integers;
    if (type == kStrings) return join(strings, {}, ",");
    fail(ErrorKind::unsupported, "it has type {}; expected numbers, strings or a tensor", type);
  });
}

ModelProto read_model(Message model) {
  ModelProto read;
  std::vector<Message> functions;
  Field::each(model, [&](unsigned tag, Field& field) {
    if (tag == 8) add_opset(field.bytes(), read.opsets);
    if (tag == 25) field.add_to(functions, "functions");
  });
  read.graph = read_graph(bytes_at(model, 7));
  if (read.graph.outputs.empty() || read.opsets.empty()) {
    refuse("the file is cut short, damaged or no ONNX model (it has no {})",
           read.graph.outputs.empty() ? "outputs" : "operator set");
  }
  for (const Message message : functions) {
    const Callee callee{domain_named(bytes_at(message, 10)), bytes_at(message, 1),
                        bytes_at(message, 13)};
    read.functions.insert_or_assign(callee, read_function(message));
  }
  return read;
}

std::string_view read_name(Message port) { return bytes_at(port, 1); }

bool is_sequence(Message port) {
  bool found = false;
  Field::each(bytes_at(port, 2), [&](unsigned tag, Field&) { found = found || tag == 4; });
  return found;
}

std::optional<Port> read_port(Message port) {
  const Message type = bytes_at(port, 2);
  Port read{.name = std::string(read_name(port))};
  bool typed = false;
  Field::each(type, [&](unsigned tag, Field& field) {
    if (tag == 4 || tag == 5 || tag == 8 || tag == 9) {
      fail(ErrorKind::unsupported,
           "it is a sequence, a map or an optional; wgk takes only tensors");
    }
    if (tag != 1) return;
    const Message tensor = field.bytes();
    const Int dtype = integer_at(tensor, 1).value_or(0);
    typed = dtype != 0;
    if (typed) read.dtype = dtype_from_onnx(dtype);
    Field::each(tensor, [&](unsigned inner, Field& shape) {
      if (inner == 2) read_sizes(shape.bytes(), read);
    });
  });
  return typed ? std::optional(read) : std::nullopt;
}

}  // namespace wgk::onnx
