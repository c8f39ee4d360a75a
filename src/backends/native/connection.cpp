#include "backends/native/connection.h"

#include <atomic>
#include <chrono>
#include <thread>

#include "core/text.h"
#include "runtime/interrupt.h"

namespace wgk::native {
namespace {

// wgpu-native reports a lost device and a lack of memory as mere validation errors, at times.
bool tells_of_loss(std::string_view message) {
  return message.find("device is lost") != std::string_view::npos;
}
bool tells_of_no_memory(std::string_view message) {
  return message.find("Not enough memory") != std::string_view::npos;
}

}  // namespace

void Connection::Failure::set(ErrorKind kind, const std::string& message) {
  const std::scoped_lock lock(mutex);
  if (!first) first.emplace(kind, message + ". Open a new Device, and upload its tensors again");
}

Connection::Connection(Adapter adapter, const Capabilities& wanted)
    : adapter_(std::move(adapter)),
      device_(nullptr, api().DeviceRelease),
      queue_(nullptr, api().QueueRelease) {
  WGPUDeviceDescriptor descriptor{};
  descriptor.deviceLostCallbackInfo = {
      .mode = WGPUCallbackMode_AllowSpontaneous,
      .callback =
          [](const WGPUDevice*, WGPUDeviceLostReason, WGPUStringView message, void* to, void*) {
            // After the first line, Dawn lists places in its own source.
            const std::string words = to_string(message);
            static_cast<Failure*>(to)->set(
                ErrorKind::device_lost,
                text("the GPU device was lost ({})", words.substr(0, words.find('\n'))));
          },
      .userdata1 = failure_.get()};
  descriptor.uncapturedErrorCallbackInfo = {
      .callback =
          [](const WGPUDevice*, WGPUErrorType type, WGPUStringView message, void* to, void*) {
            const std::string words = to_string(message);
            const bool lost = type == WGPUErrorType_OutOfMemory || tells_of_no_memory(words) ||
                              tells_of_loss(words);
            static_cast<Failure*>(to)->set(lost ? ErrorKind::device_lost : ErrorKind::internal,
                                           text("the GPU device failed ({})", words));
          },
      .userdata1 = failure_.get()};
  if (is_adopted()) {
    api().DeviceAddRef(adapter_.adopted);
    device_.reset(adapter_.adopted);
  } else {
    device_ = request_device(adapter_, wanted, descriptor);
  }
  queue_.reset(api().DeviceGetQueue(device()));
}

void Connection::check() const {
  const std::scoped_lock lock(failure_->mutex);
  if (const std::optional<Error>& error = failure_->first) throw Error(*error);
}

void Connection::attempt(ErrorKind kind, const std::string& what,
                         const std::function<void()>& create) {
  check();
  // Dawn calls it internal when a driver's compiler fails.
  const bool compiles = kind == ErrorKind::shader && !api().is_wgpu_native();
  if (compiles) api().DevicePushErrorScope(device(), WGPUErrorFilter_Internal);
  api().DevicePushErrorScope(device(), WGPUErrorFilter_Validation);
  api().DevicePushErrorScope(device(), WGPUErrorFilter_OutOfMemory);
  create();
  const std::optional<std::string> no_memory = pop_scope();
  const std::optional<std::string> invalid = pop_scope();
  const std::optional<std::string> internal = compiles ? pop_scope() : std::nullopt;
  if (invalid && tells_of_loss(*invalid)) {
    failure_->set(ErrorKind::device_lost, "the GPU device was lost");
  }
  check();
  if (no_memory || (invalid && tells_of_no_memory(*invalid))) {
    fail(ErrorKind::out_of_memory, "the GPU has no memory left for {}", what);
  }
  if (invalid) fail(kind, "cannot create {}: {}", what, *invalid);
  if (internal) fail(kind, "cannot create {}: {}", what, *internal);
}

void Connection::watch(const std::function<void()>& commands) {
  check();
  try {
    is_adopted() ? attempt(ErrorKind::internal, "wgk's commands", commands) : commands();
  } catch (const Error& error) {
    failure_->set(error.kind(), error.what());
  }
  check();
}

std::optional<std::string> Connection::pop_scope() {
  struct Popped {
    std::atomic<bool> done = false;
    std::optional<std::string> message;
  } popped;
  api().DevicePopErrorScope(device(), {.mode = WGPUCallbackMode_AllowSpontaneous,
                                       .callback =
                                           [](WGPUPopErrorScopeStatus, WGPUErrorType type,
                                              WGPUStringView message, void* to, void*) {
                                             Popped& result = *static_cast<Popped*>(to);
                                             if (type != WGPUErrorType_NoError)
                                               result.message = to_string(message);
                                             result.done = true;
                                           },
                                       .userdata1 = &popped});
  while (!popped.done) process_events();
  return popped.message;
}

bool Connection::wait_until(const std::function<bool()>& done, bool block) {
  const auto start = std::chrono::steady_clock::now();
  const std::optional<std::chrono::milliseconds>& longest = adapter_.longest_wait;
  const InterruptCheck interrupted = interrupt_check();
  // A discrete GPU shares neither cores nor power with a host that spins.
  const bool discrete = adapter_.capabilities.kind == AdapterKind::discrete;
  const std::chrono::milliseconds spin(discrete ? 50 : 1);
  while (!done()) {
    check();
    if (api().DevicePoll != nullptr) {
      api().DevicePoll(device(), block && !longest && interrupted == nullptr ? 1 : 0, nullptr);
    } else {
      process_events();
    }
    if (done()) break;
    const auto waited = std::chrono::steady_clock::now() - start;
    if (longest && waited > *longest) {
      failure_->set(ErrorKind::device_lost, "the GPU device has stopped answering");
    }
    // Short waits are the common ones, and a sleep would more than double them. A long one
    // is drawn out by a hundredth, so that looking costs little.
    if (waited > spin) {
      if (interrupted != nullptr && interrupted()) return false;
      std::this_thread::sleep_for(
          std::max<std::chrono::nanoseconds>(waited / 100, std::chrono::microseconds(50)));
    }
  }
  check();
  return true;
}

}  // namespace wgk::native
