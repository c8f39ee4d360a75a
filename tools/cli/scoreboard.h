#pragma once

#include <string>

#include "cases/report.h"
#include "commands.h"
#include "runtime/engine.h"

namespace wgk::cli {

/// Collects results, prints them, and ends with the totals and the report.
class Scoreboard {
 public:
  /// Finds out at once whether the report can be written.
  Scoreboard(const Arguments& arguments, const Engine& engine);

  Report& report() { return report_; }
  void add(Result result) { report_.results.push_back(std::move(result)); }
  void print(const Result& result, const std::string& prefix) const;
  [[nodiscard]] Exit finish(bool bad_file) const;

 private:
  [[nodiscard]] std::string repeat_command(const Result& result) const;
  void save() const;

  const Arguments* arguments_;
  Report report_;
};

}  // namespace wgk::cli
