#include "graph/sizes.h"

#include <algorithm>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "core/text.h"
#include "runtime/key.h"

namespace wgk::graph {
namespace {

using Outcome = Sizes::Outcome;

/// Rewrites may rely on ranks and dtypes, and on what the host knows, without saying so.
bool same_kind(const ValueInfo& traced, const TensorType& type, const Array* elements) {
  return traced.type.dtype == type.dtype && traced.type.rank() == type.rank() &&
         (traced.elements != nullptr) == (elements != nullptr);
}

bool equals(const ValueInfo& info, const TensorType& type, const Array* elements) {
  return info.type == type && same_elements(info.elements.get(), elements);
}

/// `check` gives the node's call. The result is empty where the trace cannot take these sizes. Only
/// the model's own nodes throw.
template <class Check>
std::optional<Elements> evaluated(const Trace::Varying& each, const Infos& infos, bool is_step,
                                  Check check) {
  try {
    const Call& call = check();
    if (largest_output(call) > each.most_elements) return std::nullopt;
    return each.on_host ? elements_of(*each.node, call, infos) : Elements();
  } catch (const Error& error) {
    if (is_step) return std::nullopt;
    fail(error.kind(), "{}: {}", each.node->name, error.what());
  }
}

}  // namespace

Sizes::Check Sizes::Groups::check_of(const Assumption& assumption) const {
  Check check{.assumption = &assumption};
  for (const ValueId value : assumption.values) check.classes.push_back(class_of[value]);
  return check;
}

bool Sizes::Groups::passes(const Trace& trace, const Check& check) const {
  return check.assumption->holds(trace, infos, check.classes);
}

bool Sizes::Groups::passes_all(const Trace& trace) const {
  return std::ranges::all_of(checks, [&](const Check& check) { return passes(trace, check); });
}

/// Goes through every node, and groups values by their earlier class and their present info.
class Sizes::Grouper {
 public:
  Grouper(const Trace& trace, const Groups& earlier, std::uint64_t now)
      : trace_(&trace), earlier_(&earlier), now_(now) {
    groups.class_of.assign(trace.infos.size(), kNoValue);
  }

  Outcome run(std::span<const Variable> inputs) {
    for (ValueId value = 0; value < trace_->infos.size(); ++value) {
      if (trace_->constant[value]) join(value, kNoValue, trace_->infos[value]);
    }
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const std::optional<Claim> made =
          claim(trace_->block->body.inputs[i], {inputs[i].type(), inputs[i].elements});
      if (!made) return Outcome::unfit;
      groups.inputs.push_back(*made);
    }
    for (const Trace::Varying& each : trace_->nodes) {
      if (!rule_for(each, false)) return Outcome::unfit;
    }
    groups.node_rules = groups.rules.size();
    group_assumptions();
    if (!groups.passes_all(*trace_)) return Outcome::broken;
    for (const Step& step : trace_->steps) {
      const std::optional<std::size_t> rule = rule_for({&step, false, kMaxElements}, true);
      if (!rule) return Outcome::unfit;
      groups.rule_of.push_back(*rule);
    }
    return Outcome::regrouped;
  }

  Groups groups;

 private:
  [[nodiscard]] Infos infos() const { return Infos(groups.infos, &groups.class_of); }

  /// Classes only ever split, so the values of one also agreed when they were traced.
  void group_assumptions() {
    std::unordered_set<std::string> seen;
    for (const Assumption& assumption : trace_->assumptions) {
      Check check = groups.check_of(assumption);
      std::string key;
      append_key(key, assumption.test, assumption.axis);
      append_list(key, check.classes);
      if (seen.insert(std::move(key)).second) groups.checks.push_back(std::move(check));
    }
  }

  /// Whether the class is new.
  bool join(ValueId value, std::size_t earlier_class, const ValueInfo& info) {
    std::string key;
    append_key(key, earlier_class);
    append_info(key, info.type, info.elements.get());
    const auto [entry, added] = classes_.emplace(std::move(key), groups.infos.size());
    if (added) {
      groups.infos.push_back(info);
      groups.changed_at.push_back(0);
    }
    groups.class_of[value] = entry->second;
    return added;
  }

  std::optional<Claim> claim(ValueId value, const ValueInfo& info) {
    if (!same_kind(trace_->infos[value], info.type, info.elements.get())) return std::nullopt;
    if (groups.class_of[value] != kNoValue) {
      if (infos()[value].type != info.type) return std::nullopt;
      return Claim{value, Claim::Role::obeys};
    }
    const bool first = join(value, earlier_->infos.empty() ? 0 : earlier_->class_of[value], info);
    return Claim{value, first ? Claim::Role::defines : Claim::Role::guesses};
  }

  [[nodiscard]] std::string key_of(const Trace::Varying& each) const {
    const Node& node = *each.node;
    std::string key = signature_of(node);
    append_key(key, each.on_host, each.most_elements);
    for (std::size_t i = 0; i < node.operands.size(); ++i) {
      const ValueId operand = node.operands[i];
      // Layers differ in the elements of their small weights, which only kernels read.
      const bool by_type = operand != kNoValue && trace_->constant[operand] && !each.on_host &&
                           !node.needs_elements(i);
      append_key(key, by_type);
      if (by_type) append_info(key, infos()[operand].type, nullptr);
      if (!by_type) append_key(key, operand == kNoValue ? operand : groups.class_of[operand]);
    }
    for (const ValueId output : node.outputs) append_key(key, groups.class_of[output]);
    return key;
  }

  std::optional<std::size_t> rule_for(const Trace::Varying& each, bool is_step) {
    const Node& node = *each.node;
    const auto [entry, added] = rules_.emplace(key_of(each), groups.rules.size());
    const std::size_t number = entry->second;
    if (!added) {
      for (std::size_t i = 0; i < node.outputs.size(); ++i) {
        groups.class_of[node.outputs[i]] = groups.class_of[groups.rules[number].claims[i].value];
      }
      return number;
    }
    Rule rule{.first = each, .version = now_};
    const auto elements = evaluated(each, infos(), is_step, [&]() -> const Call& {
      return rule.call = call_of(node, infos(), each.on_host);
    });
    if (!elements) return std::nullopt;
    const std::vector<ValueInfo> outputs = outputs_of(rule.call, *elements);
    for (const ValueId operand : reads_of(node)) rule.watched.push_back(groups.class_of[operand]);
    for (std::size_t i = 0; i < node.outputs.size(); ++i) {
      const std::optional<Claim> made = claim(node.outputs[i], outputs[i]);
      if (!made) return std::nullopt;
      rule.claims.push_back(*made);
      rule.watched.push_back(groups.class_of[made->value]);
    }
    groups.rules.push_back(std::move(rule));
    // A step that no rewrite has changed finds its node's rule under this key.
    rules_.emplace(key_of(each), number);
    return number;
  }

  const Trace* trace_;
  const Groups* earlier_;
  std::uint64_t now_;
  std::unordered_map<std::string, std::size_t> classes_;
  std::unordered_map<std::string, std::size_t> rules_;
};

Sizes::Sizes(const Trace& trace) : trace_(&trace) {}

bool Sizes::is_current(std::span<const Variable> inputs) const {
  if (now_ == 0 || settled_at_ != now_) return false;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!equals(infos()[groups_.inputs[i].value], inputs[i].type(), inputs[i].elements.get())) {
      return false;
    }
  }
  return true;
}

Outcome Sizes::update(std::span<const Variable> inputs) {
  ++now_;
  Outcome outcome = settled_at_ == 0 ? Outcome::regrouped : evaluate(inputs);
  if (outcome == Outcome::regrouped) {
    Grouper grouper(*trace_, groups_, now_);
    outcome = grouper.run(inputs);
    if (outcome != Outcome::unfit) groups_ = std::move(grouper.groups);
  }
  if (outcome == Outcome::fits || outcome == Outcome::regrouped) settled_at_ = now_;
  return outcome;
}

std::vector<ValueId> Sizes::broken_subjects() const {
  std::vector<ValueId> subjects;
  for (const Assumption& assumption : trace_->assumptions) {
    if (!groups_.passes(*trace_, groups_.check_of(assumption)))
      subjects.push_back(assumption.values[0]);
  }
  return subjects;
}

Outcome Sizes::evaluate(std::span<const Variable> inputs) {
  Outcome outcome = Outcome::fits;
  for (std::size_t i = 0; outcome == Outcome::fits && i < inputs.size(); ++i) {
    outcome = settle(groups_.inputs[i], inputs[i].type(), inputs[i].elements);
  }
  const auto apply_all = [&](std::span<Rule> rules, bool are_steps) {
    const auto changed = [&](std::size_t each) { return groups_.changed_at[each] > settled_at_; };
    for (Rule& rule : rules) {
      if (outcome != Outcome::fits) return;
      if (std::ranges::any_of(rule.watched, changed)) outcome = apply(rule, are_steps);
    }
  };
  apply_all(std::span(groups_.rules).first(groups_.node_rules), false);
  if (outcome == Outcome::fits && !groups_.passes_all(*trace_)) return Outcome::broken;
  apply_all(std::span(groups_.rules).subspan(groups_.node_rules), true);
  return outcome;
}

Outcome Sizes::apply(Rule& rule, bool is_step) {
  const auto elements = evaluated(rule.first, infos(), is_step, [&]() -> const Call& {
    // A call that is refused may have changed in part.
    const std::uint64_t earlier = std::exchange(rule.version, now_);
    if (!update_call(rule.call, *rule.first.node, infos())) rule.version = earlier;
    return rule.call;
  });
  if (!elements) return Outcome::unfit;
  for (std::size_t i = 0; i < rule.claims.size(); ++i) {
    const Outcome outcome =
        settle(rule.claims[i], rule.call.outputs[i], elements->empty() ? nullptr : (*elements)[i]);
    if (outcome != Outcome::fits) return outcome;
  }
  return Outcome::fits;
}

Outcome Sizes::settle(const Claim& claim, const TensorType& type,
                      const std::shared_ptr<const Array>& elements) {
  const std::size_t number = groups_.class_of[claim.value];
  ValueInfo& info = groups_.infos[number];
  if (equals(info, type, elements.get())) return Outcome::fits;
  if (claim.role == Claim::Role::obeys || !same_kind(info, type, elements.get())) {
    return Outcome::unfit;
  }
  if (claim.role == Claim::Role::guesses) return Outcome::regrouped;
  info.type = type;
  info.elements = elements;
  groups_.changed_at[number] = now_;
  return Outcome::fits;
}

}  // namespace wgk::graph
