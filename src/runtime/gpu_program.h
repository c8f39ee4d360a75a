#pragma once

#include <memory>
#include <vector>

#include "runtime/gpu_engine.h"
#include "runtime/program.h"
#include "runtime/uniform_pages.h"

namespace wgk {

/// A flat list of launches with their bind groups. New sizes rewrite uniforms. Buffers are bound
/// whole and grow by steps, so bind groups outlive most changes of size.
class GpuProgram final : public Program {
 public:
  /// Both must outlive it.
  GpuProgram(GpuEngine& engine, Schedule schedule, Workspace& workspace);
  GpuProgram(const GpuProgram&) = delete;
  GpuProgram& operator=(const GpuProgram&) = delete;
  GpuProgram(GpuProgram&&) = delete;
  GpuProgram& operator=(GpuProgram&&) = delete;
  ~GpuProgram() override;

  void set_call(std::size_t number, const Call& call) override;
  void run(std::span<const Value> given) override;
  std::vector<double> time_steps(std::span<const Value> given, const StepTimer& timer) override;

 private:
  /// What the steps of one call have in common.
  struct Shared {
    std::shared_ptr<const CompiledPlan> plan;
    /// For each launch.
    std::vector<BufferRange> uniforms;
    /// The bytes that are set aside for each output, and for each scratch slot.
    std::vector<Int> output_room;
    std::vector<Int> scratch_room;
    /// Its steps must look at their bindings again.
    bool rebinds = false;
  };

  struct StepState {
    /// For each launch. 0 for one that binds a given tensor, and so asks the recorder in each run.
    std::vector<Handle> groups;
    /// The workspace's buffer for each scratch slot.
    std::vector<std::size_t> scratch;
  };

  void reserve(std::vector<Int>& room, std::size_t index, Int bytes);
  void plan_workspace();
  void grow_workspace();
  void update_bindings();
  void bind(std::size_t step);
  [[nodiscard]] std::size_t tensor_at(std::size_t step, const Slot& slot) const;
  void gather_ranges(std::size_t step, std::size_t launch, std::span<const Value> given);
  void enqueue(std::size_t step, std::span<const Value> given);
  void mark_outputs(std::span<const Value> given);
  void release(std::vector<Handle>& groups) noexcept;

  GpuEngine* engine_;
  Workspace* workspace_;
  Schedule schedule_;
  std::vector<Shared> calls_;
  std::vector<StepState> steps_;
  /// The given tensors that steps write.
  std::vector<std::size_t> written_;
  UniformPages uniforms_;

  /// The workspace's buffer for each temporary, and the bytes that each buffer needs.
  std::vector<std::size_t> buffer_of_;
  std::vector<Int> buffer_bytes_;
  bool outgrown_ = true;
  bool rebinds_ = false;
  /// Of the workspace, when the bind groups were made. Empty while they are not all there.
  std::optional<std::uint64_t> generation_;
  std::vector<BufferRange> ranges_;
};

}  // namespace wgk
