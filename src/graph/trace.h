#pragma once

// A block's nodes as they turn out for one set of inputs, and the steps that compute them.
// Rewrites change the steps, and note what they took for granted.

#include <span>
#include <unordered_set>
#include <vector>

#include "graph/placement.h"

namespace wgk::graph {

/// Nodes with no control flow and no wait between them. Its values are numbered from 0.
struct Block {
  Body body;
  /// One for each value.
  std::vector<Variable> constants;
  std::vector<Need> needs;
};

/// A call on the device, with the sizes of the traced run.
struct Step : Node {
  Call call;
  /// The operands that are tensors to the call.
  std::vector<ValueId> inputs;
};

struct Trace;

/// Something about sizes or host values that the steps rely on. Each run with new sizes checks it.
struct Assumption {
  /// All that a test may look at. Values count by their places in `values`.
  struct Facts {
    Infos now;
    Infos traced;
    std::size_t axis = 0;
  };

  /// The first is its subject: once it has failed, nothing is assumed of that value again.
  std::vector<ValueId> values;
  /// It captures nothing, so that layers whose values agree can share one check.
  bool (*test)(const Facts&) = nullptr;
  std::size_t axis = 0;

  /// `places` says where in `infos` each of its values is.
  [[nodiscard]] bool holds(const Trace& trace, const std::vector<ValueInfo>& infos,
                           const std::vector<std::size_t>& places) const;
};

/// The subjects of assumptions that have failed.
using Unstable = std::unordered_set<ValueId>;

struct Trace {
  /// A node of the block whose outputs may differ between runs.
  struct Varying {
    const Node* node = nullptr;
    bool on_host = false;
    Int most_elements = 0;
  };

  const Block* block = nullptr;
  /// For each value: the block's, and then those that rewrites added.
  std::vector<ValueInfo> infos;
  std::vector<bool> constant;
  std::vector<Varying> nodes;

  std::vector<Step> steps;
  /// The values that the steps give for the block's outputs.
  std::vector<ValueId> outputs;
  std::vector<Assumption> assumptions;

  ValueId add_value(ValueInfo info, bool is_constant = false);
  /// Checks the node against its contract.
  [[nodiscard]] Step step_for(Node node) const;
};

/// Makes a step of each node that the host does not compute, but for those that change nothing
/// or repeat another.
Trace trace(const Block& block, std::span<const Variable> inputs, const Unstable& unstable);

}  // namespace wgk::graph
