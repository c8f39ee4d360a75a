#pragma once

#include <array>
#include <list>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "graph/trace.h"

namespace wgk::graph {

/// What rewrite rules look at a trace with, and change it with. Steps keep their addresses.
///
/// The result serves other sizes too. Dtypes and ranks stay as they are, and each new step is held
/// to its contract and to the types of the outputs that it replaces. A rule whose correctness
/// rests on any other size must `assume` it.
class Editor {
 public:
  Editor(Trace& trace, Engine& engine, const Unstable& unstable);

  /// Calls `rule` for each live step.
  void apply(const std::function<void(Editor&, Step&)>& rule, bool from_the_end = false);
  /// Hands the live steps back to the trace.
  void finish() &&;

  /// In the traced run.
  [[nodiscard]] const TensorType& type(ValueId value) const { return trace_->infos[value].type; }
  [[nodiscard]] bool is_constant(ValueId value) const { return trace_->constant[value]; }
  /// Null on the CPU.
  [[nodiscard]] const Capabilities* device() const;
  /// By live steps, and as an output of the trace.
  [[nodiscard]] Int uses(ValueId value) const { return uses_[value]; }

  /// The step whose first output this is, or null. Attributes that it takes from its operands, such
  /// as Slice's, may differ in another run.
  [[nodiscard]] Step* maker(ValueId value) const;
  /// Likewise, if it calls `op`. Unless it is a view, its attributes are assumed to stay.
  [[nodiscard]] Step* maker(ValueId value, std::string_view op);
  /// Likewise, if also the value has only one use: for a step too costly to do twice.
  [[nodiscard]] Step* sole_maker(ValueId value, std::string_view op);

  /// Whether it is true now and may be relied on. If the rule then replaces a step, every run
  /// with new sizes checks it. No value that a rule has inserted can be relied on.
  bool assume(Assumption assumption);
  /// Whether the value's type is a constant's, or may be assumed to stay.
  bool keeps_type(ValueId value);
  /// The elements that the host has, assumed to stay. Null where it has none.
  const Array* elements(ValueId value);
  /// Likewise, for a float with one element.
  std::optional<double> number(ValueId value);

  /// A value times a factor that is neither 0 nor extreme.
  struct Scaled {
    ValueId value = 0;
    double factor = 1;
    /// False for a division that this multiplication would round otherwise.
    bool exact = true;
  };
  /// Where `step` multiplies or divides by such a number, and keeps the shape.
  std::optional<Scaled> scaling(const Step* step);

  /// Puts this call in the place of `step`, and gives true, unless its contract refuses it, its
  /// outputs have other types, or the device cannot run it. Its operands must be made earlier.
  bool replace(Step& step, const Op& op, Attributes attributes, std::vector<ValueId> operands);

  /// Likewise, with several calls. Between them they give every output of `step` that is used.
  bool split(Step& step, std::vector<Node> parts);

  /// Adds a call with one output, just before `next`, whose name it takes. It is dropped unless a
  /// replaced step comes to use it. Throws where its contract refuses it.
  ValueId insert(const Step& next, const Op& op, Attributes attributes,
                 std::vector<ValueId> operands);
  /// Likewise, but empty where its contract refuses it or the device cannot run it.
  std::optional<ValueId> try_insert(const Step& next, const Op& op, Attributes attributes,
                                    std::vector<ValueId> operands);
  ValueId add_constant(Array elements);
  /// For an output of one of `split`'s parts.
  ValueId add_output(TensorType type) { return add_value({.type = std::move(type)}, false); }

 private:
  [[nodiscard]] bool is_live(const Step& step) const;
  /// Empty unless the call passes its contract, gives its outputs their types, and has a plan.
  std::optional<Step> checked(Node node);
  void keep_assumptions();
  ValueId add_value(ValueInfo info, bool is_constant);
  /// Changes each one's uses, and those of the inputs of every step that this wakes or idles.
  void count_uses(std::vector<ValueId> values, Int change);

  Trace* trace_;
  Engine* engine_;
  const Unstable* unstable_;
  std::list<Step> steps_;
  std::unordered_map<const Step*, std::list<Step>::iterator> places_;
  std::vector<Step*> makers_;
  std::vector<Int> uses_;
  /// What the rule at work has assumed so far.
  std::vector<Assumption> pending_;
};

/// The two inputs of a commutative step, both ways round. None for a null step.
std::vector<std::array<ValueId, 2>> either_way(const Step* step);

/// kNoValue where it is left out.
ValueId operand_or_none(const Step& step, std::size_t index);

/// Or its negative. Scaling by one rounds nothing.
bool is_power_of_two(double number);

}  // namespace wgk::graph
