#pragma once

// How wgk shares a process with Python: the GIL, Ctrl-C, exit and fork.
// No thread waits for a device's lock while it has the GIL, so one with that lock may take the GIL.

#include <nanobind/nanobind.h>

#include <memory>
#include <tuple>
#include <utility>

#include "runtime/interrupt.h"

namespace wgk::python {

namespace nb = nanobind;

/// Once, at import.
void watch_process();

/// Before a GPU is opened. Refuses in the child of a process that had done so.
void note_gpu_use();
/// Whether this process was forked after that. A driver's threads and handles are not copied.
bool gpu_is_inherited();
[[noreturn]] void refuse_inherited_gpu();

/// Gives up the GIL for a scope. Meanwhile, `check` may end this thread's waits.
class WithoutGil {
 public:
  explicit WithoutGil(InterruptCheck check = nullptr);
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  WithoutGil(WithoutGil&&) = delete;
  WithoutGil& operator=(WithoutGil&&) = delete;
  ~WithoutGil();

 private:
  InterruptCheck outer_;
  PyThreadState* state_;
};

/// Takes it back for a scope inside that one.
class WithGil {
 public:
  WithGil();
  WithGil(const WithGil&) = delete;
  WithGil& operator=(const WithGil&) = delete;
  WithGil(WithGil&&) = delete;
  WithGil& operator=(WithGil&&) = delete;
  ~WithGil();
};

nb::object call_python(nb::handle function, nb::handle argument);

/// For long work that holds no lock: runs Python's signal handlers now and then, and throws what
/// they raise.
void hear_signals();

/// True after Ctrl-C, and for a daemon thread once Python is exiting. It runs no handler.
bool should_stop_waiting();

template <class Work>
auto without_gil(const Work& work) {
  const WithoutGil released;
  return work();
}

/// Likewise, and Ctrl-C ends its waits. If the handler raises nothing, the work starts again.
template <class Work>
auto interruptible(const Work& work) {
  for (;;) {
    try {
      const WithoutGil released(should_stop_waiting);
      return work();
    } catch (const Interrupted&) {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
    }
  }
}

/// An object on a device that Python owns. Freeing it may wait for the device.
template <class T>
class Held {
 public:
  Held(T value, bool on_gpu) : value_(std::make_unique<T>(std::move(value))), on_gpu_(on_gpu) {}
  Held(const Held&) = delete;
  Held& operator=(const Held&) = delete;
  Held(Held&&) = delete;
  Held& operator=(Held&&) = delete;
  ~Held() {
    if (is_inherited()) std::ignore = value_.release();
    without_gil([&] { value_.reset(); });
  }

  T& operator*() const {
    if (is_inherited()) refuse_inherited_gpu();
    return *value_;
  }
  T* operator->() const { return &**this; }
  /// For what needs no device, such as a shape.
  [[nodiscard]] const T& described() const { return *value_; }

  /// Gives Python something else on the same device.
  template <class Other>
  [[nodiscard]] nb::object hold(Other other) const {
    return nb::cast(new Held<Other>(std::move(other), on_gpu_), nb::rv_policy::take_ownership);
  }

 private:
  [[nodiscard]] bool is_inherited() const { return on_gpu_ && gpu_is_inherited(); }

  std::unique_ptr<T> value_;
  bool on_gpu_;
};

}  // namespace wgk::python
