#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <string>

#include "backends/native/connection.h"
#include "runtime/backend.h"

namespace wgk::native {

/// A compute pipeline. Dawn compiles it on another thread, so a model's shaders compile side by
/// side. wgpu-native cannot.
class Pipeline {
 public:
  /// Throws ErrorKind::shader for invalid WGSL. `connection` must outlive it.
  Pipeline(Connection& connection, const std::string& label, const std::string& wgsl,
           std::span<const BufferUse> bindings);

  [[nodiscard]] WGPUBindGroupLayout layout() const { return layout_.get(); }

  /// Waits for the compiler, and throws ErrorKind::shader if it refused.
  WGPUComputePipeline compiled() {
    if (!outcome_->done || !outcome_->pipeline) await();
    return outcome_->pipeline.get();
  }

 private:
  /// Shared with a callback, which the end of the device may still fire.
  struct Outcome {
    Owned<WGPUComputePipeline> pipeline;
    std::string refusal;
    std::atomic<bool> done = false;
  };

  void start(const WGPUComputePipelineDescriptor& descriptor);
  void await();

  Connection* connection_;
  std::string what_;
  Owned<WGPUBindGroupLayout> layout_;
  std::shared_ptr<Outcome> outcome_;
};

}  // namespace wgk::native
