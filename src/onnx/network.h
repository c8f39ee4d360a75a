#pragma once

#include <optional>
#include <vector>

#include "graph/graph.h"
#include "onnx/file.h"

namespace wgk::onnx {

/// A model that is checked as far as it can be without its inputs, with its weights on an engine.
struct Network {
  graph::Graph graph;
  /// These match the graph's. The inputs that have an initializer, and so may be left out, are
  /// last.
  std::vector<Port> inputs;
  std::size_t required_inputs = 0;
  std::vector<Port> outputs;
  /// For each output: false where the file does not give its dtype.
  std::vector<bool> declared;
};

/// Bytes that lie outside what a Skimmer has kept.
struct Piece {
  Extent extent;
  Int bytes = 0;
  /// Whether the DataSource is asked to read them, rather than to upload them.
  bool on_host = false;
};

/// What load_network will ask of its source, for a caller that must fetch it beforehand.
/// Refuses a model with operators that wgk lacks.
std::vector<Piece> pieces_needed(Message model);

/// `model` is what a Skimmer has kept. Refuses it with all that keeps it from running.
Network load_network(Message model, const DataSource& source, Engine& engine);

}  // namespace wgk::onnx
