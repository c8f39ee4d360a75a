#include "guest.h"

#include <atomic>
#include <chrono>
#include <thread>

#include "core/text.h"

namespace wgk::python {
namespace {

using namespace std::chrono_literals;

/// Those that run wgk's code without the GIL.
std::atomic<int> threads_inside = 0;
/// The only one that hears signals.
std::atomic<unsigned long> main_thread = 0;
std::atomic<bool> gpu_used = false;
std::atomic<bool> gpu_inherited = false;

/// Once Python is exiting, it ends any other thread that wants the GIL. On Linux that unwinds the
/// thread's stack, which aborts in a destructor. So the thread stays here, as in Python 3.14.
template <class Call>
auto parking_at_exit(const Call& call) {
  try {
    return call();
  } catch (...) {
    for (;;) std::this_thread::sleep_for(1h);
  }
}

PyThreadState* release_gil() {
  ++threads_inside;
  return PyEval_SaveThread();
}

void take_gil(PyThreadState* state) {
  --threads_inside;
  parking_at_exit([&] { PyEval_RestoreThread(state); });
}

bool on_main_thread() { return PyThread_get_thread_ident() == main_thread; }

bool is_left_behind() { return Py_IsInitialized() == 0 && !on_main_thread(); }

/// Taking the GIL may mean a wait for another thread, so the main thread looks only now and then.
bool is_time_to_look() {
  using Clock = std::chrono::steady_clock;
  static Clock::time_point last;
  if (!on_main_thread() || Clock::now() - last < 50ms) return false;
  last = Clock::now();
  return true;
}

/// After this, the process destroys wgk's statics and the driver's, which a call may be using.
void wait_for_other_threads() {
  while (threads_inside > 0) std::this_thread::sleep_for(1ms);
}

void after_fork_in_child() {
  threads_inside = 0;
  main_thread = PyThread_get_thread_ident();
  gpu_inherited = gpu_used.load();
}

}  // namespace

void watch_process() {
  main_thread = nb::cast<unsigned long>(
      nb::module_::import_("threading").attr("main_thread")().attr("ident"));
  Py_AtExit(wait_for_other_threads);
  const nb::module_ os = nb::module_::import_("os");
  if (nb::hasattr(os, "register_at_fork")) {
    os.attr("register_at_fork")(nb::arg("after_in_child") = nb::cpp_function(after_fork_in_child));
  }
}

void note_gpu_use() {
  if (gpu_inherited) refuse_inherited_gpu();
  gpu_used = true;
}

bool gpu_is_inherited() { return gpu_inherited; }

void refuse_inherited_gpu() {
  fail(ErrorKind::no_device,
       "this process was forked after wgk had opened a GPU, and a GPU's driver does not survive "
       "fork. Start processes with multiprocessing.get_context(\"spawn\"), or fork first");
}

WithoutGil::WithoutGil(InterruptCheck check)
    : outer_(std::exchange(interrupt_check(), check)), state_(release_gil()) {}

WithoutGil::~WithoutGil() {
  take_gil(state_);
  interrupt_check() = outer_;
}

WithGil::WithGil() { take_gil(PyGILState_GetThisThreadState()); }
WithGil::~WithGil() { release_gil(); }

nb::object call_python(nb::handle function, nb::handle argument) {
  PyObject* result =
      parking_at_exit([&] { return PyObject_CallOneArg(function.ptr(), argument.ptr()); });
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

void hear_signals() {
  if (is_left_behind()) throw Interrupted();
  if (!is_time_to_look()) return;
  const WithGil gil;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

bool should_stop_waiting() {
  if (is_left_behind()) return true;
  if (!is_time_to_look()) return false;
  const WithGil gil;
  if (PyOS_InterruptOccurred() == 0) return false;
  // Asking has cleared it, and its handler is still to run.
  PyErr_SetInterrupt();
  return true;
}

}  // namespace wgk::python
