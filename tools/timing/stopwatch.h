#pragma once

#include <functional>
#include <optional>

#include "cases/report.h"
#include "timing/probes.h"

namespace wgk {

/// Times calls with the GPU's clock held up. docs/speed.md gives the method.
class Stopwatch {
 public:
  struct Method {
    Int most_samples = 15;
    /// 0: as many as take about two milliseconds.
    Int calls_per_sample = 0;
    /// Counts the host's time too, even where the device has timestamps.
    bool wall_clock = false;
    /// Enqueued before each sample, and not timed.
    std::function<void()> prepare;
  };

  explicit Stopwatch(Engine& engine);

  /// `call` enqueues the work, and gets the number of the call within its sample. Where the
  /// clock is low afterwards, a second measurement takes the first one's place.
  Timing measure(const std::function<void(Int)>& call, const Method& method);

  /// Returns when the clock is as high as it has ever been seen, or after half a second.
  void warm_up();

 private:
  Timing measure_once(const std::function<void(Int)>& call, const Method& method);
  void spin_for(double microseconds);
  double time_of_spin();

  Engine* engine_;
  /// Empty where there is no clock to hold.
  std::optional<Probe> spin_;
  /// 0 before the first warm-up.
  double fastest_spin_ = 0;
};

}  // namespace wgk
