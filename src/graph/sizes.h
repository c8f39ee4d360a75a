#pragma once

// The sizes of a trace's values for other inputs, without asking every node.
//
// Values that have had the same type and host elements in every run so far form a class. Nodes
// with the same operator, attributes and classes of operands must give the same results, so they
// share a rule, and thirty layers cost as much as one. So do assumptions. A run with new sizes
// evaluates only the rules whose operands changed. The first rule to give a class defines it, and
// each later one is checked against it. Where that check fails, the classes are split and never
// merged again.

#include <cstdint>
#include <span>
#include <vector>

#include "graph/trace.h"

namespace wgk::graph {

class Sizes {
 public:
  enum class Outcome : std::uint8_t {
    fits,
    /// It fits, and classes and rules have new numbers.
    regrouped,
    /// The trace is not for such inputs: a rank differs, or a fused call refuses them.
    unfit,
    /// An assumption has failed. See broken_subjects.
    broken,
  };

  /// The trace must outlive this.
  explicit Sizes(const Trace& trace);

  /// Throws where a node's contract refuses the sizes.
  Outcome update(std::span<const Variable> inputs);
  /// Whether the last update fitted, and had these inputs' types and elements.
  [[nodiscard]] bool is_current(std::span<const Variable> inputs) const;

  [[nodiscard]] Infos infos() const { return Infos(groups_.infos, &groups_.class_of); }
  [[nodiscard]] std::size_t class_of(ValueId value) const { return groups_.class_of[value]; }
  [[nodiscard]] std::size_t rule_of(std::size_t step) const { return groups_.rule_of[step]; }
  [[nodiscard]] const Call& call(std::size_t rule) const { return groups_.rules[rule].call; }
  /// It changes when the rule's call does, and is never 0.
  [[nodiscard]] std::uint64_t version(std::size_t rule) const {
    return groups_.rules[rule].version;
  }
  [[nodiscard]] std::vector<ValueId> broken_subjects() const;

 private:
  /// What a rule or an input says of a class.
  struct Claim {
    enum class Role : std::uint8_t {
      defines,
      /// It has agreed with the class so far.
      guesses,
      /// A step must give what the node that it stands for gives.
      obeys,
    };
    ValueId value = 0;
    Role role = Role::defines;
  };

  struct Rule {
    /// The first node that has it.
    Trace::Varying first;
    std::vector<Claim> claims;
    /// The classes of its operands and claims.
    std::vector<std::size_t> watched;
    Call call;
    std::uint64_t version = 0;
  };

  /// An assumption with the classes of its values. It stands for all that have the same.
  struct Check {
    const Assumption* assumption = nullptr;
    std::vector<std::size_t> classes;
  };

  struct Groups {
    [[nodiscard]] Check check_of(const Assumption& assumption) const;
    [[nodiscard]] bool passes(const Trace& trace, const Check& check) const;
    [[nodiscard]] bool passes_all(const Trace& trace) const;

    std::vector<std::size_t> class_of;
    /// For each class.
    std::vector<ValueInfo> infos;
    std::vector<std::uint64_t> changed_at;
    std::vector<Claim> inputs;
    /// The nodes' rules come first, and then those that only steps have.
    std::vector<Rule> rules;
    std::size_t node_rules = 0;
    std::vector<std::size_t> rule_of;
    std::vector<Check> checks;
  };

  class Grouper;

  /// These give `regrouped` where a guess has failed.
  Outcome evaluate(std::span<const Variable> inputs);
  Outcome apply(Rule& rule, bool is_step);
  Outcome settle(const Claim& claim, const TensorType& type,
                 const std::shared_ptr<const Array>& elements);

  const Trace* trace_;
  Groups groups_;
  /// Counts the updates.
  std::uint64_t now_ = 0;
  /// The last update that went through all the rules.
  std::uint64_t settled_at_ = 0;
};

}  // namespace wgk::graph
