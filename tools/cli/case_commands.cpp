// test, bench and explain.

#include "cases/explain.h"
#include "output.h"
#include "scoreboard.h"
#include "selection.h"
#include "timing/benchmark.h"

namespace wgk::cli {
namespace {

Exit run_all(Engine& engine, const Selection& selection, const RunnerOptions& options,
             Scoreboard& scoreboard) {
  std::size_t number = 0;
  try {
    for (const Case& source : selection.cases) {
      ++number;
      for (Result& result : run_case(engine, source, options)) {
        scoreboard.print(result, progress(number, selection.cases.size()));
        scoreboard.add(std::move(result));
      }
    }
  } catch (const Error& error) {
    // The device is lost. What ran before is still reported.
    const Case& last = selection.cases[number - 1];
    const Result lost{.op = std::string(last.op->name),
                      .name = last.name,
                      .file = last.file,
                      .status = Status::fail,
                      .on_gpu = true,
                      .reason = text("{}. The cases after this one did not run", error.what())};
    scoreboard.print(lost, progress(number, selection.cases.size()));
    scoreboard.add(lost);
  }
  return scoreboard.finish(selection.bad_file);
}

void describe_method(const Engine& engine, const Report& report) {
  const bool timestamps = engine.gpu() != nullptr && engine.gpu()->timestamps;
  say("timing: {}, {} caches; median of each call, +- half the distance between quartiles",
      timestamps ? "GPU timestamps" : "wall time (there are no GPU timestamps)",
      report.cold ? "cold" : "warm");
  if (const std::optional<Peaks>& peaks = report.peaks) {
    const double tensor = peaks->tensor_flops_per_us / 1e3;
    say("peaks: copy {:.0f} GB/s, fma {:.0f} GFLOP/s{}", peaks->copy_bytes_per_us / 1e3,
        peaks->fma_flops_per_us / 1e3, tensor > 0 ? text(", tensor {:.0f} GFLOP/s", tensor) : "");
  }
}

}  // namespace

Exit test(const Arguments& arguments) {
  const Selection selection = select_cases(arguments);
  const RunnerOptions options = runner_options(arguments, selection.ops());
  const std::shared_ptr<Engine> engine = open_device(arguments);
  Scoreboard scoreboard(arguments, *engine);
  return run_all(*engine, selection, options, scoreboard);
}

Exit bench(const Arguments& arguments) {
  const Selection selection = select_cases(arguments);
  RunnerOptions options = runner_options(arguments, selection.ops());
  const std::shared_ptr<Engine> engine = open_device(arguments);
  Scoreboard scoreboard(arguments, *engine);
  Benchmark benchmark(*engine, arguments.cold, arguments.all_clocks);
  scoreboard.report().peaks = benchmark.peaks();
  describe_method(*engine, scoreboard.report());
  options.measure = std::bind_front(&Benchmark::measure, &benchmark);
  return run_all(*engine, selection, options, scoreboard);
}

Exit explain(const Arguments& arguments) {
  const Selection selection = select_cases(arguments);
  const Choice forced = single_choice(runner_options(arguments, selection.ops()));
  const std::shared_ptr<Engine> engine = open_device(arguments);
  bool bad_input = selection.bad_file;
  Json plans = Json::array();
  for (const Case& source : selection.cases) {
    try {
      if (!source.problem.empty()) refuse("{}", source.problem);
      const Call call = call_of(source);
      const Choice choice = forced.empty() ? own_choice(*engine, source, call) : forced;
      const std::string plan = wgk::explain(*engine, call, choice, arguments.wgsl);
      say("\n{}\n{}", source.name, std::string_view(plan).substr(0, plan.size() - 1));
      plans.push_back({{"op", source.op->name}, {"name", source.name}, {"plan", plan}});
      put_choice(plans.back(), engine->plan(call, choice).choice);
    } catch (const Error& error) {
      const bool expected = source.expect_error && source.problem.empty();
      if (expected || (!forced.empty() && error.kind() == ErrorKind::unsupported)) {
        say("\n{}\n  refused: {}", source.name, error.what());
      } else {
        complain(text("{}: case \"{}\": {}", source.file, source.name, error.what()).c_str());
        bad_input = true;
      }
    }
  }
  if (!arguments.json.empty()) {
    write_json(
        arguments.json,
        {{"version", kReportVersion}, {"device", {{"name", engine->name()}}}, {"cases", plans}});
  }
  return bad_input ? Exit::bad_input : Exit::ok;
}

}  // namespace wgk::cli
