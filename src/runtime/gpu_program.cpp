#include "runtime/gpu_program.h"

#include <algorithm>
#include <utility>

#include "runtime/memory_plan.h"

namespace wgk {
namespace {

constexpr std::size_t kNoTensor = std::numeric_limits<std::size_t>::max();

/// Timestamps add about 7 us, so a quick step is repeated until it fills this many.
constexpr double kProfileSample = 1000;
constexpr double kMostRepeats = 100;

double sampled(const std::function<double(int)>& time) {
  const double once = time(1);
  const auto repeats =
      static_cast<int>(kProfileSample / std::max(once, kProfileSample / kMostRepeats));
  return repeats > 1 ? time(repeats) : once;
}

/// Whether one bind group serves both. WebGPU lets pipelines with equal layouts share it.
bool bind_alike(const Launch& a, const Launch& b) {
  const auto alike = [](const Segment& x, const Segment& y) {
    return x.slot.kind == y.slot.kind && x.slot.index == y.slot.index && x.offset == y.offset &&
           x.writes == y.writes;
  };
  return a.checks_indices == b.checks_indices && std::ranges::equal(a.segments, b.segments, alike);
}

}  // namespace

GpuProgram::GpuProgram(GpuEngine& engine, Schedule schedule, Workspace& workspace)
    : engine_(&engine),
      workspace_(&workspace),
      schedule_(std::move(schedule)),
      calls_(schedule_.calls),
      steps_(schedule_.steps.size()),
      uniforms_(engine.recorder_, schedule_.calls) {
  for (const Schedule::Step& step : schedule_.steps) {
    for (const std::size_t output : step.outputs) {
      if (output < schedule_.given) written_.push_back(output);
    }
  }
}

GpuProgram::~GpuProgram() {
  const std::scoped_lock lock(engine_->mutex_);
  for (StepState& step : steps_) release(step.groups);
  uniforms_.clear();
}

void GpuProgram::release(std::vector<Handle>& groups) noexcept {
  for (const Handle group : groups) {
    if (group != 0) engine_->recorder_.backend().release_bind_group(group);
  }
  groups.clear();
}

// What has grown once, such as a cache, will likely grow again.
void GpuProgram::reserve(std::vector<Int>& room, std::size_t index, Int bytes) {
  room.resize(std::max(room.size(), index + 1));
  if (bytes <= room[index]) return;
  const Int roomy = std::min(room[index] / 2 * 3, engine_->gpu()->limits.buffer_bytes / 4 * 4);
  room[index] = round_up(std::max(bytes, roomy), 4);
  outgrown_ = true;
}

void GpuProgram::set_call(std::size_t number, const Call& call) {
  const std::scoped_lock lock(engine_->mutex_);
  std::shared_ptr<const CompiledPlan> plan = engine_->cache_.get(call, {});
  Shared& shared = calls_[number];
  const std::vector<Launch>& launches = plan->launches;
  bool alike = shared.plan && std::ranges::equal(launches, shared.plan->launches, bind_alike);
  shared.uniforms.resize(std::max(shared.uniforms.size(), launches.size()));
  for (std::size_t i = 0; i < launches.size(); ++i) {
    const std::span<const std::byte> bytes = std::as_bytes(std::span(launches[i].uniform_words));
    if (std::ssize(bytes) > shared.uniforms[i].bytes) {
      shared.uniforms[i] = uniforms_.take(std::ssize(bytes));
      alike = false;
    }
    uniforms_.set(shared.uniforms[i], bytes);
  }
  for (std::size_t i = 0; i < call.outputs.size(); ++i) {
    reserve(shared.output_room, i, call.outputs[i].bytes());
  }
  for (std::size_t i = 0; i < plan->scratch_bytes.size(); ++i) {
    reserve(shared.scratch_room, i, plan->scratch_bytes[i]);
  }
  shared.plan = std::move(plan);
  if (!alike) rebinds_ = shared.rebinds = true;
}

void GpuProgram::plan_workspace() {
  const std::size_t first = schedule_.first_temporary();
  std::vector<Lifetime> lives(schedule_.temporaries);
  for (std::size_t i = 0; i < steps_.size(); ++i) {
    const Schedule::Step& step = schedule_.steps[i];
    const Shared& shared = calls_[step.call];
    for (const std::size_t input : step.inputs) {
      if (input >= first) lives[input - first].last = i;
    }
    for (std::size_t j = 0; j < step.outputs.size(); ++j) {
      if (step.outputs[j] >= first) lives[step.outputs[j] - first] = {shared.output_room[j], i, i};
    }
    steps_[i].scratch.clear();
    for (const Int bytes : shared.scratch_room) {
      steps_[i].scratch.push_back(lives.size());
      lives.push_back({bytes, i, i});
    }
  }
  MemoryPlan plan = plan_memory(lives);
  for (StepState& step : steps_) {
    for (std::size_t& scratch : step.scratch) scratch = plan.buffer_of[scratch];
  }
  buffer_of_ = std::move(plan.buffer_of);
  buffer_bytes_ = std::move(plan.buffer_bytes);
}

void GpuProgram::grow_workspace() {
  std::vector<Value>& buffers = workspace_->buffers;
  buffers.resize(std::max(buffers.size(), buffer_bytes_.size()));
  bool replaced = false;
  for (std::size_t i = 0; i < buffer_bytes_.size(); ++i) {
    if (!buffers[i] || buffers[i]->capacity >= buffer_bytes_[i]) continue;
    buffers[i].reset();
    replaced = true;
  }
  if (replaced) {
    ++workspace_->generation;
    // Otherwise ever longer inputs would leave a buffer of every size in the pool.
    engine_->trim();
  }
  for (std::size_t i = 0; i < buffer_bytes_.size(); ++i) {
    if (!buffers[i]) buffers[i] = engine_->allocate({DType::uint32, {buffer_bytes_[i] / 4}});
  }
}

std::size_t GpuProgram::tensor_at(std::size_t step, const Slot& slot) const {
  if (slot.kind == Slot::Kind::scratch) return kNoTensor;
  const Schedule::Step& tensors = schedule_.steps[step];
  return (slot.kind == Slot::Kind::input ? tensors.inputs : tensors.outputs)[slot.index];
}

void GpuProgram::gather_ranges(std::size_t step, std::size_t launch, std::span<const Value> given) {
  const Shared& shared = calls_[schedule_.steps[step].call];
  const Launch& planned = shared.plan->launches[launch];
  const auto memory_of = [&](const Slot& slot) -> const Value& {
    const std::size_t tensor = tensor_at(step, slot);
    if (tensor == kNoTensor) return workspace_->buffers[steps_[step].scratch[slot.index]];
    if (tensor < schedule_.given) return given[tensor];
    if (tensor < schedule_.first_temporary()) return schedule_.constants[tensor - schedule_.given];
    return workspace_->buffers[buffer_of_[tensor - schedule_.first_temporary()]];
  };
  ranges_.assign(1, shared.uniforms[launch]);
  for (const Segment& segment : planned.segments) {
    const TensorData& memory = *memory_of(segment.slot);
    const Int bytes = std::max(memory.capacity, memory.range.bytes);
    ranges_.push_back(range_of(segment, {memory.range.buffer, memory.range.offset, bytes},
                               engine_->gpu()->limits));
  }
  if (planned.checks_indices) ranges_.push_back(engine_->faults_.arm());
}

void GpuProgram::bind(std::size_t step) {
  const std::vector<Launch>& launches = calls_[schedule_.steps[step].call].plan->launches;
  std::vector<Handle>& groups = steps_[step].groups;
  release(groups);
  for (const Launch& launch : launches) {
    const bool varies =
        launch.checks_indices || std::ranges::any_of(launch.segments, [&](const Segment& segment) {
          return tensor_at(step, segment.slot) < schedule_.given;
        });
    if (!varies) gather_ranges(step, groups.size(), {});
    groups.push_back(
        varies ? 0 : engine_->recorder_.backend().create_bind_group(launch.pipeline, ranges_));
  }
}

void GpuProgram::update_bindings() {
  if (outgrown_) {
    generation_.reset();
    plan_workspace();
    outgrown_ = false;
  }
  const bool all = generation_ != workspace_->generation;
  if (!all && !rebinds_) return;
  generation_.reset();
  if (all) grow_workspace();
  for (std::size_t i = 0; i < steps_.size(); ++i) {
    if (all || calls_[schedule_.steps[i].call].rebinds) bind(i);
  }
  for (Shared& shared : calls_) shared.rebinds = false;
  rebinds_ = false;
  generation_ = workspace_->generation;
}

void GpuProgram::enqueue(std::size_t step, std::span<const Value> given) {
  const std::vector<Launch>& launches = calls_[schedule_.steps[step].call].plan->launches;
  Recorder& recorder = engine_->recorder_;
  for (std::size_t i = 0; i < launches.size(); ++i) {
    Handle group = steps_[step].groups[i];
    if (group == 0) {
      gather_ranges(step, i, given);
      group = recorder.bind_group(launches[i].pipeline, ranges_);
    }
    recorder.dispatch(launches[i].pipeline, group, launches[i].grid, launches[i].work);
  }
}

void GpuProgram::mark_outputs(std::span<const Value> given) {
  for (const std::size_t output : written_) {
    given[output]->host.reset();
    given[output]->index_error.reset();
  }
  const bool checks = std::ranges::any_of(
      calls_, [](const Shared& shared) { return shared.plan->checks_indices(); });
  std::shared_ptr<const std::string> error = engine_->faults_.error_behind(checks, given);
  if (!error || error->empty()) {
    if (auto earlier = engine_->faults_.error_behind(false, schedule_.constants)) error = earlier;
  }
  for (const std::size_t output : written_) given[output]->index_error = error;
}

void GpuProgram::run(std::span<const Value> given) {
  const std::scoped_lock lock(engine_->mutex_);
  update_bindings();
  uniforms_.flush();
  for (std::size_t step = 0; step < steps_.size(); ++step) enqueue(step, given);
  mark_outputs(given);
}

std::vector<double> GpuProgram::time_steps(std::span<const Value> given, const StepTimer& timer) {
  const std::scoped_lock lock(engine_->mutex_);
  std::vector<double> times;
  for (std::size_t step = 0; step < steps_.size(); ++step) {
    const auto time = [&](int repeats) {
      return engine_->time([&] {
        for (int i = 0; i < repeats; ++i) enqueue(step, given);
      }) / repeats;
    };
    times.push_back(timer ? timer(time) : sampled(time));
  }
  return times;
}

}  // namespace wgk
