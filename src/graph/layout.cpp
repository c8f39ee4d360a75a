#include "graph/layout.h"

#include <map>

namespace wgk::graph {

// The largest go first, each into the first buffer that is free for all of its life.
Layout lay_out(std::span<const Lifetime> lifetimes) {
  std::multimap<Int, std::size_t> largest_first;
  for (std::size_t i = 0; i < lifetimes.size(); ++i) largest_first.emplace(-lifetimes[i].bytes, i);

  Layout layout{.buffer_of = std::vector<std::size_t>(lifetimes.size())};
  // For each buffer, its tenants' first steps by their last.
  std::vector<std::map<std::size_t, std::size_t>> tenants;
  for (const auto& [order, index] : largest_first) {
    const Lifetime& life = lifetimes[index];
    std::size_t buffer = 0;
    for (; buffer < tenants.size(); ++buffer) {
      const auto next = tenants[buffer].lower_bound(life.first);
      if (next == tenants[buffer].end() || next->second > life.last) break;
    }
    if (buffer == tenants.size()) {
      tenants.emplace_back();
      layout.buffer_bytes.push_back(life.bytes);
    }
    tenants[buffer].emplace(life.last, life.first);
    layout.buffer_of[index] = buffer;
  }
  return layout;
}

}  // namespace wgk::graph
