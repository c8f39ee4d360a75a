#pragma once

// Which of an operator's tensors each name in a case stands for.

#include <span>
#include <string>
#include <vector>

#include "core/op.h"

namespace wgk {

/// Whether two names differ only in letter case, underscores and a final T, as pastKeyT and
/// past_key do.
bool same_name(std::string_view written, std::string_view known);

struct Places {
  /// One for each name.
  std::vector<std::size_t> positions;
  /// A sentence for each unknown name that could have meant another optional tensor.
  std::vector<std::string> guesses;
};

/// A known name takes its own place, and the others fill the free places in order. An input that
/// `attributes` gives has no free place.
Places input_places(const Op& op, const Attributes& attributes, std::span<const std::string> names);
Places output_places(const Op& op, std::span<const std::string> names);

}  // namespace wgk
