#include "selection.h"

#include <algorithm>
#include <regex>
#include <set>

#include "api/open.h"
#include "cases/calls.h"
#include "cases/flat_forms.h"
#include "model_inputs.h"
#include "output.h"

namespace wgk::cli {
namespace {

std::regex filter_of(const Arguments& arguments) {
  try {
    return std::regex(arguments.filter);
  } catch (const std::regex_error& error) {
    refuse("--filter \"{}\" is not a regular expression: {}", arguments.filter, error.what());
  }
}

void check_choice(const Choice& choice, std::span<const Op* const> ops) {
  std::set<std::string_view> variants;
  std::map<std::string_view, std::set<Int>> tunables;
  for (const Op* op : ops) {
    for (const Variant& variant : op->variants) {
      variants.insert(variant.name);
      if (!choice.variant.empty() && variant.name != choice.variant) continue;
      for (const auto& [name, values] : variant.tunables)
        tunables[name].insert(values.begin(), values.end());
    }
  }
  if (!choice.variant.empty() && !variants.contains(choice.variant)) {
    refuse("variant \"{}\" is unknown; expected one of {}", choice.variant, join(variants));
  }
  for (const auto& [name, value] : choice.tunables) {
    const auto known = tunables.find(name);
    if (known == tunables.end()) {
      refuse("tunable \"{}\" is unknown; expected one of {}", name,
             join(tunables, [](const auto& tunable) { return tunable.first; }));
    }
    // The rules may pick a value between the listed ones, and a repeated run names it.
    if (value < *known->second.begin() || value > *known->second.rbegin()) {
      refuse("{} is {}; expected one of {}", name, value, join(known->second));
    }
  }
}

bool is_model(const Path& file) { return equal_ignoring_case(file.extension().string(), ".onnx"); }

/// The calls that the model makes on the chosen device, after fusion; those of `op`, if not null.
std::vector<Case> model_cases(const Arguments& arguments, const Path& file, const Op* op) {
  const std::shared_ptr<Engine> engine = open_engine(arguments.device, restrictions_of(arguments));
  const std::shared_ptr<onnx::Session> model = onnx::open_model(engine, file);
  std::vector<NamedCall> calls = within(file.string(), [&] {
    return model->calls(uploaded(*engine, arrays_or_zeros(arguments, model->inputs())));
  });
  std::erase_if(calls,
                [&](const NamedCall& each) { return op != nullptr && each.second.op != op; });
  return cases_for(calls, file.string());
}

}  // namespace

Restrictions restrictions_of(const Arguments& arguments) {
  Restrictions restrictions{.without = arguments.without};
  if (!arguments.limits.empty()) restrictions.limits = parse_limits(arguments.limits);
  // Refuses an unknown feature even where no adapter will be opened.
  restricted({}, restrictions);
  return restrictions;
}

std::shared_ptr<Engine> open_device(const Arguments& arguments) {
  std::shared_ptr<Engine> engine = open_engine(arguments.device, restrictions_of(arguments));
  const Capabilities* gpu = engine->gpu();
  say("device: {}{}", engine->name(),
      gpu != nullptr ? text(" ({}, {})", name_of(gpu->kind), gpu->implementation) : "");
  return engine;
}

std::vector<const Op*> Selection::ops() const {
  std::set<const Op*> distinct;
  for (const Case& each : cases) distinct.insert(each.op);
  return {distinct.begin(), distinct.end()};
}

Selection select_cases(const Arguments& arguments) {
  const Op* op = arguments.op.empty() ? nullptr : &case_op_named(arguments.op);
  const std::regex filter = filter_of(arguments);
  if (std::ranges::none_of(arguments.paths, is_model) &&
      arguments.inputs.size() + arguments.shapes.size() > 0) {
    refuse("--in and --shape are for a model, but no PATH ends in .onnx");
  }
  Selection selection;
  const auto add = [&](const Path& file) {
    std::error_code ignored;
    if (std::filesystem::equivalent(file, arguments.json, ignored)) {
      refuse("--json {} is also an input; name another file for the report", arguments.json);
    }
    try {
      for (Case& each : is_model(file) ? model_cases(arguments, file, op) : read_cases(file, op)) {
        const bool in_preset = arguments.preset.empty() || each.preset == arguments.preset;
        if (in_preset && std::regex_search(each.name, filter))
          selection.cases.push_back(std::move(each));
      }
    } catch (const Error& error) {
      complain(error.what());
      selection.bad_file = true;
    }
  };
  for (const Path path : arguments.paths) {
    for (const Path& file : case_files(path)) {
      const std::string own = op_name_from(file);
      if (file == path || op == nullptr || own.empty() || own == op->name) add(file);
    }
  }
  if (!selection.cases.empty()) return selection;
  if (selection.bad_file) refuse("nothing was run, because of the fault above");
  refuse("there is no case to run in {}", join(arguments.paths));
}

RunnerOptions runner_options(const Arguments& arguments, std::span<const Op* const> ops) {
  RunnerOptions options{.all_variants = arguments.all_variants, .repeats = arguments.repeats};
  const Choice set = parse_choice(join(arguments.tunables, {}, " "));
  if (!set.variant.empty()) refuse("--set is \"{}\"; expected TUNABLE=N", set.variant);
  check_choice(set, ops);
  options.tunables = set.tunables;
  for (const std::string& words : arguments.variants) {
    check_choice(options.choices.emplace_back(parse_choice(words)), ops);
  }
  return options;
}

Choice single_choice(const RunnerOptions& options) {
  if (options.choices.size() > 1) refuse("this command takes one --variant");
  Choice choice = options.choices.empty() ? Choice{} : options.choices.front();
  for (const auto& [name, value] : options.tunables) choice.tunables[name] = value;
  return choice;
}

}  // namespace wgk::cli
