#include "graph/replay.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "core/text.h"
#include "graph/fusion/fuse.h"
#include "runtime/gpu_engine.h"

namespace wgk::graph {
namespace {

/// Timestamps add about 7 us, so a quick step is repeated until it fills this many.
constexpr double kProfileSample = 1000;
constexpr double kMostRepeats = 100;

TensorType words(Int bytes) { return {.dtype = DType::uint32, .shape = {ceil_div(bytes, 4)}}; }

/// A tensor at the start of a buffer that someone else keeps alive.
Value tenant_of(const TensorData& buffer, TensorType type) {
  auto tenant = std::make_shared<TensorData>();
  tenant->engine = buffer.engine;
  tenant->range = {.buffer = buffer.range.buffer, .bytes = round_up(type.bytes(), 4)};
  tenant->type = std::move(type);
  return tenant;
}

}  // namespace

Replay::Replay(std::shared_ptr<Engine> engine, Trace trace)
    : engine_(std::move(engine)),
      gpu_(dynamic_cast<GpuEngine*>(engine_.get())),
      trace_(std::move(trace)),
      last_use_(trace_.wires.size()) {
  fuse(trace_, *engine_);
  for (std::size_t i = 0; i < trace_.steps.size(); ++i) {
    for (const Wire input : trace_.steps[i].inputs) last_use_[input] = i;
  }
  for (const Wire output : trace_.outputs) last_use_[output] = trace_.steps.size();
  upload_constants();
  if (gpu_ != nullptr) place_tensors();
}

void Replay::upload_constants() {
  const auto upload = [&](const std::vector<Wire>& wires) {
    for (const Wire wire : wires) {
      Facts& facts = trace_.wires[wire];
      if (facts.known && !facts.tensor) facts.tensor = engine_->upload(*facts.known);
    }
  };
  for (const Step& step : trace_.steps) upload(step.inputs);
  upload(trace_.outputs);
}

void Replay::place_tensors() {
  const std::size_t end = trace_.steps.size();
  // A view keeps its input's memory in use.
  std::vector<std::size_t> needed_until = last_use_;
  for (const Step& step : trace_.steps | std::views::reverse) {
    if (!step.is_view()) continue;
    std::size_t& until = needed_until[step.inputs[0]];
    until = std::max(until, needed_until[step.outputs[0]]);
  }
  places_.resize(end);
  for (std::size_t i = 0; i < end; ++i) {
    const Step& step = trace_.steps[i];
    if (step.is_view()) continue;
    const auto place = [&](Int bytes, std::size_t last) {
      lifetimes_.push_back({.bytes = round_up(bytes, 4), .first = i, .last = std::max(i, last)});
      return lifetimes_.size() - 1;
    };
    for (const Wire output : step.outputs) {
      const Int bytes = trace_.wires[output].type.bytes();
      std::optional<std::size_t>& placed = places_[i].outputs.emplace_back();
      if (bytes > 0 && needed_until[output] < end) placed = place(bytes, needed_until[output]);
    }
    const Plan plan = within(step.name, [&] { return engine_->plan(step.call, {}); });
    for (const Int bytes : plan.scratch_bytes) places_[i].scratch.push_back(place(bytes, i));
  }
  layout_ = lay_out(lifetimes_);
}

void Replay::grow(Workspace& workspace) const {
  const std::vector<Int>& sizes = layout_.buffer_bytes;
  workspace.resize(std::max(workspace.size(), sizes.size()));
  bool outgrown = false;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (!workspace[i] || workspace[i]->range.bytes >= sizes[i]) continue;
    workspace[i].reset();
    outgrown = true;
  }
  // Otherwise ever longer inputs would leave a buffer of every size in the pool.
  if (outgrown) engine_->trim();
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (!workspace[i]) workspace[i] = gpu_->allocate(words(sizes[i]));
  }
}

RunOptions Replay::targets_of(std::size_t step, const Workspace& workspace) const {
  RunOptions options;
  if (gpu_ == nullptr) return options;
  const auto buffer = [&](std::size_t life) -> const TensorData& {
    return *workspace[layout_.buffer_of[life]];
  };
  for (const std::optional<std::size_t>& life : places_[step].outputs) {
    const TensorType& type = trace_.steps[step].call.outputs[options.outputs.size()];
    options.outputs.push_back(life ? tenant_of(buffer(*life), type) : gpu_->allocate(type));
  }
  for (const std::size_t life : places_[step].scratch) {
    options.scratch.push_back(tenant_of(buffer(life), words(lifetimes_[life].bytes)));
  }
  return options;
}

std::vector<Value> Replay::walk(std::span<const Value> inputs, Workspace& workspace,
                                const Visit& visit) const {
  grow(workspace);
  std::vector<Value> values(trace_.wires.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) values[trace_.inputs[i]] = inputs[i];
  const auto gather = [&](const std::vector<Wire>& wires) {
    std::vector<Value> found;
    found.reserve(wires.size());
    for (const Wire wire : wires) {
      found.push_back(values[wire] ? values[wire] : trace_.wires[wire].tensor);
    }
    return found;
  };
  for (std::size_t i = 0; i < trace_.steps.size(); ++i) {
    const Step& step = trace_.steps[i];
    within(step.name, [&] {
      const std::vector<Value> operands = gather(step.inputs);
      const RunOptions options = targets_of(i, workspace);
      std::vector<Value> results;
      visit(step, [&] { results = engine_->run(step.call, operands, options); });
      for (std::size_t j = 0; j < results.size(); ++j) values[step.outputs[j]] = results[j];
    });
    for (const Wire input : step.inputs) {
      if (last_use_[input] == i) values[input].reset();
    }
  }
  return gather(trace_.outputs);
}

std::vector<Value> Replay::run(std::span<const Value> inputs, Workspace& workspace) const {
  return walk(inputs, workspace, [](const Step&, const auto& enqueue) { enqueue(); });
}

std::vector<NodeTime> Replay::profile(std::span<const Value> inputs, Workspace& workspace) const {
  std::vector<NodeTime> times;
  run(inputs, workspace);  // Compiles the shaders.
  walk(inputs, workspace, [&](const Step& step, const auto& enqueue) {
    if (step.is_view()) return enqueue();
    double each = engine_->time(enqueue);
    const auto repeats =
        static_cast<int>(kProfileSample / std::max(each, kProfileSample / kMostRepeats));
    if (repeats > 1) {
      each = engine_->time([&] {
        for (int i = 0; i < repeats; ++i) enqueue();
      }) / repeats;
    }
    times.push_back(
        {.name = step.name, .op = std::string(step.call.op->name), .microseconds = each});
  });
  // Reports an index that was out of range.
  engine_->wait();
  return times;
}

}  // namespace wgk::graph
