#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "graph/trace.h"

namespace wgk::graph {

/// What fusion rules look at a trace with, and change it with. Steps keep their addresses.
class Editor {
 public:
  Editor(Trace& trace, Engine& engine);

  [[nodiscard]] const TensorType& type(Wire wire) const { return trace_->wires[wire].type; }
  /// By live steps, and as an output of the trace.
  [[nodiscard]] Int uses(Wire wire) const { return uses_[wire]; }
  [[nodiscard]] bool is_live(const Step& step) const;

  /// The step whose first output this is, or null.
  [[nodiscard]] Step* maker(Wire wire) const { return makers_[wire]; }
  /// Likewise, if it calls `op`.
  [[nodiscard]] Step* maker(Wire wire, std::string_view op) const;
  /// Likewise, if also the wire has only one use: for a step too costly to do twice.
  [[nodiscard]] Step* sole_maker(Wire wire, std::string_view op) const;

  /// The value of a float constant with one element.
  [[nodiscard]] std::optional<double> number(Wire wire) const;

  /// A wire times a factor that is neither 0 nor extreme.
  struct Scaled {
    Wire wire = 0;
    double factor = 1;
  };
  /// Where `step` multiplies or divides by such a number, and keeps the shape.
  [[nodiscard]] std::optional<Scaled> scaling(const Step* step) const;

  /// Puts this call in the place of `step`, and gives true, unless its contract refuses it, its
  /// outputs have other types, or the device cannot run it. Its inputs must be made earlier.
  bool replace(Step& step, const Op& op, const Attributes& attributes, const Operands& operands);
  bool replace(Step& step, Step with);

 private:
  /// Takes one use from each, and from the inputs of every step that this leaves unused.
  void release(std::vector<Wire> wires);

  Trace* trace_;
  Engine* engine_;
  std::vector<Step*> makers_;
  std::vector<Int> uses_;
};

/// The two inputs of a commutative step, both ways round. None for a null step.
std::vector<std::array<Wire, 2>> either_way(const Step* step);

}  // namespace wgk::graph
