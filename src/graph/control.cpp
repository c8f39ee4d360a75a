#include "graph/control.h"

#include <utility>

#include "core/dtype.h"
#include "core/text.h"
#include "graph/sequence.h"
#include "ops/random/streams.h"

namespace wgk::graph {
namespace {

bool is_true(const std::string& name, const Variable& condition) {
  const TensorType& type = condition.type();
  if (type.dtype != DType::boolean || type.size() != 1) {
    refuse("{}: the condition is {} {}; expected one bool", name, type.dtype, type.shape);
  }
  return condition.elements->integer(0) != 0;
}

Int trip_count(const std::string& name, const Array& counts) {
  if (!is_signed_integer(counts.dtype()) || counts.size() == 0) {
    refuse("{}: the trip count is {} {}; expected one int64", name, counts.dtype(), counts.shape());
  }
  for (Int i = 1; i < counts.size(); ++i) {
    if (counts.integer(i) == counts.integer(0)) continue;
    refuse("{}: it scans {} steps of one input and {} of another; expected the same number", name,
           counts.integer(0), counts.integer(i));
  }
  return counts.integer(0);
}

}  // namespace

Instruction await_elements(std::vector<Register> places) {
  return [places = std::move(places)](Frame& frame) {
    for (const Register place : places) {
      if (!frame.registers[place].elements) frame.awaited.push_back(place);
    }
  };
}

Instruction copy(std::vector<Register> from, std::vector<Register> to) {
  return [from = std::move(from), to = std::move(to)](Frame& frame) {
    std::vector<Variable> values;
    values.reserve(from.size());
    for (const Register place : from) values.push_back(frame.registers[place]);
    for (std::size_t i = 0; i < to.size(); ++i) frame.registers[to[i]] = std::move(values[i]);
  };
}

Instruction release(std::vector<Register> places) {
  return [places = std::move(places)](Frame& frame) {
    for (const Register place : places) frame.registers[place] = {};
  };
}

Instruction draw_stream(Engine& engine, bool seeded, Register place) {
  return [&engine, seeded, place](Frame& frame) {
    std::uint64_t number = seeded ? 0 : random::fresh_number();
    for (const Frame::Loop& loop : frame.loops) {
      number = random_bits(number, static_cast<std::uint64_t>(loop.count));
    }
    // The host keeps no copy, so a new number plans nothing again.
    frame.registers[place] = {.tensor = engine.upload(random::stream_input(number))};
  };
}

Instruction run_on_sequences(Engine& engine, const Node& node, std::vector<Register> operands,
                             Register result) {
  return [&engine, name = text("{} ({})", node.name, node.sequence_op->name),
          run = node.sequence_op->run, settings = Call{.attributes = node.attributes},
          operands = std::move(operands), result](Frame& frame) {
    std::vector<Variable> values;
    values.reserve(operands.size());
    for (const Register place : operands) {
      values.push_back(place == kNoValue ? Variable{} : frame.registers[place]);
    }
    frame.registers[result] = within(name, [&] { return run(engine, settings, values); });
  };
}

Instruction jump(std::size_t to) {
  return [to](Frame& frame) { frame.next = to; };
}

Instruction jump_unless(const std::string& name, Register condition, std::size_t to) {
  return [=](Frame& frame) {
    if (!is_true(name, frame.registers[condition])) frame.next = to;
  };
}

Instruction begin_loop(const Node& loop, Register trips) {
  return [name = loop.name, stacks = loop.stacks, trips](Frame& frame) {
    frame.loops.push_back({.limit = trips == kNoValue
                                        ? std::numeric_limits<Int>::max()
                                        : trip_count(name, *frame.registers[trips].elements),
                           .stacks = std::vector<Stack>(stacks.begin(), stacks.end())});
  };
}

Instruction test_loop(const std::string& name, Register counter, Register condition,
                      std::size_t exit) {
  return [=](Frame& frame) {
    const Frame::Loop& loop = frame.loops.back();
    if (loop.count >= loop.limit || !is_true(name, frame.registers[condition])) frame.next = exit;
    frame.registers[counter] = integer_on_host(loop.count);
  };
}

Instruction collect(Engine& engine, const std::string& name, std::vector<Register> values) {
  return [&engine, name, values = std::move(values)](Frame& frame) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      within(name, [&] { frame.loops.back().stacks[i].push(engine, frame.registers[values[i]]); });
    }
  };
}

Instruction iterate(std::size_t top) {
  return [top](Frame& frame) {
    ++frame.loops.back().count;
    frame.next = top;
    frame.iterated = true;
  };
}

Instruction end_loop(Engine& engine, const std::string& name, std::vector<Register> stacked) {
  return [&engine, name, stacked = std::move(stacked)](Frame& frame) {
    for (std::size_t i = 0; i < stacked.size(); ++i) {
      frame.registers[stacked[i]] = {
          .tensor = within(name, [&] { return frame.loops.back().stacks[i].finish(engine); }),
          .fresh = true};
    }
    frame.loops.pop_back();
  };
}

}  // namespace wgk::graph
