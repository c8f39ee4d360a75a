#pragma once

// From arguments to the device, the cases and the plans that they ask for.

#include <memory>
#include <vector>

#include "arguments.h"
#include "cases/runner.h"

namespace wgk::cli {

Restrictions restrictions_of(const Arguments& arguments);

/// Opens the device, and says which it is.
std::shared_ptr<Engine> open_device(const Arguments& arguments);

struct Selection {
  std::vector<Case> cases;
  /// A file could not be read. That has been said, and the other files' cases are here.
  bool bad_file = false;

  [[nodiscard]] std::vector<const Op*> ops() const;
};

/// Refuses where no case is selected.
Selection select_cases(const Arguments& arguments);

/// Refuses a variant, a tunable or a value that none of `ops` has.
RunnerOptions runner_options(const Arguments& arguments, std::span<const Op* const> ops);

/// For a command that runs each call once.
Choice single_choice(const RunnerOptions& options);

}  // namespace wgk::cli
