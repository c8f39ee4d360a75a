#include "graph/fusion/editor.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "core/dtype.h"
#include "wgk/error.h"

namespace wgk::graph {

Editor::Editor(Trace& trace, Engine& engine)
    : trace_(&trace), engine_(&engine), makers_(trace.wires.size()), uses_(trace.wires.size()) {
  for (const Wire output : trace.outputs) ++uses_[output];
  for (Step& step : trace.steps | std::views::reverse) {
    if (!is_live(step)) continue;
    makers_[step.outputs[0]] = &step;
    for (const Wire input : step.inputs) ++uses_[input];
  }
}

bool Editor::is_live(const Step& step) const {
  return std::ranges::any_of(step.outputs, [&](Wire output) { return uses_[output] > 0; });
}

Step* Editor::maker(Wire wire, std::string_view op) const {
  return makers_[wire] != nullptr && makers_[wire]->is(op) ? makers_[wire] : nullptr;
}

Step* Editor::sole_maker(Wire wire, std::string_view op) const {
  return uses_[wire] == 1 ? maker(wire, op) : nullptr;
}

std::optional<double> Editor::number(Wire wire) const {
  const std::optional<Array>& known = trace_->wires[wire].known;
  if (!known || known->size() != 1 || !is_float(known->dtype())) return std::nullopt;
  return known->real(0);
}

std::optional<Editor::Scaled> Editor::scaling(const Step* step) const {
  if (step == nullptr || !(step->is("Mul") || step->is("Div"))) return std::nullopt;
  for (const auto& [wire, by] : either_way(step)) {
    const double value = number(by).value_or(0);
    if (std::fabs(value) > 0x1p-16 && std::fabs(value) < 0x1p16 &&
        type(wire) == step->call.outputs[0]) {
      return Scaled{.wire = wire, .factor = step->is("Div") ? 1 / value : value};
    }
    if (step->is("Div")) break;
  }
  return std::nullopt;
}

bool Editor::replace(Step& step, const Op& op, const Attributes& attributes,
                     const Operands& operands) {
  try {
    return replace(step, trace_->step_for(op, attributes, operands));
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::invalid_argument) throw;
    return false;
  }
}

bool Editor::replace(Step& step, Step with) {
  if (with.call.outputs != step.call.outputs) return false;
  try {
    engine_->plan(with.call, {});
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::unsupported) throw;
    return false;
  }
  for (const Wire input : with.inputs) ++uses_[input];
  step.call = std::move(with.call);
  release(std::exchange(step.inputs, std::move(with.inputs)));
  return true;
}

void Editor::release(std::vector<Wire> wires) {
  while (!wires.empty()) {
    const Wire wire = wires.back();
    wires.pop_back();
    const Step* step = makers_[wire];
    if (--uses_[wire] > 0 || step == nullptr || is_live(*step)) continue;
    wires.insert(wires.end(), step->inputs.begin(), step->inputs.end());
  }
}

std::vector<std::array<Wire, 2>> either_way(const Step* step) {
  if (step == nullptr) return {};
  return {{step->inputs[0], step->inputs[1]}, {step->inputs[1], step->inputs[0]}};
}

}  // namespace wgk::graph
