#include "runtime/gpu_engine.h"

#include <algorithm>
#include <array>

#include "core/planner.h"
#include "core/text.h"
#include "runtime/gpu_program.h"

namespace wgk {
namespace {

/// On each side of a guarded tensor. A multiple of WebGPU's binding alignment.
constexpr Int kGuardBytes = 256;

/// A NaN as float32, and twice over as float16.
std::vector<std::byte> poison(Int bytes) {
  constexpr std::array<std::uint8_t, 4> kPattern{0xA5, 0xFE, 0xC3, 0x7F};
  std::vector<std::byte> filled(static_cast<std::size_t>(bytes));
  for (std::size_t i = 0; i < filled.size(); ++i) filled[i] = std::byte{kPattern.at(i % 4)};
  return filled;
}

/// A guarded tensor's range takes in the guard after it. Otherwise WebGPU itself would drop a
/// stray write, and the guard could never change.
bool has_guards(const TensorData& tensor) {
  return tensor.range.bytes > round_up(tensor.type.bytes(), 4);
}

}  // namespace

struct GpuEngine::Tensors {
  std::span<const Value> inputs;
  std::vector<Value> outputs;
  std::vector<Value> scratch;

  [[nodiscard]] const TensorData& at(const Slot& slot) const {
    if (slot.kind == Slot::Kind::input) return *inputs[slot.index];
    return *(slot.kind == Slot::Kind::output ? outputs : scratch)[slot.index];
  }
};

GpuEngine::GpuEngine(std::unique_ptr<Backend> backend, PlanSource plans)
    : recorder_(std::move(backend)),
      pool_(recorder_),
      faults_(recorder_),
      cache_(recorder_, faults_, std::move(plans)) {}

std::unique_ptr<Program> GpuEngine::compile(Schedule schedule, Workspace& workspace) {
  return std::make_unique<GpuProgram>(*this, std::move(schedule), workspace);
}

Value GpuEngine::allocate(const TensorType& type, bool guarded, Sizing sizing,
                          std::span<const Handle> preferred) {
  check_fits(type, gpu()->limits);
  auto value = std::make_shared<TensorData>();
  value->engine = shared_from_this();
  value->type = type;
  const Int bytes = round_up(type.bytes(), 4);
  if (bytes == 0) return value;

  const std::scoped_lock lock(mutex_);
  const bool room = bytes + 2 * kGuardBytes <= gpu()->limits.buffer_bytes;
  const Int guard = guarded && room ? kGuardBytes : 0;
  const BufferRange buffer = pool_.acquire(bytes + 2 * guard, sizing, preferred);
  value->lease = std::shared_ptr<void>(nullptr, [this, buffer](void*) {
    const std::scoped_lock releasing(mutex_);
    pool_.release(buffer);
  });
  value->range = {.buffer = buffer.buffer, .offset = guard, .bytes = bytes + guard};
  if (!guarded) value->capacity = buffer.bytes;
  if (guarded) recorder_.write(buffer.buffer, 0, poison(bytes + 2 * guard));
  return value;
}

Value GpuEngine::adopt(const TensorType& type, const std::function<BufferRange(Backend&)>& take) {
  const std::scoped_lock lock(mutex_);
  const BufferRange range = take(recorder_.backend());
  const auto give_back = [this, range](void*) {
    const std::scoped_lock releasing(mutex_);
    recorder_.destroy_buffer(range.buffer);
  };
  return std::make_shared<TensorData>(TensorData{
      .engine = shared_from_this(), .type = type, .range = range, .lease = {nullptr, give_back}});
}

Value GpuEngine::upload(const TensorType& type, std::span<const std::byte> bytes) {
  const std::scoped_lock lock(mutex_);
  Value value = allocate(type);
  fill(*value, bytes);
  return value;
}

Value GpuEngine::keep(const Array& array) {
  const std::scoped_lock lock(mutex_);
  Value value = allocate(array.type(), false, Sizing::exact);
  fill(*value, array.bytes());
  return value;
}

void GpuEngine::fill(TensorData& tensor, std::span<const std::byte> bytes) {
  if (!bytes.empty()) recorder_.write(tensor.range.buffer, tensor.range.offset, bytes);
  if (stays_on_host(tensor.type)) {
    std::ranges::copy(bytes, tensor.host.emplace(tensor.type).bytes().begin());
  }
}

Value GpuEngine::run_on_host(const Call& call, const RunOptions& options) {
  return within(call.op->name, [&] {
    Value output = options.outputs.empty() ? allocate(call.outputs[0]) : options.outputs[0];
    output->index_error.reset();
    fill(*output, evaluate(call, {})[0].bytes());
    return output;
  });
}

Plan GpuEngine::plan(const Call& call, const Choice& choice) {
  const std::scoped_lock lock(mutex_);
  return cache_.plan(call, choice);
}

void GpuEngine::prepare(const Call& call) {
  const std::scoped_lock lock(mutex_);
  if (call.op->origin == Origin::kernels) cache_.get(call, {});
}

std::vector<Value> GpuEngine::run(const Call& call, std::span<const Value> inputs,
                                  const RunOptions& options) {
  const std::scoped_lock lock(mutex_);
  if (call.op->origin == Origin::view) return {view_of(*inputs[0], call.outputs[0])};
  if (call.op->origin == Origin::host) return {run_on_host(call, options)};
  CompiledPlan& compiled = *cache_.get(call, options.choice);
  Tensors tensors{.inputs = inputs, .outputs = options.outputs};
  within(call.op->name, [&] {
    for (std::size_t i = tensors.outputs.size(); i < call.outputs.size(); ++i) {
      tensors.outputs.push_back(allocate(call.outputs[i], options.guarded));
    }
    for (const Int bytes : compiled.scratch_bytes) {
      tensors.scratch.push_back(allocate({DType::uint32, {ceil_div(bytes, 4)}}, options.guarded));
    }
    for (Launch& launch : compiled.launches) enqueue(launch, tensors);
    for (const Value& output : tensors.outputs) {
      output->host.reset();
      output->index_error = faults_.error_behind(compiled.checks_indices(), inputs);
    }
    if (!options.guarded) return;
    for (const Value& output : tensors.outputs) check_guards(*output, "an output");
    for (const Value& scratch : tensors.scratch) check_guards(*scratch, "scratch memory");
  });
  return std::move(tensors.outputs);
}

void GpuEngine::enqueue(Launch& launch, const Tensors& tensors) {
  ranges_.assign(1, cache_.uniforms_of(launch));
  for (const Segment& segment : launch.segments) {
    ranges_.push_back(range_of(segment, tensors.at(segment.slot).range, gpu()->limits));
  }
  if (launch.checks_indices) ranges_.push_back(faults_.arm());
  recorder_.dispatch(launch.pipeline, recorder_.bind_group(launch.pipeline, ranges_), launch.grid,
                     launch.work);
}

void GpuEngine::check_guards(const TensorData& tensor, std::string_view what) {
  if (!has_guards(tensor)) return;
  std::vector<std::byte> found(kGuardBytes);
  for (const Int offset : {Int{0}, tensor.range.bytes}) {
    recorder_.backend().read(tensor.range.buffer, offset, found);
    if (found != poison(kGuardBytes)) {
      fail(ErrorKind::internal, "a kernel wrote {} {}", offset == 0 ? "before" : "past the end of",
           what);
    }
  }
}

void GpuEngine::read(const TensorData& tensor, std::span<std::byte> out) {
  const std::scoped_lock lock(mutex_);
  faults_.check({.buffer = tensor.range.buffer, .offset = tensor.range.offset, .out = out});
  // The read that met the error may have been of another tensor, on another thread.
  if (tensor.index_error && !tensor.index_error->empty()) {
    refuse("{}. This tensor may come from that call, so compute it again", *tensor.index_error);
  }
}

void GpuEngine::submit() {
  const std::scoped_lock lock(mutex_);
  recorder_.submit();
}

void GpuEngine::wait() {
  const std::scoped_lock lock(mutex_);
  recorder_.wait();
  faults_.check();
}

double GpuEngine::time(const std::function<void()>& work) {
  const std::scoped_lock lock(mutex_);
  return recorder_.time(work);
}

MemoryUse GpuEngine::memory() {
  const std::scoped_lock lock(mutex_);
  return pool_.memory();
}

void GpuEngine::trim() {
  const std::scoped_lock lock(mutex_);
  pool_.trim_to(0);
}

}  // namespace wgk
