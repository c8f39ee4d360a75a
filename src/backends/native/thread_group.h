#pragma once

#include <algorithm>
#include <chrono>
#include <future>
#include <thread>
#include <utility>
#include <vector>

namespace wgk::native {

/// Runs each job on a thread of its own, a few at once. Its destructor waits for them.
class ThreadGroup {
 public:
  /// Waits while too many are running. `job` must not throw.
  template <class Job>
  void start(Job job) {
    for (join_finished(); running_.size() >= most_; join_finished()) {
      running_.front().wait_for(std::chrono::microseconds(250));
    }
    running_.push_back(std::async(std::launch::async, std::move(job)));
  }

 private:
  void join_finished() {
    std::erase_if(running_, [](const std::future<void>& job) {
      return job.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    });
  }

  /// Each takes a compiler's memory.
  std::size_t most_ = std::clamp(std::thread::hardware_concurrency(), 4U, 8U);
  std::vector<std::future<void>> running_;
};

}  // namespace wgk::native
