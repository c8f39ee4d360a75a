#include "cases/runner.h"

#include <algorithm>
#include <charconv>

#include "core/planner.h"
#include "core/text.h"

namespace wgk {
namespace {

bool is_refusal(const Error& error) {
  return error.kind() == ErrorKind::invalid_argument || error.kind() == ErrorKind::unsupported;
}

Result failed(Result result, std::string reason) {
  result.status = Status::fail;
  result.reason = std::move(reason);
  return result;
}

Result failed(Result result, const Error& error) {
  if (error.kind() == ErrorKind::device_lost) throw Error(error);
  result.bad_input = is_refusal(error);
  return failed(std::move(result), error.what());
}

bool same_bits(const std::vector<Array>& a, const std::vector<Array>& b) {
  return std::ranges::equal(a, b, [](const Array& x, const Array& y) {
    return std::ranges::equal(x.bytes(), y.bytes());
  });
}

class CaseRun {
 public:
  CaseRun(Engine& engine, const Case& source, const RunnerOptions& options)
      : engine_(&engine), source_(&source), options_(&options) {
    blank_ = {.op = std::string(source.op->name),
              .name = source.name,
              .file = source.file,
              .on_gpu = engine.gpu() != nullptr};
    if (source.skip_gpu) blank_.note = "the case says skipGpu, so it ran on the CPU";
  }

  std::vector<Result> all() {
    try {
      if (!source_->problem.empty()) refuse("{}", source_->problem);
      if (source_->expect_error) return {refusal()};
      const Call call = call_of(*source_);
      check_against_call(*source_, call);
      if (std::string wrong = wrong_output_type(*source_, call); !wrong.empty()) {
        return {failed(blank_, std::move(wrong))};
      }
      std::vector<Result> results;
      for (const Choice& choice : choices(call)) results.push_back(one(call, choice));
      return results;
    } catch (const Error& error) {
      return {failed(blank_, error)};
    } catch (const std::bad_alloc&) {
      return {failed(blank_, "the host has no memory left for this case's tensors")};
    }
  }

 private:
  [[nodiscard]] std::vector<Choice> choices(const Call& call) const {
    if (engine_->gpu() == nullptr) return {Choice{}};
    std::vector<Choice> all = options_->choices;
    for (const Variant& variant : call.op->variants) {
      if (options_->all_variants &&
          assess(variant, call, *engine_->gpu()).fit != Verdict::Fit::cannot) {
        all.push_back({.variant = std::string(variant.name)});
      }
    }
    if (all.empty()) all.push_back(own_choice(*engine_, *source_, call));
    for (Choice& choice : all) {
      for (const auto& [name, value] : options_->tunables) choice.tunables[name] = value;
    }
    return all;
  }

  Result one(const Call& call, const Choice& choice) {
    Result result = blank_;
    result.choice = choice;
    try {
      result.choice = engine_->plan(call, choice).choice;
    } catch (const Error& error) {
      return unplanned(result, call, error);
    }
    if (!workbench_) {
      workbench_.emplace(
          *engine_, *source_, call,
          options_->measure ? Workbench::Scrutiny::spots_if_large : Workbench::Scrutiny::whole);
    }
    result.judge = judge_of(*source_, call);
    try {
      if (std::string wrong = check(*workbench_, choice); !wrong.empty()) {
        return failed(result, std::move(wrong));
      }
      if (workbench_->spots() > 0) result.note = text("{} elements checked", workbench_->spots());
      if (options_->measure) options_->measure(*source_, *workbench_, choice, result);
      return result;
    } catch (const Error& error) {
      return failed(result, error);
    }
  }

  std::string check(Workbench& workbench, const Choice& choice) const {
    std::string wrong = workbench.check(choice);
    if (options_->repeats == 0) return wrong;
    const std::vector<Array> first = workbench.results();
    for (Int run = 1; run <= options_->repeats && wrong.empty(); ++run) {
      wrong = workbench.check(choice);
      if (!same_bits(first, workbench.results())) wrong = text("repeat {} gave other bits", run);
    }
    return wrong;
  }

  /// A skip where the case could run another way, or asks for what the device lacks.
  Result unplanned(Result result, const Call& call, const Error& error) const {
    if (error.kind() != ErrorKind::unsupported) return failed(result, error);
    result.status = Status::skip;
    result.reason = error.what();
    try {
      engine_->plan(call, {});
      return result;
    } catch (const Error& by_rules) {
      const std::vector<std::string> features = engine_->gpu()->features();
      for (const std::string& needed : source_->required_features) {
        const auto is_it = [&](const std::string& feature) { return needed.ends_with(feature); };
        if (std::ranges::any_of(features, is_it)) continue;
        result.reason = text("the case requires {}: {}", needed, by_rules.what());
        return result;
      }
      return failed(result, by_rules);
    }
  }

  /// Only the library's refusal counts: a case whose own data is malformed stays malformed.
  Result refusal() {
    Result result = blank_;
    const auto refuses = [&](const std::function<void()>& step) {
      try {
        step();
        return false;
      } catch (const Error& error) {
        if (!is_refusal(error)) throw;
        result.note = text("refused, as expected: {}", error.what());
        return true;
      }
    };
    Call call;
    if (refuses([&] { engine_->plan(call = call_of(*source_), {}); })) return result;
    check_against_call(*source_, call);
    std::vector<Value> inputs;
    for (const Array& array : inputs_of(*source_, call)) inputs.push_back(engine_->upload(array));
    for (const Choice& choice : choices(call)) {
      const auto run = [&] {
        engine_->run(call, inputs, {.choice = choice, .guarded = true});
        engine_->wait();
      };
      if (!refuses(run))
        return failed(blank_, "the call was accepted, but the case expects an error");
    }
    return result;
  }

  Engine* engine_;
  const Case* source_;
  const RunnerOptions* options_;
  Result blank_;
  std::optional<Workbench> workbench_;
};

}  // namespace

std::vector<Result> run_case(Engine& engine, const Case& source, const RunnerOptions& options) {
  const std::shared_ptr<Engine> cpu = source.skip_gpu ? make_cpu_engine() : nullptr;
  return CaseRun(cpu ? *cpu : engine, source, options).all();
}

Choice own_choice(Engine& engine, const Case& source, const Call& call) {
  try {
    if (!source.choice.empty()) engine.plan(call, source.choice);
    return source.choice;
  } catch (const Error& error) {
    warn(text("a case's own tunables are ignored: {}", error.what()));
    return {};
  }
}

Choice parse_choice(std::string_view words) {
  Choice choice;
  while (!words.empty()) {
    const std::string_view word = words.substr(0, words.find_first_of(" ,"));
    words.remove_prefix(std::min(word.size() + 1, words.size()));
    const std::size_t equals = word.find('=');
    if (equals == std::string_view::npos) {
      if (!word.empty() && !choice.empty()) refuse("expected TUNABLE=N, not \"{}\"", word);
      choice.variant += word;
      continue;
    }
    const char* last = std::to_address(word.end());
    Int& value = choice.tunables[std::string(word.substr(0, equals))];
    if (std::from_chars(&word[equals] + 1, last, value) !=
        std::from_chars_result{last, std::errc{}}) {
      refuse("expected TUNABLE=N with a whole number, not \"{}\"", word);
    }
  }
  return choice;
}

}  // namespace wgk
