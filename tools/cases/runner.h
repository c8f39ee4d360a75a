#pragma once

#include <functional>
#include <vector>

#include "cases/report.h"
#include "cases/workbench.h"

namespace wgk {

struct RunnerOptions {
  /// Each is a run of its own. None leaves it to the case, the tuning file and the rules.
  std::vector<Choice> choices;
  /// Adds a run for every variant that applies.
  bool all_variants = false;
  /// Forced in every run.
  Tunables tunables;
  /// Checks that this many further runs give the same bits.
  Int repeats = 0;
  /// Called for each run that passed. Without it, nothing is timed and everything is checked.
  std::function<void(const Case&, Workbench&, const Choice&, Result&)> measure;
};

/// Every run of one case. Nothing about the case makes it throw; a lost device does.
std::vector<Result> run_case(Engine& engine, const Case& source, const RunnerOptions& options);

/// What the case itself forces. That may have been written for other kernels or another device, so
/// where it does not fit, it costs a warning and is dropped.
Choice own_choice(Engine& engine, const Case& source, const Call& call);

/// The reverse of to_string(Choice).
Choice parse_choice(std::string_view words);

}  // namespace wgk
