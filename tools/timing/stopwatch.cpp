#include "timing/stopwatch.h"

#include <algorithm>
#include <chrono>
#include <cmath>

namespace wgk {
namespace {

// All in microseconds.
constexpr double kWarmUp = 500'000;
/// Long enough that the 7 us which timestamps add do not show.
constexpr double kSample = 2000;
/// A slow call gets only the fewest samples.
constexpr double kMostTime = 300'000;

constexpr Int kMostCalls = 500;
constexpr std::size_t kFewestSamples = 3;
/// From this many samples on, a spread below kQuiet ends the sampling.
constexpr std::size_t kEnoughSamples = 7;
constexpr double kQuiet = 0.01;
/// A spin that takes this much longer than the fastest shows that the clock has fallen.
constexpr double kSlowClock = 1.1;

Timing summary(std::vector<double> samples, Int calls) {
  std::ranges::sort(samples);
  const double median = samples[samples.size() / 2];
  const double range = samples[samples.size() * 3 / 4] - samples[samples.size() / 4];
  return {.median = median,
          .spread = median > 0 ? range / median : 0,
          .samples = std::ssize(samples),
          .calls_per_sample = calls};
}

double wall_time(Engine& engine, const std::function<void()>& work) {
  engine.wait();
  const auto start = std::chrono::steady_clock::now();
  work();
  engine.wait();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
      .count();
}

}  // namespace

Stopwatch::Stopwatch(Engine& engine) : engine_(&engine) {
  if (engine.gpu() != nullptr && engine.gpu()->kind != AdapterKind::software) {
    spin_.emplace(engine, Probe::Kind::spin);
  }
}

void Stopwatch::spin_for(double microseconds) {
  if (!spin_) return;
  const double runs = std::clamp(microseconds / std::max(fastest_spin_, 20.0), 1.0, 1000.0);
  for (int run = 0; run < static_cast<int>(runs); ++run) spin_->run();
  engine_->submit();
}

// The probe is one chain of dependent arithmetic, so its time tells the clock's speed.
double Stopwatch::time_of_spin() {
  constexpr int kRuns = 16;
  return engine_->time([&] {
    for (int run = 0; run < kRuns; ++run) spin_->run();
  }) / kRuns;
}

void Stopwatch::warm_up() {
  if (!spin_) return;
  const bool first = fastest_spin_ == 0;
  for (int round = 0; round * 3 * kSample < kWarmUp; ++round) {
    spin_for(2 * kSample);
    const double spin = time_of_spin();
    if (!first && spin < 1.02 * fastest_spin_) return;
    if (fastest_spin_ == 0 || spin < fastest_spin_) fastest_spin_ = spin;
  }
}

// A driver may lower the clock some time after the idleness that caused it.
Timing Stopwatch::measure(const std::function<void(Int)>& call, const Method& method) {
  const Timing timing = measure_once(call, method);
  if (!spin_) return timing;
  spin_for(kSample);
  return time_of_spin() < kSlowClock * fastest_spin_ ? timing : measure_once(call, method);
}

Timing Stopwatch::measure_once(const std::function<void(Int)>& call, const Method& method) {
  const auto sample = [&](Int calls) {
    // The device spins while the host records the calls.
    spin_for(kSample);
    if (method.prepare) method.prepare();
    const auto all = [&] {
      for (Int i = 0; i < calls; ++i) call(i);
    };
    const double total = method.wall_clock ? wall_time(*engine_, all) : engine_->time(all);
    return total / static_cast<double>(calls);
  };
  const auto calls_for = [](double each) {
    return static_cast<Int>(std::clamp(kSample / std::max(each, 1e-3), 1.0, double{kMostCalls}));
  };
  warm_up();
  Int calls = method.calls_per_sample;
  if (calls == 0) calls = calls_for(sample(1));
  if (method.calls_per_sample == 0 && calls > 1) calls = calls_for(sample(calls));

  std::vector<double> samples;
  for (double spent = 0; std::ssize(samples) < method.most_samples;) {
    spent += samples.emplace_back(sample(calls)) * static_cast<double>(calls);
    if (samples.size() >= kFewestSamples && spent > kMostTime) break;
    if (samples.size() >= kEnoughSamples && summary(samples, calls).spread < kQuiet) break;
  }
  return summary(samples, calls);
}

}  // namespace wgk
