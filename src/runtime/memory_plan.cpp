#include "runtime/memory_plan.h"

#include <map>

namespace wgk {
namespace {

/// Of the largest buffers and of the smallest, a tensor tries this many. Trying all would take
/// quadratic time where thousands of results live at once.
constexpr std::size_t kBuffersTried = 32;

/// The first steps of a buffer's tensors, by their last.
using Occupancy = std::map<std::size_t, std::size_t>;

std::size_t free_buffer(const std::vector<Occupancy>& buffers, const Lifetime& life) {
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    if (i == kBuffersTried && buffers.size() > 2 * kBuffersTried) {
      i = buffers.size() - kBuffersTried;
    }
    const auto next = buffers[i].lower_bound(life.first);
    if (next == buffers[i].end() || next->second > life.last) return i;
  }
  return buffers.size();
}

}  // namespace

// The largest go first, each into the first buffer that is free for all of its life.
MemoryPlan plan_memory(std::span<const Lifetime> lifetimes) {
  std::multimap<Int, std::size_t> largest_first;
  for (std::size_t i = 0; i < lifetimes.size(); ++i) largest_first.emplace(-lifetimes[i].bytes, i);

  MemoryPlan plan{.buffer_of = std::vector<std::size_t>(lifetimes.size())};
  std::vector<Occupancy> buffers;
  for (const auto& [order, index] : largest_first) {
    const Lifetime& life = lifetimes[index];
    const std::size_t buffer = free_buffer(buffers, life);
    if (buffer == buffers.size()) {
      buffers.emplace_back();
      plan.buffer_bytes.push_back(life.bytes);
    }
    buffers[buffer].emplace(life.last, life.first);
    plan.buffer_of[index] = buffer;
  }
  return plan;
}

}  // namespace wgk
