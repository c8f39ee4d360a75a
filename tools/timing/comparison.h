#pragma once

// Two reports, case by case.

#include <string>
#include <vector>

#include "io/json.h"

namespace wgk {

struct Change {
  enum class Kind : std::uint8_t { same, faster, slower, broken, fixed, added, removed, untimed };

  /// "Op/case", and the variant where a report ran the case several ways.
  std::string name;
  Kind kind = Kind::same;
  double old_us = 0;
  double new_us = 0;
  /// The relative change that the two timings' noise could explain.
  double noise = 0;
};

/// "within noise", "faster" and so on.
std::string_view name_of(Change::Kind kind);

struct Comparison {
  std::string old_device;
  std::string new_device;
  std::vector<Change> changes;
  /// Of new time over old. 0 where no case has both.
  double geometric_mean = 0;
};

Comparison compare_reports(const Json& old_report, const Json& new_report);

}  // namespace wgk
