#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "graph/layout.h"
#include "graph/trace.h"
#include "wgk/model.h"

namespace wgk {
class GpuEngine;
}

namespace wgk::graph {

/// The buffers between a replay's steps. Replays that take turns can share one: it grows to fit.
using Workspace = std::vector<Value>;

/// A trace, fused and laid out in memory. Every run meets the same calls on the same buffers, so
/// the engine has each one's plan and bind groups ready.
class Replay {
 public:
  /// Does not wait for the device.
  Replay(std::shared_ptr<Engine> engine, Trace trace);

  /// `inputs` have the types of the trace's.
  std::vector<Value> run(std::span<const Value> inputs, Workspace& workspace) const;
  std::vector<NodeTime> profile(std::span<const Value> inputs, Workspace& workspace) const;

 private:
  /// Where one step writes, as indices of `lifetimes_`.
  struct Places {
    /// Empty for what outlives the run.
    std::vector<std::optional<std::size_t>> outputs;
    std::vector<std::size_t> scratch;
  };
  /// Gets each step with a function that enqueues it, and calls that at least once.
  using Visit = std::function<void(const Step&, const std::function<void()>&)>;

  void upload_constants();
  void place_tensors();
  void grow(Workspace& workspace) const;
  [[nodiscard]] RunOptions targets_of(std::size_t step, const Workspace& workspace) const;
  std::vector<Value> walk(std::span<const Value> inputs, Workspace& workspace,
                          const Visit& visit) const;

  std::shared_ptr<Engine> engine_;
  /// Null on the CPU, where each call allocates its own results.
  GpuEngine* gpu_;
  Trace trace_;
  /// For each wire, the last step that reads it; for an output, one past the end.
  std::vector<std::size_t> last_use_;
  std::vector<Places> places_;
  std::vector<Lifetime> lifetimes_;
  Layout layout_;
};

}  // namespace wgk::graph
