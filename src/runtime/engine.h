#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/call.h"
#include "core/capabilities.h"
#include "core/plan.h"
#include "runtime/backend.h"
#include "wgk/device.h"

namespace wgk {

/// What a Tensor points to.
struct TensorData {
  /// Kept alive by its tensors.
  std::shared_ptr<Engine> engine;
  TensorType type;
  /// The elements, where the host has them: all on the CPU, and short uploaded integer lists.
  std::optional<Array> host;
  /// On a GPU, unless the tensor is empty.
  BufferRange range;
  /// How many bytes from the range's start are this tensor's alone, if more than the range has.
  Int capacity = 0;
  /// Gives the range back when the tensor dies.
  std::shared_ptr<void> lease;
  /// Where a call that checks indices lies behind the elements: its error, once one is found.
  std::shared_ptr<const std::string> index_error;
};

using Value = std::shared_ptr<TensorData>;

/// The same bytes under another shape. On a GPU, it shares the buffer.
Value view_of(const TensorData& tensor, const TensorType& type);

class Program;
struct Schedule;
struct Workspace;

struct RunOptions {
  Choice choice;
  /// For tests: fills outputs and scratch with NaN first, surrounds them with guard bytes, waits,
  /// and throws if a guard has changed.
  bool guarded = false;
  /// Where the results go. Empty means new tensors.
  std::vector<Value> outputs;
};

/// Runs calls: on a GPU, or by the reference. Every member may be called from any thread.
class Engine : public std::enable_shared_from_this<Engine> {
 public:
  Engine() = default;
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  Engine(Engine&&) = delete;
  Engine& operator=(Engine&&) = delete;
  virtual ~Engine() = default;

  /// Null on the CPU.
  [[nodiscard]] virtual const Capabilities* gpu() const = 0;
  [[nodiscard]] std::string name() const {
    return gpu() != nullptr ? gpu()->name : "CPU reference";
  }

  virtual Value upload(const TensorType& type, std::span<const std::byte> bytes) = 0;
  Value upload(const Array& array) { return upload(array.type(), array.bytes()); }
  /// An upload that stays for long, so its buffer is not rounded up for reuse.
  virtual Value keep(const Array& array) { return upload(array); }

  /// A tensor that holds anything.
  virtual Value allocate(const TensorType& type) = 0;

  /// Likewise, in one of these buffers if it is free, so that cached bind groups serve again.
  virtual Value allocate_preferring(const TensorType& type, std::span<const Handle> /*buffers*/) {
    return allocate(type);
  }

  /// Whether this engine records a graph for `other`, and so takes its tensors too.
  [[nodiscard]] virtual bool records_for(const Engine& /*other*/) const { return false; }

  /// Checks a call on this engine's tensors, and runs it. A null operand is one left out.
  /// It waits only where the operator has a counter and the count is not given.
  std::vector<Value> call(const Op& op, const Attributes& attributes,
                          std::span<const Value> operands, const RunOptions& options = {});
  /// What run would do. Throws ErrorKind::unsupported where it cannot.
  virtual Plan plan(const Call& call, const Choice& choice) = 0;
  /// Starts to compile what run would need.
  virtual void prepare(const Call& /*call*/) {}
  /// `inputs` match `call.inputs`.
  virtual std::vector<Value> run(const Call& call, std::span<const Value> inputs,
                                 const RunOptions& options) = 0;

  /// The engine and the workspace must outlive the result.
  virtual std::unique_ptr<Program> compile(Schedule schedule, Workspace& workspace) = 0;

  virtual void read(const TensorData& tensor, std::span<std::byte> out) = 0;
  Array download(const TensorData& tensor);

  virtual void submit() = 0;
  virtual void wait() = 0;
  /// Microseconds that the calls made by `work` take to run.
  virtual double time(const std::function<void()>& work) = 0;

  virtual MemoryUse memory() = 0;
  virtual void trim() = 0;
};

std::shared_ptr<Engine> make_cpu_engine();

}  // namespace wgk
