#pragma once

// The one kind of sequence that wgk takes: a tensor cut by SplitToSequence, which is how PyTorch
// exports a split at sizes that vary. No sequence is made. Each reader cuts its piece from the
// tensor.

#include <string_view>
#include <unordered_map>

#include "onnx/expansions.h"
#include "onnx/obstacles.h"

namespace wgk::onnx {

class Sequences {
 public:
  /// Notes a SplitToSequence.
  void add(graph::Node split);
  /// Writes the nodes for a SequenceAt or SequenceLength of such a sequence. False for any other.
  bool read(std::string_view op, const graph::Node& reader, graph::Graph& graph,
            graph::Body& body) const;
  /// Adds an obstacle for each other use of a sequence.
  void check_uses(const graph::Body& main, Obstacles& obstacles) const;

 private:
  std::unordered_map<ValueId, graph::Node> splits_;
};

}  // namespace wgk::onnx
