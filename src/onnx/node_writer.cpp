#include "onnx/node_writer.h"

#include <utility>

#include "ops/registry.h"

namespace wgk::onnx {

ValueId NodeWriter::call(std::string_view op, std::vector<ValueId> operands,
                         Attributes attributes) {
  return call_giving(1, op, std::move(operands), std::move(attributes))[0];
}

std::vector<ValueId> NodeWriter::call_giving(std::size_t outputs, std::string_view op,
                                             std::vector<ValueId> operands, Attributes attributes) {
  graph::Node node{name_, &op_named(op), std::move(attributes), std::move(operands)};
  while (node.outputs.size() < outputs) node.outputs.push_back(graph_->add_value());
  return body_->nodes.emplace_back(std::move(node)).outputs;
}

void NodeWriter::give(ValueId value, ValueId output) {
  body_->nodes.push_back({name_, &op_named("Identity"), {}, {value}, {output}});
}

ValueId NodeWriter::constant(Array elements) {
  return graph_->add_value(graph::on_host(std::move(elements)));
}

ValueId NodeWriter::scalar(DType dtype, double value) {
  Array number({.dtype = dtype});
  number.set_real(0, value);
  return constant(std::move(number));
}

}  // namespace wgk::onnx
