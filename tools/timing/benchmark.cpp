#include "timing/benchmark.h"

#include <algorithm>

namespace wgk {
namespace {

/// The calls of one cold sample each have their own inputs: this many, or this much in all.
constexpr Int kMostColdCalls = 64;
constexpr Int kColdBytes = 512 * kMiB;

Int bytes_of(const Call& call) {
  Int bytes = 0;
  for (const TensorType& type : call.inputs) bytes += type.bytes();
  for (const TensorType& type : call.outputs) bytes += type.bytes();
  return bytes;
}

Share share_of(const Peaks& peaks, const Call& call, const Plan& plan, double microseconds) {
  const bool tensor = std::ranges::any_of(plan.dispatches, &Dispatch::uses_matrices);
  const double flops = call.op->flops != nullptr ? call.op->flops(call) : 0;
  const double arithmetic = flops / (tensor ? peaks.tensor_flops_per_us : peaks.fma_flops_per_us);
  const double memory = static_cast<double>(bytes_of(call)) / peaks.copy_bytes_per_us;
  if (memory >= arithmetic) return {.peak = "copy", .fraction = memory / microseconds};
  return {.peak = tensor ? "tensor" : "fma", .fraction = arithmetic / microseconds};
}

}  // namespace

Benchmark::Benchmark(Engine& engine, bool cold, bool all_clocks)
    : engine_(&engine), all_clocks_(all_clocks), stopwatch_(engine) {
  if (engine.gpu() == nullptr) return;
  peaks_ = {.copy_bytes_per_us = rate_of(Probe::Kind::copy),
            .fma_flops_per_us = rate_of(Probe::Kind::fma),
            .tensor_flops_per_us = engine.gpu()->matrix ? rate_of(Probe::Kind::tensor) : 0};
  if (cold) flush_.emplace(engine, Probe::Kind::copy);
}

double Benchmark::rate_of(Probe::Kind kind) {
  const Probe probe(*engine_, kind);
  return probe.work() / stopwatch_.measure([&](Int) { probe.run(); }, {.most_samples = 5}).median;
}

void Benchmark::measure(const Case& source, Workbench& workbench, const Choice& choice,
                        Result& result) {
  if (&workbench.engine() != engine_) return;
  // The GPU's timestamps see nothing of a result that the host works out.
  const bool on_host = workbench.call().op->origin == Origin::host;
  const Timing timing = flush_ && !on_host
                            ? time_cold(workbench, choice)
                            : time_warm(stopwatch_, workbench, choice, {.wall_clock = on_host});
  result.timing = timing;
  if (all_clocks_) result.other_clocks = time_other_clocks(workbench, choice, timing);
  if (timing.median <= 0) return;
  for (const Metric& metric : source.metrics) {
    result.metrics.push_back({.type = metric.type, .amount = metric.amount / timing.median / 1000});
  }
  if (peaks_) {
    const Call& call = workbench.call();
    result.share = share_of(*peaks_, call, engine_->plan(call, choice), timing.median);
  }
}

OtherClocks Benchmark::time_other_clocks(Workbench& workbench, const Choice& choice,
                                         const Timing& warm) {
  // Enough that the one wait at the end hardly counts.
  const Int calls = std::min<Int>(4 * warm.calls_per_sample, 1000);
  const auto as_users_call = [&](Int) {
    engine_->run(workbench.call(), workbench.inputs(), {.choice = choice});
  };
  const Stopwatch::Method wall{.most_samples = 5, .calls_per_sample = calls, .wall_clock = true};
  return {
      .wall = stopwatch_.measure(as_users_call, wall).median,
      .wall_calls = calls,
      .lone = time_warm(stopwatch_, workbench, choice, {.most_samples = 7, .calls_per_sample = 1})
                  .median};
}

Timing Benchmark::time_cold(Workbench& workbench, const Choice& choice) {
  const Call& call = workbench.call();
  const Int calls = std::clamp<Int>(kColdBytes / (bytes_of(call) + 1), 1, kMostColdCalls);
  std::vector<std::vector<Value>> inputs(static_cast<std::size_t>(calls));
  for (const Value& input : workbench.inputs()) {
    const Array values = engine_->download(*input);
    for (std::vector<Value>& copies : inputs) copies.push_back(engine_->upload(values));
  }
  // One output for all: calls that shared nothing would overlap, and seem faster than they are.
  RunOptions options{.choice = choice};
  options.outputs = engine_->run(call, inputs.front(), options);
  const auto run = [&](Int iteration) {
    engine_->run(call, inputs[static_cast<std::size_t>(iteration)], options);
  };
  const auto flush = [&] {
    if (flush_) flush_->run();
  };
  return stopwatch_.measure(run, {.calls_per_sample = calls, .prepare = flush});
}

Timing time_warm(Stopwatch& stopwatch, Workbench& workbench, const Choice& choice,
                 const Stopwatch::Method& method) {
  RunOptions options{.choice = choice};
  const auto run = [&](Int) {
    return workbench.engine().run(workbench.call(), workbench.inputs(), options);
  };
  options.outputs = run(0);
  return stopwatch.measure(run, method);
}

}  // namespace wgk
