#pragma once

#include <string>
#include <vector>

#include "graph/graph.h"
#include "onnx/file.h"
#include "onnx/obstacles.h"

namespace wgk::onnx {

/// With those of subgraphs, and of functions for each call.
constexpr std::size_t kMaxNodes = 250'000;
/// Of subgraphs and functions inside one another.
constexpr std::size_t kMaxNesting = 32;

/// An initializer, or a Constant node's tensor.
struct Weight {
  graph::ValueId value = 0;
  /// For errors.
  std::string name;
  StoredTensor stored;
};

/// A model's graph, before its weights are read. Its inputs are all that the file lists.
struct Imported {
  graph::Graph graph;
  std::vector<Weight> weights;
};

/// Numbers the values, inlines the functions, and sorts the nodes. It leaves out each node that it
/// adds to `obstacles`.
Imported import_model(const ModelProto& model, const DataSource& source, Obstacles& obstacles);

}  // namespace wgk::onnx
