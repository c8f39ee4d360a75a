#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cases/case_file.h"
#include "core/capabilities.h"

namespace wgk {

/// Of one call, in microseconds.
struct Timing {
  double median = 0;
  /// The distance between the samples' quartiles, over the median.
  double spread = 0;
  Int samples = 0;
  Int calls_per_sample = 0;
};

/// Of one call, in microseconds, by the two clocks that other runtimes can be timed with too.
struct OtherClocks {
  /// From enqueueing the first of `wall_calls` calls until the last has finished.
  double wall = 0;
  Int wall_calls = 0;
  /// With timestamps around that call alone.
  double lone = 0;
};

/// A call's rate over the device's measured best, for the resource that it uses most of.
struct Share {
  /// "copy", "fma" or "tensor".
  std::string peak;
  double fraction = 0;
};

enum class Status : std::uint8_t { pass, fail, skip };
std::string_view name_of(Status status);

/// Where a case's expected values come from. With `both`, the file gives some outputs' values.
enum class Judge : std::uint8_t { file, reference, both };
std::string_view name_of(Judge judge);

/// One case, run one way.
struct Result {
  std::string op;
  std::string name;
  std::string file;
  Status status = Status::pass;
  /// It failed because the case is malformed, or its call invalid.
  bool bad_input = false;
  bool on_gpu = false;
  Choice choice;
  /// Empty where no values were compared.
  std::optional<Judge> judge;
  /// Why it did not pass.
  std::string reason;
  /// What else a reader should know.
  std::string note;
  std::optional<Timing> timing;
  std::optional<OtherClocks> other_clocks;
  /// Rates: GFLOP/s or GB/s.
  std::vector<Metric> metrics;
  std::optional<Share> share;
};

/// The best rates that probes reach on a device.
struct Peaks {
  double copy_bytes_per_us = 0;
  double fma_flops_per_us = 0;
  /// 0 without tensor cores.
  double tensor_flops_per_us = 0;
};

/// What `--json` writes. docs/formats.md describes it.
struct Report {
  /// Empty for the CPU.
  std::optional<Capabilities> device;
  std::optional<Peaks> peaks;
  bool cold = false;
  std::vector<Result> results;
};

constexpr Int kReportVersion = 1;

Json to_json(const Capabilities& device);
Json to_json(const Result& result);
Json to_json(const Report& report);

}  // namespace wgk
