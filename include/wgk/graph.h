#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "wgk/tensor.h"

namespace wgk {

/// Calls that are recorded once, fused, and then replayed on new inputs.
/// Copies share one recording, from any number of threads.
class Graph {
 public:
  using Function = std::function<std::vector<Tensor>(const std::vector<Tensor>&)>;

  /// Calls `function` once, with stand-ins that have the dtypes and shapes of `examples` and cannot
  /// be read. The Graph keeps any other tensor that it uses, such as a weight.
  Graph(const std::vector<Tensor>& examples, const Function& function);

  /// Enqueues the recorded calls, and gives new tensors. `inputs` must match the examples.
  [[nodiscard]] std::vector<Tensor> run(const std::vector<Tensor>& inputs) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace wgk
