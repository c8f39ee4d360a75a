#pragma once

// Reads the nodes that work on sequences, and finds which values are sequences.

#include <vector>

#include "graph/sequence.h"
#include "onnx/obstacles.h"

namespace wgk::onnx {

/// Completes a node that has the file's operands, attributes and outputs, and adds it to `outer`.
void add_sequence_node(const graph::SequenceOp& op, graph::Body& outer, graph::Node node);

/// Adds an obstacle for each sequence in a tensor's place, and the reverse, so that no run needs to
/// check. An Identity of a sequence becomes a sequence's node. `given` are the model's inputs that
/// are sequences.
void check_sequences(graph::Graph& graph, const std::vector<graph::ValueId>& given,
                     Obstacles& obstacles);

}  // namespace wgk::onnx
