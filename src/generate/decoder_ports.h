#pragma once

// What a decoder's inputs and outputs are for, by the names that exporters give them.

#include <optional>
#include <vector>

#include "onnx/network.h"

namespace wgk::generate {

using graph::kNoValue;
using graph::ValueId;

/// One of the model's inputs.
struct Input {
  ValueId value = kNoValue;
  DType dtype = DType::int64;
};

/// The keys or the values of one layer.
struct CachePort {
  ValueId past = kNoValue;
  ValueId present = kNoValue;
  /// [1, heads, 0, features]
  TensorType empty;
};

constexpr std::size_t kPositionAxis = 2;

// GroupQueryAttention's operands.
constexpr std::size_t kPastKey = 3;
constexpr std::size_t kLengths = 5;
constexpr std::size_t kTotalLength = 6;

struct DecoderPorts {
  Input tokens;
  /// A model may lack these.
  Input mask;
  Input positions;
  Input has_cache;
  ValueId logits = kNoValue;
  std::vector<CachePort> caches;

  /// Where the graph shows them.
  std::optional<Int> vocabulary;
  std::optional<Int> most_positions;
};

/// Refuses a model that is no decoder, or has an input that a generator could not fill.
DecoderPorts decoder_ports(const onnx::Network& network);

}  // namespace wgk::generate
