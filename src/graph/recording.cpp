#include "graph/recording.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "core/text.h"

namespace wgk::graph {
namespace {

struct StandIn : TensorData {
  Wire wire = 0;
};

[[noreturn]] void refuse_stand_in() {
  refuse("this Tensor is a stand-in from recording a Graph, and has no values; use Graph::run");
}

/// The engine of stand-ins. It runs nothing, and writes each call into a trace.
class Recording final : public Engine {
 public:
  explicit Recording(Engine& target) : target_(target.shared_from_this()) {}

  Value add_input(const TensorType& type) {
    return stand_in(trace_->inputs.emplace_back(trace_->add_wire({.type = type})));
  }

  Trace finish(std::span<const Value> outputs) {
    const std::scoped_lock lock(mutex_);
    for (const Value& output : outputs) {
      if (!output || (output->engine.get() != this && output->engine != target_)) {
        refuse("output {} is not on the examples' Device", trace_->outputs.size());
      }
      trace_->outputs.push_back(wire_of(output));
    }
    return *std::exchange(trace_, std::nullopt);
  }

  [[nodiscard]] bool records_for(const Engine& other) const override {
    return &other == target_.get();
  }

  std::vector<Value> run(const Call& call, std::span<const Value> inputs,
                         const RunOptions& options) override {
    const std::scoped_lock lock(mutex_);
    if (!trace_ || !options.outputs.empty()) refuse_stand_in();
    Step step{.name = text("recorded call {}", calls_++), .call = call};
    for (const Value& input : inputs) step.inputs.push_back(wire_of(input));
    std::vector<Value> outputs;
    for (const Wire wire : trace_->add_step(std::move(step))) outputs.push_back(stand_in(wire));
    return outputs;
  }

  [[nodiscard]] const Capabilities* gpu() const override { return target_->gpu(); }
  Value upload(const TensorType&, std::span<const std::byte>) override { refuse_stand_in(); }
  Plan plan(const Call&, const Choice&) override { refuse_stand_in(); }
  void read(const TensorData&, std::span<std::byte>) override { refuse_stand_in(); }
  void submit() override {}
  void wait() override {}
  double time(const std::function<void()>&) override { refuse_stand_in(); }
  MemoryUse memory() override { return {}; }
  void trim() override {}

 private:
  Value stand_in(Wire wire) {
    auto value = std::make_shared<StandIn>();
    value->engine = shared_from_this();
    value->type = trace_->wires[wire].type;
    value->host = trace_->wires[wire].known;
    value->wire = wire;
    return value;
  }

  Wire wire_of(const Value& value) {
    if (value->engine == target_) return trace_->add_constant(value);
    return static_cast<const StandIn&>(*value).wire;
  }

  std::shared_ptr<Engine> target_;
  std::mutex mutex_;
  /// Empty once the recording is over.
  std::optional<Trace> trace_ = Trace();
  Int calls_ = 0;
};

}  // namespace

Trace record(Engine& engine, std::span<const Value> examples,
             const std::function<std::vector<Value>(std::span<const Value>)>& function) {
  if (dynamic_cast<Recording*>(&engine) != nullptr) refuse_stand_in();
  const auto recording = std::make_shared<Recording>(engine);
  std::vector<Value> stand_ins;
  for (const Value& example : examples) stand_ins.push_back(recording->add_input(example->type));
  return recording->finish(function(stand_ins));
}

}  // namespace wgk::graph
