#pragma once

// Which values the host computes: the arithmetic on shapes. All others belong to the device.

#include <vector>

#include "graph/inference.h"

namespace wgk::graph {

/// Arithmetic on shapes may take this many elements in one value.
constexpr Int kMaxShapeElements = Int{1} << 24;

/// How much the host needs a value's elements.
enum class Need : std::uint8_t {
  none,
  /// A size or a condition may depend on them. If the host cannot compute them, it reads back.
  wanted,
  /// Likewise, and they follow from sizes and constants alone, so it computes them at any size.
  required,
};

/// One for each value, as `constants` has.
std::vector<Need> host_needs(const Body& main, std::span<const Variable> constants);

/// A node's call, its outputs, and where they come from.
struct Placed {
  Call call;
  std::vector<ValueInfo> outputs;
  bool on_host = false;
  /// Whether the outputs are the same in every run.
  bool constant = false;
  /// The most elements for which the host would make this choice.
  Int most_elements = kMaxElements;
};

/// Checks the node against its contract, and computes it if it is the host's.
/// `needs` and `constant` tell of each value.
Placed place(const Node& node, const Infos& infos, const std::vector<Need>& needs,
             const std::vector<bool>& constant);

}  // namespace wgk::graph
