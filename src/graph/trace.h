#pragma once

// A Trace is a list of checked calls, with every shape known. Graphs and models both become one.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/op.h"
#include "runtime/engine.h"

namespace wgk::graph {

/// A tensor's number in its trace.
using Wire = std::size_t;
/// Empty for an optional input that is left out.
using Operands = std::vector<std::optional<Wire>>;

/// What is settled about a tensor before any run.
struct Facts {
  TensorType type;
  /// The elements of a small constant.
  std::optional<Array> known;
  /// A constant that is on the device.
  Value tensor;
};

struct Step {
  std::string name;
  Call call;
  /// These match the call's.
  std::vector<Wire> inputs;
  std::vector<Wire> outputs;

  [[nodiscard]] bool is(std::string_view op) const { return call.op->name == op; }
  [[nodiscard]] bool is_view() const { return call.op->origin == Origin::view; }
};

struct Trace {
  std::vector<Facts> wires;
  /// Each after those that make its inputs.
  std::vector<Step> steps;
  std::vector<Wire> inputs;
  std::vector<Wire> outputs;

  Wire add_wire(Facts facts);
  Wire add_constant(const Value& tensor);

  /// Checks a call on these wires against its contract. The step has no outputs yet.
  [[nodiscard]] Step step_for(const Op& op, const Attributes& attributes,
                              const Operands& operands) const;

  /// Gives the step's outputs. One with small results that depend only on shapes and small
  /// constants is computed here and now, and one that changes nothing is dropped.
  std::vector<Wire> add_step(Step step);
};

}  // namespace wgk::graph
