#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "graph/routine.h"

namespace wgk::graph {

/// One run of a routine. It never waits: it pauses, and whoever drives it does the waiting.
class Run {
 public:
  /// Where the caller wants an output, and how errors call it.
  struct Target {
    std::string name;
    Value tensor;
  };

  enum class Pause : std::uint8_t {
    finished,
    /// Read the tensors of awaited(), and give their elements to supply().
    read,
    /// A loop has ended an iteration, so the caller may give up.
    iteration,
  };

  /// An input that no output depends on may be null. `targets` is empty, or has one entry for each
  /// output, whose tensor may be null.
  Run(std::shared_ptr<const Routine> routine, std::span<const Value> inputs,
      std::vector<Target> targets = {}, Observer observe = {});
  /// For inputs that the host may have alone.
  Run(std::shared_ptr<const Routine> routine, std::vector<Variable> inputs);
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  Run(Run&&) = delete;
  Run& operator=(Run&&) = delete;
  ~Run() = default;

  Pause advance();
  [[nodiscard]] std::vector<Value> awaited() const;
  void supply(std::vector<Array> elements);

  /// Once it has finished. Each is its target, or has a buffer that nothing else has.
  std::vector<Value> results();

  /// Advances to the end, waiting for each read. `poll` runs at every pause, and may throw.
  Run& finish(const std::function<void()>& poll = {});

 private:
  void check_target(std::size_t output, const TensorType& type) const;
  void offer_targets(std::span<const Value> inputs);

  std::shared_ptr<const Routine> routine_;
  Engine* engine_;
  Frame frame_;
  std::vector<Target> targets_;
  /// The outputs that kernels may write straight to their targets, by register.
  std::unordered_map<Register, std::size_t> direct_;
  bool overwrites_input_ = false;
};

}  // namespace wgk::graph
