#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "graph/graph.h"

namespace wgk::onnx {

using graph::kNoValue;
using graph::ValueId;

/// Appends nodes of wgk's own making, in the place of one in the file.
class NodeWriter {
 public:
  NodeWriter(graph::Graph& graph, graph::Body& body, std::string name)
      : graph_(&graph), body_(&body), name_(std::move(name)) {}

  /// A call with one output.
  ValueId call(std::string_view op, std::vector<ValueId> operands, Attributes attributes = {});
  std::vector<ValueId> call_giving(std::size_t outputs, std::string_view op,
                                   std::vector<ValueId> operands, Attributes attributes = {});
  /// Makes `value` an output that the file has named.
  void give(ValueId value, ValueId output);

  ValueId constant(Array elements);
  ValueId scalar(DType dtype, double value);

  /// A writer for a subgraph of the same node.
  [[nodiscard]] NodeWriter inside(graph::Body& body) const { return {*graph_, body, name_}; }
  [[nodiscard]] graph::Graph& graph() const { return *graph_; }
  [[nodiscard]] graph::Body& body() const { return *body_; }
  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  graph::Graph* graph_;
  graph::Body* body_;
  std::string name_;
};

}  // namespace wgk::onnx
