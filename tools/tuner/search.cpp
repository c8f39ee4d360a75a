#include "tuner/search.h"

#include <algorithm>
#include <set>

#include "core/planner.h"
#include "core/text.h"
#include "timing/benchmark.h"

namespace wgk {
namespace {

/// A smaller gain may be noise, and would not hold over the other shapes of the bucket.
constexpr double kWorthKeeping = 0.98;
/// A variant that starts this far behind the best does not catch up.
constexpr double kHopeless = 2.5;
constexpr Int kSamplesPerTrial = 3;

class Searcher {
 public:
  Searcher(const Case& source, Workbench& workbench, Stopwatch& stopwatch,
           const std::function<bool()>& should_stop)
      : source_(&source),
        workbench_(&workbench),
        stopwatch_(&stopwatch),
        should_stop_(&should_stop) {}

  Search run() && {
    const Choice by_rules = make_plan(workbench_->call(), device()).choice;
    if (const std::string wrong = workbench_->check(by_rules); !wrong.empty()) {
      fail(ErrorKind::internal, "{}: {}", to_string(by_rules), wrong);
    }
    search_.by_rules = {.choice = by_rules, .microseconds = time(by_rules, {})};

    std::vector<std::pair<const Variant*, Trial>> leaders;
    for (const Variant& variant : workbench_->call().op->variants) {
      if (const std::optional<Trial> start = attempt(start_of(variant)))
        leaders.emplace_back(&variant, *start);
    }
    // Single steps are cheap, so every variant gets those before any gets pairs of them.
    for (const bool pairs : {false, true}) {
      std::ranges::sort(leaders, {}, [](const auto& leader) { return leader.second.microseconds; });
      for (auto& [variant, leader] : leaders) {
        if (leader.microseconds < kHopeless * fastest().microseconds)
          climb(*variant, leader, pairs);
      }
    }
    settle();
    return std::move(search_);
  }

 private:
  [[nodiscard]] const Capabilities& device() const { return *workbench_->engine().gpu(); }

  double time(const Choice& choice, const Stopwatch::Method& method) {
    return time_warm(*stopwatch_, *workbench_, choice, method).median;
  }

  [[nodiscard]] Trial fastest() const {
    return search_.trials.empty() ? search_.by_rules
                                  : std::ranges::min(search_.trials, {}, &Trial::microseconds);
  }

  [[nodiscard]] std::vector<Int> values_of(const Tunable& tunable) const {
    const auto space = source_->tunable_space.find(tunable.name);
    if (space == source_->tunable_space.end()) return tunable.values;
    std::vector<Int> values = tunable.values;
    std::erase_if(values, [&](Int value) { return std::ranges::count(space->second, value) == 0; });
    return values.empty() ? tunable.values : values;
  }

  /// The rules' plan for the variant, moved into the case's tunableSpace.
  [[nodiscard]] Choice start_of(const Variant& variant) const {
    Choice choice{.variant = std::string(variant.name)};
    for (const Tunable& tunable : variant.tunables) {
      if (!source_->tunable_space.contains(tunable.name)) continue;
      choice.tunables.emplace(tunable.name, values_of(tunable).back());
    }
    return choice;
  }

  /// Empty for a plan that does not fit, is wrong, or has been tried.
  std::optional<Trial> attempt(const Choice& wanted) {
    if ((*should_stop_)()) return std::nullopt;
    try {
      const Choice choice = make_plan(workbench_->call(), device(), wanted).choice;
      if (!tried_.insert(to_string(choice)).second) return std::nullopt;
      if (const std::string wrong = workbench_->check(choice); !wrong.empty()) {
        search_.wrong.push_back(text("{}: {}", to_string(choice), wrong));
        return std::nullopt;
      }
      const double microseconds = time(choice, {.most_samples = kSamplesPerTrial});
      return search_.trials.emplace_back(Trial{.choice = choice, .microseconds = microseconds});
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::unsupported && error.kind() != ErrorKind::shader) throw;
      return std::nullopt;
    }
  }

  /// The choices that differ in one tunable, by a little.
  [[nodiscard]] std::vector<Choice> neighbours(const Variant& variant, const Choice& of) const {
    std::vector<Choice> near;
    for (const Tunable& tunable : variant.tunables) {
      const auto now = of.tunables.find(tunable.name);
      if (now == of.tunables.end()) continue;
      for (const Int value : values_near(values_of(tunable), now->second)) {
        near.emplace_back(of).tunables[now->first] = value;
      }
    }
    return near;
  }

  void climb(const Variant& variant, Trial& leader, bool pairs) {
    for (bool improved = true; improved;) {
      improved = false;
      std::vector<Choice> candidates = neighbours(variant, leader.choice);
      for (std::size_t i = 0, singles = candidates.size(); pairs && i < singles; ++i) {
        for (Choice& further : neighbours(variant, candidates[i]))
          candidates.push_back(std::move(further));
      }
      for (const Choice& candidate : candidates) {
        const std::optional<Trial> trial = attempt(candidate);
        improved = trial && trial->microseconds < kWorthKeeping * leader.microseconds;
        if (!improved) continue;
        leader = *trial;
        break;
      }
    }
  }

  /// The fastest of many short trials is partly the luckiest, so it is timed again.
  void settle() {
    Trial best = fastest();
    if (best.choice != search_.by_rules.choice) best.microseconds = time(best.choice, {});
    const bool better = best.choice != search_.by_rules.choice &&
                        best.microseconds < kWorthKeeping * search_.by_rules.microseconds;
    search_.best = better ? best
                          : Trial{.choice = {.variant = search_.by_rules.choice.variant},
                                  .microseconds = search_.by_rules.microseconds};
  }

  const Case* source_;
  Workbench* workbench_;
  Stopwatch* stopwatch_;
  const std::function<bool()>* should_stop_;
  std::set<std::string> tried_;
  Search search_;
};

}  // namespace

std::vector<Int> values_near(const std::vector<Int>& values, Int now) {
  auto [first, last] = std::ranges::equal_range(values, now);
  if (first != values.begin()) --first;
  if (last != values.end()) ++last;
  std::vector<Int> near(std::min(first, std::ranges::lower_bound(values, ceil_div(now, 2))),
                        std::max(last, std::ranges::upper_bound(values, 2 * now)));
  std::erase(near, now);
  return near;
}

Search search_plans(const Case& source, Workbench& workbench, Stopwatch& stopwatch,
                    const std::function<bool()>& should_stop) {
  return Searcher(source, workbench, stopwatch, should_stop).run();
}

}  // namespace wgk
