#pragma once

#include <span>
#include <string>
#include <vector>

#include "graph/trace.h"
#include "onnx/file.h"

namespace wgk::onnx {

/// A model that is checked as far as it can be without shapes, with its weights on an engine.
/// Its tensors are numbered, the inputs first.
struct Network {
  struct Operation {
    std::string name;
    const Op* op = nullptr;
    Attributes attributes;
    /// Empty for one that is left out.
    std::vector<std::optional<std::size_t>> inputs;
    std::vector<std::optional<std::size_t>> outputs;
  };

  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<std::size_t> output_tensors;
  std::vector<Operation> operations;
  /// For each tensor: its value, if it is a weight.
  std::vector<Value> weights;
  /// For each tensor: whether some shape depends on its elements.
  std::vector<bool> decides_shapes;

  /// The elements of an input, where shapes depend on them and the host has them.
  [[nodiscard]] const Array* deciding_values(std::size_t input, const TensorData& given) const;

  /// The model's calls, for any inputs with the shapes and the deciding values of these.
  [[nodiscard]] graph::Trace trace(std::span<const Value> given) const;
};

Network load_network(const Outline& outline, const DataSource& external, Engine& engine);

}  // namespace wgk::onnx
