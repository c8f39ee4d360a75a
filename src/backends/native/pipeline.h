#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "backends/native/connection.h"
#include "runtime/backend.h"

namespace wgk::native {

/// A compute pipeline. With Dawn it compiles on another thread, so a model's shaders compile side
/// by side. wgpu-native cannot.
class Pipeline {
 public:
  /// Throws ErrorKind::shader for invalid WGSL. `connection` must outlive it.
  Pipeline(Connection& connection, const std::string& label, const std::string& wgsl,
           std::span<const BufferUse> bindings);

  [[nodiscard]] WGPUBindGroupLayout layout() const { return layout_.get(); }

  /// Waits for the compiler, and throws ErrorKind::shader if it refused.
  WGPUComputePipeline compiled() {
    if (!outcome_->done || outcome_->refusal) await();
    return outcome_->pipeline.get();
  }

 private:
  /// Shared with a thread or a callback, which may outlive the pipeline.
  struct Outcome {
    std::string what;
    Owned<WGPUComputePipeline> pipeline;
    std::optional<Error> refusal;
    std::atomic<bool> done = false;
  };
  struct Source;

  static void compile(Connection& connection, const Source& source, Outcome& outcome);
  void compile_in_library(const Source& source);
  void await();

  Connection* connection_;
  Owned<WGPUBindGroupLayout> layout_;
  std::shared_ptr<Outcome> outcome_;
};

}  // namespace wgk::native
