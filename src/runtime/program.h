#pragma once

// Calls that run many times over, with sizes that may change in between.

#include <cstdint>
#include <functional>
#include <mutex>
#include <span>
#include <vector>

#include "runtime/engine.h"

namespace wgk {

/// Calls in their order, on numbered tensors: first those that come with each run, then the
/// constants, and then the temporaries.
struct Schedule {
  struct Step {
    /// Steps whose calls are always equal, as in a model's layers, share a number and so a plan.
    std::size_t call = 0;
    std::vector<std::size_t> inputs;
    std::vector<std::size_t> outputs;
  };

  std::vector<Step> steps;
  std::size_t calls = 0;
  std::size_t given = 0;
  std::vector<Value> constants;
  std::size_t temporaries = 0;

  [[nodiscard]] std::size_t first_temporary() const { return given + constants.size(); }
};

/// The buffers of temporaries. Programs that take turns share one, which grows to fit them all.
struct Workspace {
  /// Held while one of them is in use.
  std::mutex mutex;
  std::vector<Value> buffers;
  /// Counts the times that a buffer was replaced.
  std::uint64_t generation = 0;
};

/// Gives one step's microseconds. `time` runs the step so many times, and gives the mean.
using StepTimer = std::function<double(const std::function<double(int repeats)>& time)>;

/// A Schedule that is ready to run on one engine.
class Program {
 public:
  Program() = default;
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  Program(Program&&) = delete;
  Program& operator=(Program&&) = delete;
  virtual ~Program() = default;

  /// Sets each call before the first run, and again when its sizes change.
  /// Throws ErrorKind::unsupported where the device cannot run it.
  virtual void set_call(std::size_t number, const Call& call) = 0;

  /// Does not wait. A given tensor has the bytes that its calls expect, under any shape.
  virtual void run(std::span<const Value> given) = 0;
  /// After a run with the same tensors, runs again and gives each step's microseconds. On a GPU,
  /// `timer` replaces the usual sampling unless it is empty.
  virtual std::vector<double> time_steps(std::span<const Value> given, const StepTimer& timer) = 0;
};

}  // namespace wgk
