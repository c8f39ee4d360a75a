#include "onnx/node_writer.h"

#include <utility>

#include "ops/registry.h"

namespace wgk::onnx {

ValueId NodeWriter::call(std::string_view op, std::vector<ValueId> operands,
                         Attributes attributes) {
  const ValueId output = graph_->add_value();
  body_->nodes.push_back(
      {name_, &op_named(op), std::move(attributes), std::move(operands), {output}});
  return output;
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
