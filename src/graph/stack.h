#pragma once

#include <optional>
#include <vector>

#include "graph/graph.h"

namespace wgk::graph {

/// The values that a loop's iterations give for one output, which it joins along a new axis.
class Stack {
 public:
  explicit Stack(Stacking how) : how_(std::move(how)) {}

  void push(Engine& engine, const Variable& value);
  /// A new tensor.
  Value finish(Engine& engine);

 private:
  Value joined(Engine& engine, std::vector<Value> parts) const;

  Stacking how_;
  std::optional<TensorType> type_;
  /// A full level is joined into one part of the next, so that few buffers are ever alive.
  std::vector<std::vector<Value>> levels_;
};

}  // namespace wgk::graph
