#pragma once

#include <mutex>

#include "runtime/buffer_pool.h"
#include "runtime/engine.h"
#include "runtime/fault_log.h"
#include "runtime/plan_cache.h"
#include "runtime/recorder.h"

namespace wgk {

/// Runs plans on a Backend. It knows no operator by name.
class GpuEngine final : public Engine {
 public:
  /// Without `plans`, the built-in rules decide.
  explicit GpuEngine(std::unique_ptr<Backend> backend, PlanSource plans = {});

  [[nodiscard]] const Capabilities* gpu() const override {
    return &recorder_.backend().capabilities();
  }

  using Engine::upload;
  Value upload(const TensorType& type, std::span<const std::byte> bytes) override;
  Value keep(const Array& array) override;
  Plan plan(const Call& call, const Choice& choice) override;
  void prepare(const Call& call) override;
  std::vector<Value> run(const Call& call, std::span<const Value> inputs,
                         const RunOptions& options) override;
  void read(const TensorData& tensor, std::span<std::byte> out) override;
  void submit() override;
  void wait() override;
  double time(const std::function<void()>& work) override;
  MemoryUse memory() override;
  void trim() override;

  std::unique_ptr<Program> compile(Schedule schedule, Workspace& workspace) override;

  Value allocate(const TensorType& type) override { return allocate(type, false); }
  Value allocate_preferring(const TensorType& type, std::span<const Handle> buffers) override {
    return allocate(type, false, Sizing::reusable, buffers);
  }
  Value allocate(const TensorType& type, bool guarded, Sizing sizing = Sizing::reusable,
                 std::span<const Handle> preferred = {});

  /// For a host that cannot wait, and so reads buffers itself.
  FaultLog& faults() { return faults_; }

  /// A tensor in the range that `take` gets from the backend, which destroy_buffer gives back.
  Value adopt(const TensorType& type, const std::function<BufferRange(Backend&)>& take);

  [[nodiscard]] std::size_t pipeline_count() const { return cache_.pipeline_count(); }

 private:
  friend class GpuProgram;
  struct Tensors;

  void fill(TensorData& tensor, std::span<const std::byte> bytes);
  Value run_on_host(const Call& call, const RunOptions& options);
  void enqueue(Launch& launch, const Tensors& tensors);
  void check_guards(const TensorData& tensor, std::string_view what);

  /// Recursive, because a tensor that dies inside a call returns its buffer.
  std::recursive_mutex mutex_;
  Recorder recorder_;
  BufferPool pool_;
  FaultLog faults_;
  PlanCache cache_;
  std::vector<BufferRange> ranges_;
};

}  // namespace wgk
