#include "timing/comparison.h"

#include <array>
#include <cmath>
#include <map>
#include <set>

#include "cases/report.h"
#include "core/text.h"

namespace wgk {
namespace {

/// Two runs of one build differ by this much even where each run's samples agree.
constexpr double kNoiseFloor = 0.03;

struct Row {
  bool failed = false;
  double microseconds = 0;
  double spread = 0;
};

struct Side {
  std::string device;
  std::map<std::string, Row> rows;
};

Side side_of(const Json& json) {
  const Field report(json);
  check_version(report, kReportVersion);
  const Field device = report.at("device");
  Side side{.device = device.json().is_string() ? device.string() : device.at("name").string()};
  const std::vector<Field> cases = report.at("cases").items();
  const auto name_of = [](const Field& row) {
    return text("{}/{}", row.at("op").string(), row.at("name").string());
  };
  const auto choice_of = [](const Field& row) {
    return row.find("variant") ? to_string(get_choice(row)) : "";
  };
  std::map<std::string, std::set<std::string>> choices;
  for (const Field& row : cases) choices[name_of(row)].insert(choice_of(row));
  std::map<std::string, int> seen;
  for (const Field& row : cases) {
    std::string name = name_of(row);
    if (choices[name].size() > 1) name += text(" ({})", choice_of(row));
    if (const int count = ++seen[name]; count > 1) name += text(" #{}", count);
    side.rows[name] = {.failed = row.at("status").string() == "fail",
                       .microseconds = row.number_or("gpu_us", 0),
                       .spread = row.number_or("spread", 0)};
  }
  return side;
}

Change::Kind verdict(const Row& before, const Row& after, double noise) {
  if (after.failed) return Change::Kind::broken;
  if (before.failed) return Change::Kind::fixed;
  if (before.microseconds <= 0 || after.microseconds <= 0) return Change::Kind::untimed;
  if (after.microseconds > before.microseconds * (1 + noise)) return Change::Kind::slower;
  return before.microseconds > after.microseconds * (1 + noise) ? Change::Kind::faster
                                                                : Change::Kind::same;
}

}  // namespace

std::string_view name_of(Change::Kind kind) {
  constexpr std::array kNames{"within noise", "faster",      "slower",      "fails",
                              "fixed",        "only in new", "only in old", "not timed"};
  return kNames.at(static_cast<std::size_t>(kind));
}

Comparison compare_reports(const Json& old_report, const Json& new_report) {
  const Side before = within("the old report", [&] { return side_of(old_report); });
  const Side after = within("the new report", [&] { return side_of(new_report); });
  Comparison comparison{.old_device = before.device, .new_device = after.device};
  double log_sum = 0;
  int timed = 0;
  for (const auto& [name, row] : after.rows) {
    Change& change = comparison.changes.emplace_back(
        Change{.name = name,
               .kind = row.failed ? Change::Kind::broken : Change::Kind::added,
               .new_us = row.microseconds});
    const auto old = before.rows.find(name);
    if (old == before.rows.end()) continue;
    change.old_us = old->second.microseconds;
    change.noise = kNoiseFloor + old->second.spread + row.spread;
    change.kind = verdict(old->second, row, change.noise);
    if (change.old_us <= 0 || change.new_us <= 0) continue;
    log_sum += std::log(change.new_us / change.old_us);
    ++timed;
  }
  for (const auto& [name, row] : before.rows) {
    if (after.rows.contains(name)) continue;
    comparison.changes.push_back(
        {.name = name, .kind = Change::Kind::removed, .old_us = row.microseconds});
  }
  if (timed > 0) comparison.geometric_mean = std::exp(log_sum / timed);
  return comparison;
}

}  // namespace wgk
