#include "backends/native/quiet.h"

#include <atomic>
#include <string_view>
#include <thread>

namespace wgk::native {

#ifdef __GLIBC__
namespace {

/// Stands in for `stderr`, which glibc lets a program assign. It is never closed, because another
/// thread may still be writing to it.
struct StderrFilter {
  std::mutex mutex;
  std::atomic<FILE*> real = nullptr;
  std::atomic<std::thread::id> quiet_thread;
  FILE* stream = fopencookie(this, "w", {.write = write});

  StderrFilter() { (void)std::setvbuf(stream, nullptr, _IONBF, 0); }

  static ssize_t write(void* cookie, const char* data, std::size_t size) {
    const auto& filter = *static_cast<StderrFilter*>(cookie);
    const bool dropped = filter.quiet_thread == std::this_thread::get_id() &&
                         std::string_view(data, size).starts_with("Warning: ");
    return static_cast<ssize_t>(dropped ? size : std::fwrite(data, 1, size, filter.real));
  }
};

StderrFilter& stderr_filter() {
  static StderrFilter filter;
  return filter;
}

}  // namespace

WithoutDawnWarnings::WithoutDawnWarnings() : lock_(stderr_filter().mutex) {
  stderr_filter().real = stderr;
  stderr_filter().quiet_thread = std::this_thread::get_id();
  stderr = stderr_filter().stream;
}

WithoutDawnWarnings::~WithoutDawnWarnings() { stderr = stderr_filter().real; }
#else
WithoutDawnWarnings::WithoutDawnWarnings() = default;
WithoutDawnWarnings::~WithoutDawnWarnings() = default;
#endif

}  // namespace wgk::native
