// The case runner as the page uses it: the `Commands` of web/page/commands.ts. Results are JSON.

#include <emscripten/bind.h>

#include <map>

#include "backends/web/host.h"
#include "cases/explain.h"
#include "cases/runner.h"
#include "core/text.h"
#include "ops/registry.h"
#include "runtime/gpu_engine.h"
#include "timing/benchmark.h"
#include "timing/comparison.h"

namespace wgk::web {
namespace {

std::string to_text(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

class PageRunner {
 public:
  /// A report without cases, which describes the device.
  std::string open() { return to_text(to_json(blank_report())); }

  std::string operators() {
    Json names = Json::array();
    for (const Op& op : all_ops()) names.push_back(op.name);
    return to_text(names);
  }

  /// Keeps a file's cases as `id`, and lists them. An empty `op` leaves the operator to the file,
  /// and gives null where that names none.
  std::string load(int id, const std::string& name, const std::string& contents,
                   const std::string& op) {
    Json json = parsed(name, contents);
    if (op.empty() && json.contains("cases") && !json.contains("op") && !is_report(json) &&
        find_op(op_name_from(name)) == nullptr) {
      return "null";
    }
    Json listing = Json::array();
    files_[id] = parse_cases(std::move(json), name, op.empty() ? nullptr : &op_named(op));
    for (const Case& each : files_[id]) {
      listing.push_back({{"op", each.op->name}, {"name", each.name}, {"preset", each.preset}});
    }
    return to_text(listing);
  }

  /// The report of one case.
  std::string run(int file, std::size_t index, bool timed) {
    Report report = blank_report();
    RunnerOptions options;
    if (timed) {
      if (!benchmark_) benchmark_.emplace(engine(), false);
      report.peaks = benchmark_->peaks();
      options.measure = std::bind_front(&Benchmark::measure, &*benchmark_);
    }
    report.results = run_case(engine(), files_.at(file).at(index), options);
    return to_text(to_json(report));
  }

  std::string explain(int file, std::size_t index, bool with_wgsl) {
    const Case& source = files_.at(file).at(index);
    if (!source.problem.empty()) refuse("{}", source.problem);
    const Call call = call_of(source);
    return to_text(wgk::explain(engine(), call, own_choice(engine(), source, call), with_wgsl));
  }

  std::string compare(const std::string& old_report, const std::string& new_report) {
    const Comparison comparison =
        compare_reports(parsed("the old report", old_report), parsed("the new report", new_report));
    Json changes = Json::array();
    for (const Change& change : comparison.changes) {
      changes.push_back({{"name", change.name},
                         {"verdict", name_of(change.kind)},
                         {"oldUs", change.old_us},
                         {"newUs", change.new_us}});
    }
    return to_text({{"oldDevice", comparison.old_device},
                    {"newDevice", comparison.new_device},
                    {"geometricMean", comparison.geometric_mean},
                    {"changes", changes}});
  }

 private:
  static Json parsed(std::string_view name, const std::string& contents) {
    return within(name, [&] {
      if (std::ssize(contents) > kMaxJsonBytes) {
        refuse("it is larger than the limit of {}", byte_size(kMaxJsonBytes));
      }
      return parse_json(contents);
    });
  }

  Engine& engine() {
    if (engine_) return *engine_;
    std::unique_ptr<Backend> backend = open_backend(0, {});
    if (!backend) fail(ErrorKind::no_device, "WebGPU has no adapter");
    engine_ = std::make_shared<GpuEngine>(std::move(backend));
    return *engine_;
  }

  Report blank_report() { return {.device = *engine().gpu()}; }

  std::shared_ptr<Engine> engine_;
  std::optional<Benchmark> benchmark_;
  std::map<int, std::vector<Case>> files_;
};

}  // namespace

EMSCRIPTEN_BINDINGS(page_runner) {
  emscripten::class_<PageRunner>("PageRunner")
      .constructor<>()
      .function("open", &Exported<&PageRunner::open>::call)
      .function("operators", &Exported<&PageRunner::operators>::call)
      .function("load", &Exported<&PageRunner::load>::call)
      .function("run", &Exported<&PageRunner::run>::call)
      .function("explain", &Exported<&PageRunner::explain>::call)
      .function("compare", &Exported<&PageRunner::compare>::call);
}

}  // namespace wgk::web
