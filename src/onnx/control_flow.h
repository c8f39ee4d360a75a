#pragma once

// ONNX's If, Loop and Scan as the graph's branches and loops.

#include <optional>
#include <vector>

#include "onnx/node_writer.h"
#include "wgk/model.h"

namespace wgk::onnx {

/// A body, with its inputs and outputs as far as the file declares them.
struct Subgraph {
  graph::Body body;
  std::vector<std::optional<Port>> inputs;
  std::vector<std::optional<Port>> outputs;
};

// Each completes a node that has the file's operands, attributes and outputs, and adds it to
// `outer`.

void add_if(graph::Body& outer, graph::Node node, Subgraph then, Subgraph otherwise);
void add_loop(graph::Graph& graph, graph::Body& outer, graph::Node node, Subgraph inner);
void add_scan(graph::Graph& graph, graph::Body& outer, graph::Node node, Subgraph inner);

}  // namespace wgk::onnx
