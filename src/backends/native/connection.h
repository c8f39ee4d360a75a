#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <string>

#include "backends/native/adapters.h"
#include "backends/native/thread_group.h"
#include "wgk/error.h"

namespace wgk::native {

/// An open WebGPU device, and its errors. wgpu-native aborts the process when asked to submit,
/// poll or map after an error, so every error is turned into an exception before that.
class Connection {
 public:
  Connection(Adapter adapter, const Capabilities& wanted);

  [[nodiscard]] const Library& api() const { return adapter_.api; }
  [[nodiscard]] WGPUDevice device() const { return device_.get(); }
  [[nodiscard]] WGPUQueue queue() const { return queue_.get(); }
  [[nodiscard]] bool is_adopted() const { return adapter_.adopted != nullptr; }
  /// Null where only one thread may use the device at a time. Its jobs may call `attempt`.
  ThreadGroup* threads() { return api().takes_threads && !is_adopted() ? &threads_ : nullptr; }

  /// Throws once the device is lost or has met an unexpected error; from then on, always.
  void check() const;

  /// Runs `create`, and throws what went wrong in it: out of memory, or else `kind`.
  /// The device stays usable.
  void attempt(ErrorKind kind, const std::string& what, const std::function<void()>& create);

  /// Runs commands that should not fail. If they do, `check` throws from then on. On an adopted
  /// device that takes error scopes, since its callbacks are the application's.
  void watch(const std::function<void()>& commands);

  /// Lets the callbacks that are due run.
  void process_events() const { api().InstanceProcessEvents(adapter_.instance.get()); }

  /// Lets callbacks run until `done`. With `block`, it may sleep until the device is idle.
  /// False where the thread's interrupt_check ended the wait first.
  bool wait_until(const std::function<bool()>& done, bool block);

 private:
  /// Shared with callbacks, which Dawn may call from another thread.
  struct Failure {
    std::mutex mutex;
    std::optional<Error> first;

    void set(ErrorKind kind, const std::string& message);
  };

  /// The message, if the scope caught an error.
  std::optional<std::string> pop_scope();

  Adapter adapter_;
  std::unique_ptr<Failure> failure_ = std::make_unique<Failure>();
  Owned<WGPUDevice> device_;
  Owned<WGPUQueue> queue_;
  /// Last, so that its jobs end before the device does.
  ThreadGroup threads_;
};

}  // namespace wgk::native
