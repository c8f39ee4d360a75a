#include "graph/rewrite/editor.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "core/dtype.h"
#include "wgk/error.h"

namespace wgk::graph {
namespace {

bool is_refusal(const Error& error) {
  return error.kind() == ErrorKind::invalid_argument || error.kind() == ErrorKind::unsupported;
}

}  // namespace

Editor::Editor(Trace& trace, Engine& engine, const Unstable& unstable)
    : trace_(&trace),
      engine_(&engine),
      unstable_(&unstable),
      makers_(trace.infos.size()),
      uses_(trace.infos.size()) {
  for (Step& traced : std::exchange(trace.steps, {})) {
    const auto step = steps_.insert(steps_.end(), std::move(traced));
    places_.emplace(&*step, step);
    for (const ValueId output : step->outputs) makers_[output] = &*step;
  }
  count_uses(trace.outputs, 1);
}

void Editor::apply(const std::function<void(Editor&, Step&)>& rule, bool from_the_end) {
  const auto visit = [&](Step& step) {
    pending_.clear();
    if (is_live(step)) rule(*this, step);
  };
  if (from_the_end) {
    for (auto step = steps_.end(); step != steps_.begin();) visit(*--step);
  } else {
    for (Step& step : steps_) visit(step);
  }
}

void Editor::finish() && {
  for (Step& step : steps_) {
    if (is_live(step)) trace_->steps.push_back(std::move(step));
  }
}

const Capabilities* Editor::device() const { return engine_->gpu(); }

bool Editor::is_live(const Step& step) const {
  return std::ranges::any_of(step.outputs, [&](ValueId output) { return uses_[output] > 0; });
}

void Editor::count_uses(std::vector<ValueId> values, Int change) {
  while (!values.empty()) {
    const ValueId value = values.back();
    values.pop_back();
    const Step* step = makers_[value];
    const bool was_live = step != nullptr && is_live(*step);
    uses_[value] += change;
    if (step == nullptr || is_live(*step) == was_live) continue;
    values.insert(values.end(), step->inputs.begin(), step->inputs.end());
  }
}

Step* Editor::maker(ValueId value) const {
  Step* step = makers_[value];
  return step != nullptr && step->outputs[0] == value ? step : nullptr;
}

Step* Editor::maker(ValueId value, std::string_view op) {
  Step* step = maker(value);
  if (step == nullptr || !step->is(op)) return nullptr;
  for (std::size_t i = 0; i < step->operands.size() && !step->is_view(); ++i) {
    if (step->needs_elements(i) && elements(step->operands[i]) == nullptr) return nullptr;
  }
  return step;
}

Step* Editor::sole_maker(ValueId value, std::string_view op) {
  return uses_[value] == 1 ? maker(value, op) : nullptr;
}

bool Editor::assume(Assumption assumption) {
  const std::vector<ValueId>& values = assumption.values;
  const bool inserted = std::ranges::max(values) >= trace_->block->constants.size();
  if (inserted || unstable_->contains(values[0])) return false;
  if (!assumption.holds(*trace_, trace_->infos, values)) return false;
  pending_.push_back(std::move(assumption));
  return true;
}

bool Editor::keeps_type(ValueId value) {
  return is_constant(value) ||
         assume({{value}, [](const auto& it) { return it.now[0].type == it.traced[0].type; }});
}

const Array* Editor::elements(ValueId value) {
  const ValueInfo& now = trace_->infos[value];
  if (!now.elements || is_constant(value)) return now.elements.get();
  const auto stays = [](const Assumption::Facts& it) {
    return it.now[0].type == it.traced[0].type &&
           same_elements(it.now[0].elements.get(), it.traced[0].elements.get());
  };
  return assume({{value}, stays}) ? now.elements.get() : nullptr;
}

std::optional<double> Editor::number(ValueId value) {
  if (type(value).size() != 1 || !is_float(type(value).dtype)) return std::nullopt;
  const Array* known = elements(value);
  return known != nullptr ? std::optional(known->real(0)) : std::nullopt;
}

std::optional<Editor::Scaled> Editor::scaling(const Step* step) {
  if (step == nullptr || !(step->is("Mul") || step->is("Div"))) return std::nullopt;
  for (const auto& [value, by] : either_way(step)) {
    const double factor = number(by).value_or(0);
    if (std::fabs(factor) > 0x1p-16 && std::fabs(factor) < 0x1p16 &&
        type(value) == step->call.outputs[0]) {
      if (step->is("Mul")) return Scaled{.value = value, .factor = factor};
      return Scaled{.value = value, .factor = 1 / factor, .exact = is_power_of_two(factor)};
    }
    if (step->is("Div")) break;
  }
  return std::nullopt;
}

std::optional<Step> Editor::checked(Node node) {
  try {
    Step step = trace_->step_for(std::move(node));
    const auto type_of = [&](ValueId output) { return type(output); };
    if (!std::ranges::equal(step.call.outputs, step.outputs, {}, {}, type_of)) return std::nullopt;
    engine_->plan(step.call, {});
    return step;
  } catch (const Error& error) {
    if (!is_refusal(error)) throw;
    return std::nullopt;
  }
}

bool Editor::split(Step& step, std::vector<Node> parts) {
  std::list<Step> added;
  std::vector<ValueId> left = step.outputs;
  for (Node& part : parts) {
    for (const ValueId output : part.outputs) std::erase(left, output);
    std::optional<Step> made = checked(std::move(part));
    if (!made) return false;
    added.push_back(std::move(*made));
  }
  if (std::ranges::any_of(left, [&](ValueId output) { return uses_[output] > 0; })) return false;
  for (const ValueId output : std::exchange(step.outputs, {})) makers_[output] = nullptr;
  for (auto part = added.begin(); part != added.end(); ++part) {
    places_.emplace(&*part, part);
    for (const ValueId output : part->outputs) makers_[output] = &*part;
    if (is_live(*part)) count_uses(part->inputs, 1);
  }
  count_uses(step.inputs, -1);
  steps_.splice(places_.at(&step), added);
  keep_assumptions();
  return true;
}

bool Editor::replace(Step& step, const Op& op, Attributes attributes,
                     std::vector<ValueId> operands) {
  std::optional<Step> with =
      checked({step.name, &op, std::move(attributes), std::move(operands), step.outputs});
  if (!with) return false;
  count_uses(with->inputs, 1);
  count_uses(std::exchange(step, std::move(*with)).inputs, -1);
  keep_assumptions();
  return true;
}

void Editor::keep_assumptions() {
  for (Assumption& assumption : std::exchange(pending_, {})) {
    trace_->assumptions.push_back(std::move(assumption));
  }
}

ValueId Editor::add_value(ValueInfo info, bool is_constant) {
  makers_.push_back(nullptr);
  uses_.push_back(0);
  return trace_->add_value(std::move(info), is_constant);
}

ValueId Editor::insert(const Step& next, const Op& op, Attributes attributes,
                       std::vector<ValueId> operands) {
  const ValueId output = makers_.size();
  Step added =
      trace_->step_for({next.name, &op, std::move(attributes), std::move(operands), {output}});
  add_value({.type = added.call.outputs[0]}, false);
  const auto step = steps_.insert(places_.at(&next), std::move(added));
  places_.emplace(&*step, step);
  makers_[output] = &*step;
  return output;
}

std::optional<ValueId> Editor::try_insert(const Step& next, const Op& op, Attributes attributes,
                                          std::vector<ValueId> operands) {
  try {
    const ValueId output = insert(next, op, std::move(attributes), std::move(operands));
    engine_->plan(makers_[output]->call, {});
    return output;
  } catch (const Error& error) {
    if (!is_refusal(error)) throw;
    return std::nullopt;
  }
}

ValueId Editor::add_constant(Array elements) {
  const Variable constant = on_host(std::move(elements));
  return add_value({constant.type(), constant.elements}, true);
}

std::vector<std::array<ValueId, 2>> either_way(const Step* step) {
  if (step == nullptr) return {};
  return {{step->inputs[0], step->inputs[1]}, {step->inputs[1], step->inputs[0]}};
}

ValueId operand_or_none(const Step& step, std::size_t index) {
  return index < step.operands.size() ? step.operands[index] : kNoValue;
}

bool is_power_of_two(double number) {
  int exponent = 0;
  return std::fabs(std::frexp(number, &exponent)) == 0.5;
}

}  // namespace wgk::graph
