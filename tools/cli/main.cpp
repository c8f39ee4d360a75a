#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <exception>

#include "commands.h"
#include "output.h"

namespace wgk::cli {
namespace {

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "wgk " WGK_VERSION);
    app_.require_subcommand(0, 1);
    app_.footer("Exit status: 0 all well, 1 a case failed, 2 bad usage or input.");
    add_listings();
    add_case_commands();
    add_other_commands();
  }

  int execute(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? 0 : static_cast<int>(Exit::bad_input);
    }
    if (chosen_ == nullptr) {
      say("{}", app_.help());
      return static_cast<int>(Exit::bad_input);
    }
    given_.program = *argv;
    return static_cast<int>(chosen_(given_));
  }

 private:
  using Command = Exit (*)(const Arguments&);

  CLI::App& command(const char* name, Command function, const char* summary) {
    return *app_.add_subcommand(name, summary)->callback([this, function] { chosen_ = function; });
  }

  /// One value each time, so that it never swallows a path.
  static CLI::Option* repeatable(CLI::App& to, const char* name, std::vector<std::string>& values,
                                 const char* type, const char* help) {
    return to.add_option(name, values, help)->type_name(type)->allow_extra_args(false);
  }

  void add_json(CLI::App& to) {
    to.add_option("--json", given_.json, "Also write the results to this file")->type_name("FILE");
  }

  void add_device(CLI::App& to) {
    to.add_option("--device", given_.device,
                  "Where to run; gpu is any WebGPU adapter, the best first")
        ->type_name("auto|gpu|cpu|INDEX");
    to.add_option("--limits", given_.limits,
                  "Lower the device's limits: to WebGPU's defaults, or by name")
        ->type_name("default|NAME=N,...");
    repeatable(to, "--without", given_.without, "FEATURE",
               "Do without shader-f16, subgroups, timestamp-query or subgroup-matrix");
  }

  void add_choice(CLI::App& to) {
    repeatable(to, "--variant", given_.variants, "NAME",
               "Force a variant, as NAME or \"NAME TUNABLE=N ...\"; each is a run of its own");
    repeatable(to, "--set", given_.tunables, "TUNABLE=N", "Force a tunable");
  }

  CLI::App& case_command(const char* name, Command function, const char* summary) {
    CLI::App& added = command(name, function, summary);
    added.add_option("PATH", given_.paths, "Case files, folders of them, or MODEL.onnx")
        ->required();
    repeatable(added, "--shape", given_.shapes, "NAME=2,128", "The shape of a model's input");
    repeatable(added, "--in", given_.inputs, "NAME=x.npy",
               "A model's input, where shapes depend on its values");
    added.add_option("--op", given_.op, "The files' operator; in a folder, only its files")
        ->type_name("NAME");
    added.add_option("--filter", given_.filter, "Only cases whose name matches")
        ->type_name("REGEX");
    added.add_option("--preset", given_.preset, "Only cases of this preset")->type_name("P");
    add_device(added);
    add_json(added);
    return added;
  }

  void add_listings() {
    CLI::App& adapters = command("devices", devices, "List the adapters, best first");
    add_device(adapters);
    add_json(adapters);
    CLI::App& operators = command("ops", ops, "List the operators, with their dtypes and variants");
    operators.add_option("--op", given_.op, "Only this operator")->type_name("NAME");
    add_json(operators);
  }

  void add_case_commands() {
    CLI::App& testing = case_command("test", test, "Check each case's results");
    CLI::App& timing = case_command("bench", bench, "Check each case, then time it");
    CLI::App& explaining = case_command("explain", explain, "Show each case's plan, and why");
    for (CLI::App* each : {&testing, &timing, &explaining}) add_choice(*each);
    for (CLI::App* each : {&testing, &timing}) {
      each->add_flag("--all-variants", given_.all_variants, "Run every variant that applies");
    }
    testing.add_option("--repeat", given_.repeats, "Check that N more runs give the same bits")
        ->check(CLI::NonNegativeNumber);
    timing.add_flag("--cold", given_.cold, "Time with nothing in the GPU's caches");
    timing
        .add_flag("--all-clocks", given_.all_clocks,
                  "Also time by the wall clock, and with one call to a pass")
        ->excludes("--cold");
    explaining.add_flag("--wgsl", given_.wgsl, "Print the shaders too");
    case_command("tune", tune, "Search for faster plans, and keep them for the library")
        .add_option("--budget", given_.budget, "For all cases together (60)")
        ->type_name("SECONDS")
        ->check(CLI::PositiveNumber);
  }

  void add_other_commands() {
    command("compare", compare, "Tell change from noise between two bench reports")
        .add_option("REPORTS", given_.paths, "OLD.json NEW.json")
        ->expected(2)
        ->required();

    CLI::App& running = command("run", run, "Run an operator or an ONNX model on .npy files");
    running.add_option("OP", given_.op, "An operator's ONNX name, or MODEL.onnx")->required();
    running.add_option("--in", given_.inputs, "Inputs, by name or in order")
        ->type_name("NAME=x.npy");
    running.add_option("--attr", given_.attributes, "Attributes; a list is 0,2 or [0,2]")
        ->type_name("NAME=VALUE");
    running.add_option("--out", given_.out, "Gets <output name>.npy")->type_name("DIR")->required();
    running.add_flag("--profile", given_.profile, "Show a model's time for each node");
    add_device(running);
    add_choice(running);

    CLI::App& fuzzing = command("fuzz", fuzz, "Check random calls on every variant");
    fuzzing.add_option("--seed", given_.seed, "The same seed gives the same calls (0)");
    fuzzing.add_option("--count", given_.count, "How many calls (500)")->check(CLI::PositiveNumber);
    fuzzing.add_option("--op", given_.op, "Only these operators")->type_name("NAME,...");
    fuzzing.add_option("--out", given_.out, "Gets a case file for each failure (.)")
        ->type_name("DIR");
    add_device(fuzzing);
    add_choice(fuzzing);
    add_json(fuzzing);
  }

  CLI::App app_{"Tests, benchmarks and tunes ONNX operators on WebGPU.", "wgk"};
  Arguments given_;
  Command chosen_ = nullptr;
};

}  // namespace
}  // namespace wgk::cli

int main(int argc, char** argv) {
  using wgk::cli::Exit;
  try {
    return wgk::cli::CommandLine().execute(argc, argv);
  } catch (const wgk::Error& error) {
    wgk::cli::complain(error.what());
    return static_cast<int>(wgk::cli::exit_for(error));
  } catch (const std::exception& error) {
    wgk::cli::complain(error.what());
    return static_cast<int>(Exit::case_failed);
  }
}
