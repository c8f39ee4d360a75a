#pragma once

// Cases for calls that come from elsewhere than a case file: a model, or another call's plan.

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "cases/case_file.h"

namespace wgk {

using NamedCall = std::pair<std::string, Call>;

/// A case with seeded values for each distinct call that runs kernels, named after the first like
/// it.
std::vector<Case> cases_for(std::span<const NamedCall> calls, const std::string& file);

/// The calls of other operators that the rules' plan includes, the innermost first.
std::vector<NamedCall> inner_calls(const NamedCall& outer, const Capabilities& device);

}  // namespace wgk
