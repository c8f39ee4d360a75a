#include "scoreboard.h"

#include <algorithm>

#include "output.h"

namespace wgk::cli {
namespace {

std::string exact_pattern(std::string_view name) {
  std::string pattern = "^";
  for (const char c : name) {
    if (std::string_view(R"(\^$.|?*+()[]{})").find(c) != std::string_view::npos) pattern += '\\';
    pattern += c;
  }
  return pattern + "$";
}

std::string judge_text(const Result& result) {
  if (!result.judge) return "";
  if (result.judge == Judge::both) return "  judged by the file's values and the reference";
  return result.judge == Judge::file ? "  judged by the file's values"
                                     : "  judged by the reference";
}

std::string figures(const Result& result, const Timing& timing) {
  std::string line = text("{:>11} +-{:.1f}%", duration_text(timing.median), 50 * timing.spread);
  if (const std::optional<OtherClocks>& clocks = result.other_clocks) {
    line += text("  (wall {}, lone {})", duration_text(clocks->wall), duration_text(clocks->lone));
  }
  for (const Metric& metric : result.metrics) {
    line += text("  {:.{}f} {}", metric.amount, metric.amount < 100 ? 2 : 0,
                 metric.type == "gflops" ? "GFLOP/s" : "GB/s");
  }
  if (const std::optional<Share>& share = result.share) {
    line += text("  {:.0f}% of {} peak", 100 * share->fraction, share->peak);
  }
  return line;
}

}  // namespace

Scoreboard::Scoreboard(const Arguments& arguments, const Engine& engine)
    : arguments_(&arguments), report_{.cold = arguments.cold} {
  if (engine.gpu() != nullptr) report_.device = *engine.gpu();
  if (!arguments.json.empty() && !std::filesystem::is_regular_file(arguments.json)) save();
}

void Scoreboard::print(const Result& result, const std::string& prefix) const {
  const std::string indent(prefix.size() + 6, ' ');
  const std::string head =
      text("{} {} {} {}", prefix, result.status == Status::fail ? "FAIL" : name_of(result.status),
           result.op, result.name);
  const std::string note =
      judge_text(result) + (result.note.empty() ? "" : text("  ({})", result.note));
  if (const std::optional<Timing>& timing = result.timing) {
    say("{}{}\n{}{}  {}", head, note, indent, figures(result, *timing), to_string(result.choice));
  } else {
    say("{}  {}{}", head, result.choice.variant, note);
  }
  if (result.bad_input) {
    complain(text("{}: case \"{}\": {}", result.file, result.name, result.reason).c_str());
  } else if (result.status == Status::fail) {
    say("{}{}\n{}repeat with: {}", indent, result.reason, indent, repeat_command(result));
  } else if (result.status == Status::skip) {
    say("{}{}", indent, result.reason);
  }
}

std::string Scoreboard::repeat_command(const Result& result) const {
  std::vector<std::string> words{arguments_->program, "test", result.file};
  const auto option = [&](const char* name, const std::string& value) {
    if (!value.empty()) words.insert(words.end(), {name, value});
  };
  option("--op", result.op);
  option("--filter", exact_pattern(result.name));
  if (result.on_gpu && result.choice.variant != "empty")
    option("--variant", to_string(result.choice));
  if (arguments_->device != "auto") option("--device", arguments_->device);
  option("--limits", arguments_->limits);
  for (const std::string& feature : arguments_->without) option("--without", feature);
  for (const std::string& input : arguments_->inputs) option("--in", input);
  for (const std::string& shape : arguments_->shapes) option("--shape", shape);
  if (arguments_->repeats > 0) option("--repeat", std::to_string(arguments_->repeats));
  return join(words, shell_word, " ");
}

void Scoreboard::save() const {
  within(arguments_->json, [&] { write_json(arguments_->json, to_json(report_)); });
}

Exit Scoreboard::finish(bool bad_file) const {
  const std::vector<Result>& results = report_.results;
  const auto with = [&](Status status) {
    return std::ranges::count(results, status, &Result::status);
  };
  const auto on_gpu = std::ranges::count_if(
      results, [](const Result& result) { return result.status == Status::pass && result.on_gpu; });
  say("{} passed, {} failed, {} skipped; of those that passed, {} ran on the GPU and {} on the CPU",
      with(Status::pass), with(Status::fail), with(Status::skip), on_gpu,
      with(Status::pass) - on_gpu);
  if (!arguments_->json.empty()) save();
  if (bad_file || std::ranges::any_of(results, &Result::bad_input)) return Exit::bad_input;
  return with(Status::fail) > 0 ? Exit::case_failed : Exit::ok;
}

}  // namespace wgk::cli
