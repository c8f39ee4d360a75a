#pragma once

// The instructions between blocks. `name` is the node's, for errors.

#include "graph/routine.h"

namespace wgk::graph {

/// Pauses the run, unless the host has their elements.
Instruction await_elements(std::vector<Register> places);
/// All at once, so that a loop may swap its values.
Instruction copy(std::vector<Register> from, std::vector<Register> to);
Instruction release(std::vector<Register> places);
/// A random node's stream: a fresh one, or with a seed, one that tells iterations of loops apart.
Instruction draw_stream(Engine& engine, bool seeded, Register place);

/// An operand may be kNoValue.
Instruction run_on_sequences(Engine& engine, const Node& node, std::vector<Register> operands,
                             Register result);

Instruction jump(std::size_t to);
Instruction jump_unless(const std::string& name, Register condition, std::size_t to);

/// `trips` may be kNoValue.
Instruction begin_loop(const Node& loop, Register trips);
/// Sets the counter, or leaves for `exit`.
Instruction test_loop(const std::string& name, Register counter, Register condition,
                      std::size_t exit);
/// Adds an iteration's values to the loop's stacks.
Instruction collect(Engine& engine, const std::string& name, std::vector<Register> values);
Instruction iterate(std::size_t top);
Instruction end_loop(Engine& engine, const std::string& name, std::vector<Register> stacked);

}  // namespace wgk::graph
