#pragma once

#include <array>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "graph/sizes.h"
#include "runtime/program.h"

namespace wgk::graph {

/// A step that has run.
struct Observed {
  const std::string* name = nullptr;
  const Call* call = nullptr;
  double microseconds = 0;
};

struct Observer {
  /// May be empty.
  std::function<void(const Observed&)> notify;
  /// Whether to time each step, which waits for it.
  bool times = false;
  /// For a caller that cannot wait, and so keeps the times itself.
  StepTimer timer;
};

/// What a caller may ask of one run of a block.
struct BlockOptions {
  /// Gives the tensor that an output should go to, or null for a new one.
  std::function<Value(std::size_t output, const TensorType&)> target;
  const Observer* observe = nullptr;
};

/// A block that is traced, rewritten and compiled for inputs of certain ranks and dtypes.
/// It serves any sizes for which its assumptions hold.
class Specialization {
 public:
  /// With `folds`, a step on weights alone runs only once.
  Specialization(Engine& engine, Workspace& workspace, Trace trace, bool folds);
  Specialization(const Specialization&) = delete;
  Specialization& operator=(const Specialization&) = delete;
  Specialization(Specialization&&) = delete;
  Specialization& operator=(Specialization&&) = delete;
  ~Specialization() = default;

  [[nodiscard]] bool is_ready_for(std::span<const Variable> inputs) const;

  /// Plans what the inputs' sizes change. Gives false where it cannot serve them, with the
  /// subjects of any failed assumptions in `broken`. Throws where the model or the device refuses.
  bool prepare(std::span<const Variable> inputs, std::vector<ValueId>& broken);

  /// `inputs` are those that it was prepared for.
  std::vector<Variable> run(std::span<const Variable> inputs, const BlockOptions& options);

 private:
  /// A tensor that comes with each run.
  struct Given {
    enum class Kind : std::uint8_t { input, upload, output };
    Kind kind = Kind::input;
    ValueId value = 0;
    /// Among the block's inputs or outputs.
    std::size_t index = 0;
    /// Whether the device needs an input, which is then uploaded if only the host has it.
    bool is_read = false;
    /// An upload stays for as long as the host's elements do.
    Variable uploaded;
    /// An output's last two buffers. One that feeds the next run, as a cache does, takes turns.
    std::array<Handle, 2> recent{};
  };

  /// A call that steps share, and the version of it that the program has.
  struct SharedCall {
    std::size_t rule = 0;
    const Step* first = nullptr;
    std::uint64_t version = 0;
  };

  void sort_steps(bool folds);
  void fold(std::span<const Step* const> steps);
  const Value& constant_tensor(ValueId value);
  void schedule(std::span<const Variable> inputs);
  [[nodiscard]] std::vector<Value> given_tensors(std::span<const Variable> inputs,
                                                 const BlockOptions& options);
  [[nodiscard]] Variable result(std::size_t output, std::span<const Variable> inputs,
                                std::span<const Value> given);
  void report(std::span<const Value> given, const Observer& observer);

  Engine* engine_;
  Workspace* workspace_;
  Trace trace_;
  Sizes sizes_;
  /// For each value: the one whose buffer it is a view of, or itself.
  std::vector<ValueId> roots_;
  /// For each value, where it is the same in every run.
  std::vector<Value> tensors_;
  /// The steps that launch, by their places in the trace.
  std::vector<std::size_t> launched_;

  std::unique_ptr<Program> program_;
  std::vector<SharedCall> calls_;
  std::vector<Given> given_;
  /// For each root, its tensor's number in the schedule.
  std::vector<std::size_t> numbers_;
  bool ready_ = false;
};

}  // namespace wgk::graph
