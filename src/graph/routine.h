#pragma once

// A graph as a flat list of instructions, so that a run can stop for a read and go on later.

#include <deque>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "graph/compiled_block.h"
#include "graph/stack.h"

namespace wgk::graph {

/// A value that passes between blocks has one, by this number.
using Register = std::size_t;

/// The state of one run.
struct Frame {
  struct Loop {
    Int count = 0;
    Int limit = 0;
    std::vector<Stack> stacks;
  };

  std::vector<Variable> registers;
  /// The loops under way, the innermost last.
  std::vector<Loop> loops;
  /// The instruction to run next.
  std::size_t next = 0;
  /// Before it, the host needs these registers' elements.
  std::vector<Register> awaited;
  /// An iteration has just ended.
  bool iterated = false;

  /// Gives the caller's tensor for a register, or null.
  std::function<Value(Register, const TensorType&)> target;
  Observer observe;
};

using Instruction = std::function<void(Frame&)>;

struct Routine {
  /// `input_values` count as inputs even if they are constants of the graph.
  Routine(std::shared_ptr<Context> shared, const Graph& graph,
          std::span<const ValueId> input_values, std::span<const ValueId> output_values);

  struct Input {
    /// kNoValue where no output depends on it.
    Register place = kNoValue;
    /// Whether sizes or conditions may depend on its elements.
    bool wanted = false;
  };

  std::shared_ptr<Context> context;
  std::vector<Input> inputs;
  std::vector<Register> outputs;
  /// As each run starts with them: empty, but for constants.
  std::vector<Variable> registers;
  std::deque<CompiledBlock> blocks;
  std::vector<Instruction> code;
};

}  // namespace wgk::graph
