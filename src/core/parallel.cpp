#include "core/parallel.h"

#include <algorithm>
#include <future>
#include <thread>
#include <vector>

namespace wgk {

void parallel_for(Int count, Int cost, const std::function<void(Int, Int)>& work) {
  constexpr Int kStepsWorthAThread = 200'000;
  const Int items_per_thread = ceil_div(kStepsWorthAThread, std::max<Int>(cost, 1));
  // Asking reads a file.
  static const Int cores = std::thread::hardware_concurrency();
  const Int threads = std::min(count / items_per_thread, cores);
  if (threads <= 1) {
    work(0, count);
    return;
  }
  std::vector<std::future<void>> parts;
  parts.reserve(static_cast<std::size_t>(threads));
  for (Int t = 1; t < threads; ++t) {
    parts.push_back(std::async(work, count * t / threads, count * (t + 1) / threads));
  }
  work(0, count / threads);
  for (auto& part : parts) part.get();
}

}  // namespace wgk
