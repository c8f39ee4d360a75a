#include <chrono>
#include <csignal>
#include <set>

#include "cases/calls.h"
#include "core/planner.h"
#include "output.h"
#include "scoreboard.h"
#include "selection.h"
#include "tuner/search.h"
#include "tuning/table.h"

namespace wgk::cli {
namespace {

// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables): a signal handler sets it
volatile std::sig_atomic_t interrupted = 0;

/// The first signal ends the search and keeps its best; a second ends the program.
extern "C" void on_interrupt(int signal) {
  interrupted = 1;
  (void)std::signal(signal, SIG_DFL);
}

double seconds_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// A file that this wgk cannot read may still be worth something, so it is moved, not overwritten.
TuningTable current_table(const Path& path) {
  try {
    return TuningTable::load(path);
  } catch (const Error&) {
    const Path aside = path.string() + ".unreadable";
    if (!std::filesystem::is_regular_file(path)) throw;
    std::filesystem::rename(path, aside);
    say("moved the unreadable tuning file to {}", aside.string());
    return {};
  }
}

/// A plan that includes other operators' calls follows their tuning, so each of those is a case
/// too.
std::vector<Case> with_inner_calls(const std::vector<Case>& cases, const Capabilities& device) {
  std::vector<Case> all;
  std::set<TuningTable::Key> buckets;
  for (const Case& source : cases) {
    std::vector<NamedCall> inner;
    try {
      if (source.problem.empty() && !source.skip_gpu)
        inner = inner_calls({source.name, call_of(source)}, device);
    } catch (const Error&) {
      inner.clear();  // The case reports its own fault when its turn comes.
    }
    std::erase_if(inner, [&](const NamedCall& each) {
      return !buckets.insert(tuning_key(each.second, device)).second;
    });
    std::ranges::move(cases_for(inner, source.file), std::back_inserter(all));
    all.push_back(source);
  }
  return all;
}

class Tuner {
 public:
  Tuner(Engine& engine, Path path) : engine_(&engine), path_(std::move(path)), stopwatch_(engine) {}

  Result tune(const Case& source, double seconds) {
    const double deadline = seconds_now() + seconds;
    if (seconds <= 0 || interrupted != 0 || source.skip_gpu || source.expect_error) {
      return {.op = std::string(source.op->name),
              .name = source.name,
              .file = source.file,
              .status = Status::skip,
              .reason = source.skip_gpu || source.expect_error ? "it has nothing to time"
                                                               : "no time is left"};
    }
    const auto search = [&](const Case&, Workbench& workbench, const Choice&, Result& result) {
      if (workbench.call().yields_nothing()) return;
      const auto should_stop = [&] { return interrupted != 0 || seconds_now() > deadline; };
      keep(workbench.call(), search_plans(source, workbench, stopwatch_, should_stop), result);
    };
    return run_case(*engine_, source, {.measure = search}).front();
  }

 private:
  void keep(const Call& call, const Search& search, Result& result) {
    // Read again each time: another tuner may be writing to it too.
    TuningTable table = current_table(path_);
    table.put(call, *engine_->gpu(), search.best.choice, search.best.microseconds);
    within(path_.string(), [&] { table.save(path_); });

    result.choice = make_plan(call, *engine_->gpu(), search.best.choice).choice;
    result.timing = {.median = search.best.microseconds};
    result.note = text("{} plans tried; the built-in rules take {}", search.trials.size(),
                       duration_text(search.by_rules.microseconds));
    if (search.wrong.empty()) return;
    result.status = Status::fail;
    result.reason = text("passed over for wrong results: {}", join(search.wrong, {}, "; "));
  }

  Engine* engine_;
  Path path_;
  Stopwatch stopwatch_;
};

}  // namespace

Exit tune(const Arguments& arguments) {
  const double deadline = seconds_now() + arguments.budget;
  const Path path = tuning_path();
  if (path.empty()) refuse("there is nowhere to keep the results; set WGK_TUNING to a file");
  const Selection selection = select_cases(arguments);
  const std::shared_ptr<Engine> engine = open_device(arguments);
  if (engine->gpu() == nullptr) fail(ErrorKind::no_device, "the CPU reference has nothing to tune");
  say("tuning file: {}", path.string());
  for (const int signal : {SIGINT, SIGTERM}) (void)std::signal(signal, on_interrupt);

  Scoreboard scoreboard(arguments, *engine);
  Tuner tuner(*engine, path);
  const std::vector<Case> cases = with_inner_calls(selection.cases, *engine->gpu());
  const std::size_t total = cases.size();
  for (std::size_t i = 0; i < total; ++i) {
    const double share = (deadline - seconds_now()) / static_cast<double>(total - i);
    Result result = tuner.tune(cases[i], share);
    scoreboard.print(result, progress(i + 1, total));
    scoreboard.add(std::move(result));
  }
  return scoreboard.finish(selection.bad_file);
}

}  // namespace wgk::cli
