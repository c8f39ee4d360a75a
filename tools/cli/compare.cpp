#include <algorithm>

#include "output.h"
#include "timing/comparison.h"

namespace wgk::cli {

Exit compare(const Arguments& arguments) {
  const auto read = [](const std::string& path) {
    return within(path, [&] { return read_json(path); });
  };
  const Comparison comparison = compare_reports(read(arguments.paths[0]), read(arguments.paths[1]));
  say("old: {}\nnew: {}", comparison.old_device, comparison.new_device);
  if (comparison.old_device != comparison.new_device)
    warn("the reports are from different devices");

  say("{:>12} {:>12} {:>7} {:>6}  {:<12}  case", "old", "new", "new/old", "noise", "verdict");
  const auto time = [](double us) { return us > 0 ? duration_text(us) : "-"; };
  for (const Change& change : comparison.changes) {
    const bool both = change.old_us > 0 && change.new_us > 0;
    say("{:>12} {:>12} {:>7} {:>6}  {:<12}  {}", time(change.old_us), time(change.new_us),
        both ? text("{:.2f}", change.new_us / change.old_us) : "-",
        both ? text("{:.0f}%", 100 * change.noise) : "-", name_of(change.kind), change.name);
  }
  const auto with = [&](Change::Kind kind) {
    return std::ranges::count(comparison.changes, kind, &Change::kind);
  };
  say("{} faster, {} slower, {} within noise, {} failing", with(Change::Kind::faster),
      with(Change::Kind::slower), with(Change::Kind::same), with(Change::Kind::broken));
  if (comparison.geometric_mean > 0)
    say("new/old, geometric mean: {:.3f}", comparison.geometric_mean);
  return with(Change::Kind::broken) > 0 ? Exit::case_failed : Exit::ok;
}

}  // namespace wgk::cli
