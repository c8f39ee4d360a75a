#include "fuzz/fuzz.h"

#include <sstream>

#include "ops/registry.h"
#include "output.h"
#include "scoreboard.h"
#include "selection.h"

namespace wgk::cli {
namespace {

/// One fault fails many calls, and each costs a search for its simplest form.
constexpr int kMostFindings = 10;
constexpr Int kCallsPerLine = 100;

std::vector<const Op*> ops_to_fuzz(const Arguments& arguments) {
  std::vector<const Op*> chosen;
  std::istringstream names(arguments.op);
  for (std::string name; std::getline(names, name, ',');) chosen.push_back(&op_named(name));
  if (!chosen.empty()) return chosen;
  for (const Op& op : all_ops()) chosen.push_back(&op);
  return chosen;
}

}  // namespace

Exit fuzz(const Arguments& arguments) {
  const std::vector<const Op*> chosen = ops_to_fuzz(arguments);
  const RunnerOptions options = runner_options(arguments, chosen);
  const std::shared_ptr<Engine> engine = open_device(arguments);
  if (engine->gpu() == nullptr) {
    fail(ErrorKind::no_device,
         "fuzz compares a GPU with the CPU reference, so it needs an adapter");
  }
  Scoreboard scoreboard(arguments, *engine);
  int findings = 0;
  for (Int index = 0; index < arguments.count && findings < kMostFindings; ++index) {
    const std::string prefix = progress(std::size_t(index) + 1, std::size_t(arguments.count));
    FuzzOutcome outcome = fuzz_one(*engine, chosen, arguments.seed, index, options);
    for (Result& result : outcome.results) {
      // Every call here is valid, so a refusal is wgk's fault.
      result.bad_input = false;
      scoreboard.add(std::move(result));
    }
    if (std::optional<Finding>& finding = outcome.finding) {
      ++findings;
      Result& result = finding->result;
      result.bad_input = false;
      result.file = (Path(arguments.out) / (result.name + ".test.json")).string();
      within(result.file, [&] { write_json(result.file, finding->case_file); });
      scoreboard.print(result, prefix);
    }
    if ((index + 1) % kCallsPerLine == 0) say("{} {} calls have failed", prefix, findings);
  }
  if (findings == kMostFindings) say("stopped after {} failing calls", findings);
  return scoreboard.finish(false);
}

}  // namespace wgk::cli
