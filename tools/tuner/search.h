#pragma once

#include <functional>

#include "cases/workbench.h"
#include "timing/stopwatch.h"

namespace wgk {

struct Trial {
  Choice choice;
  double microseconds = 0;
};

struct Search {
  Trial by_rules;
  /// The rules' variant with no tunables, where nothing clearly beats them.
  Trial best;
  std::vector<Trial> trials;
  /// Candidates whose results were wrong, and how. They were never timed.
  std::vector<std::string> wrong;
};

/// Those of the ascending `values` that are next to `now`, or within a factor of two of it. The
/// next one alone may not fit the other tunables, as with a tile of 80 rows.
std::vector<Int> values_near(const std::vector<Int>& values, Int now);

/// Looks for the fastest plan of a case, within its tunableSpace, until nothing near the best is
/// left to try or `should_stop` says so. Throws if the rules' own plan gives wrong results.
Search search_plans(const Case& source, Workbench& workbench, Stopwatch& stopwatch,
                    const std::function<bool()>& should_stop);

}  // namespace wgk
