#pragma once

#include <optional>

#include "cases/workbench.h"
#include "timing/stopwatch.h"

namespace wgk {

/// Times checked cases on one engine.
class Benchmark {
 public:
  /// Measures the device's peaks. With `cold`, no call finds its inputs in a cache.
  Benchmark(Engine& engine, bool cold, bool all_clocks = false);

  /// Fills in the result's timing, metrics and share.
  void measure(const Case& source, Workbench& workbench, const Choice& choice, Result& result);

  /// Empty on the CPU.
  [[nodiscard]] const std::optional<Peaks>& peaks() const { return peaks_; }

 private:
  double rate_of(Probe::Kind kind);
  Timing time_cold(Workbench& workbench, const Choice& choice);

  OtherClocks time_other_clocks(Workbench& workbench, const Choice& choice, const Timing& warm);

  Engine* engine_;
  bool all_clocks_;
  Stopwatch stopwatch_;
  std::optional<Peaks> peaks_;
  /// For cold timing: a copy that fills the caches with other data.
  std::optional<Probe> flush_;
};

/// Calls back to back, into the same outputs.
Timing time_warm(Stopwatch& stopwatch, Workbench& workbench, const Choice& choice,
                 const Stopwatch::Method& method = {});

}  // namespace wgk
