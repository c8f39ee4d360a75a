#pragma once

// ONNX's sequences: lists of tensors that the host keeps between blocks.

#include <span>
#include <string_view>
#include <vector>

#include "graph/graph.h"

namespace wgk::graph {

constexpr Int kMaxSequenceLength = 100'000;

/// The first `length` of a list that sequences share, so that appending in a loop copies nothing.
struct Sequence {
  std::shared_ptr<std::vector<Variable>> shared;
  Int length = 0;
};

struct SequenceOp {
  enum class Takes : std::uint8_t {
    sequence,
    tensor,
    /// A tensor whose elements the host needs.
    integers,
  };

  std::string_view name;
  /// The last of a variadic operator repeats.
  std::vector<Takes> inputs;
  std::size_t required_inputs = 1;
  bool variadic = false;
  std::vector<AttributeSpec> attributes;
  bool gives_sequence = true;
  /// `settings` has all the attributes. An operand that is left out is empty.
  Variable (*run)(Engine& engine, const Call& settings,
                  std::span<const Variable> operands) = nullptr;

  [[nodiscard]] Takes takes(std::size_t operand) const {
    return inputs[std::min(operand, inputs.size() - 1)];
  }
};

/// By ONNX's name, or null. Identity is among them.
const SequenceOp* find_sequence_op(std::string_view name);

}  // namespace wgk::graph
