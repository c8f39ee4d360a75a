#pragma once

// Lets a host, such as Python after Ctrl-C, end a thread's long waits for the device.

#include <exception>

namespace wgk {

/// Thrown by a read or a wait that was given up. The device is as it was, and goes on working.
struct Interrupted : std::exception {};

/// Says whether to give up. It runs under the engine's lock, so it must not call into wgk.
using InterruptCheck = bool (*)();

/// This thread's. While it is null, every wait runs to its end.
inline InterruptCheck& interrupt_check() {
  thread_local InterruptCheck check = nullptr;
  return check;
}

}  // namespace wgk
