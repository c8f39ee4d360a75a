#include "graph/recording.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "core/text.h"
#include "graph/inference.h"
#include "ops/random/streams.h"
#include "runtime/program.h"

namespace wgk::graph {
namespace {

struct StandIn : TensorData {
  ValueId id = 0;
};

[[noreturn]] void refuse_stand_in() {
  refuse("this Tensor is a stand-in from recording a Graph, and has no values; use Graph::run");
}

bool is_small_and_known(const Value& value) {
  return value->host && value->type.size() <= kMaxHostValues;
}

/// A call on shapes and small constants is computed at once, so that it can give a later one's
/// sizes. Empty for any other.
std::vector<Array> known_results(const Call& call, std::span<const Value> inputs) {
  if (largest_output(call) > kMaxHostValues || random::is_random(*call.op)) return {};
  if (call.op->origin == Origin::host) return evaluate(call, {});
  if (call.op->reference == nullptr) return {};
  if (!std::ranges::all_of(inputs, is_small_and_known)) return {};
  std::vector<const Array*> arrays;
  for (const Value& input : inputs) arrays.push_back(&*input->host);
  return evaluate(call, arrays);
}

/// The engine of stand-ins. It runs nothing, and makes a node of each call.
class Recording final : public Engine {
 public:
  explicit Recording(Engine& target) : target_(target.shared_from_this()) {
    // This refuses a target that is itself a recording.
    target.allocate({.shape = {0}});
  }

  Value add_input(const TensorType& type) {
    return stand_in(graph_->main.inputs.emplace_back(graph_->add_value()), type);
  }

  Graph finish(std::span<const Value> outputs) {
    const std::scoped_lock lock(mutex_);
    for (const Value& output : outputs) {
      if (!output || (output->engine.get() != this && output->engine != target_)) {
        refuse("output {} is not on the examples' Device", graph_->main.outputs.size());
      }
      graph_->main.outputs.push_back(id_of(output));
    }
    return *std::exchange(graph_, std::nullopt);
  }

  [[nodiscard]] bool records_for(const Engine& other) const override {
    return &other == target_.get();
  }

  std::vector<Value> run(const Call& call, std::span<const Value> inputs,
                         const RunOptions& options) override {
    const std::scoped_lock lock(mutex_);
    if (!graph_ || !options.outputs.empty()) refuse_stand_in();
    Node node{
        .name = text("recorded call {}", calls_++), .op = call.op, .attributes = call.attributes};
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      node.operands.resize(call.operand_index[i], kNoValue);
      node.operands.push_back(id_of(inputs[i]));
    }
    std::vector<Array> known = known_results(call, inputs);
    std::vector<Value> outputs;
    for (std::size_t i = 0; i < call.outputs.size(); ++i) {
      node.outputs.push_back(graph_->add_value(known.empty() ? Variable{} : on_host(known[i])));
      outputs.push_back(stand_in(node.outputs[i], call.outputs[i]));
      if (!known.empty()) outputs[i]->host = std::move(known[i]);
    }
    if (known.empty()) graph_->main.nodes.push_back(std::move(node));
    return outputs;
  }

  [[nodiscard]] const Capabilities* gpu() const override { return target_->gpu(); }
  Value upload(const TensorType&, std::span<const std::byte>) override { refuse_stand_in(); }
  Value allocate(const TensorType&) override { refuse_stand_in(); }
  std::unique_ptr<Program> compile(Schedule, Workspace&) override { refuse_stand_in(); }
  Plan plan(const Call&, const Choice&) override { refuse_stand_in(); }
  void read(const TensorData&, std::span<std::byte>) override { refuse_stand_in(); }
  void submit() override {}
  void wait() override {}
  double time(const std::function<void()>&) override { refuse_stand_in(); }
  MemoryUse memory() override { return {}; }
  void trim() override {}

 private:
  Value stand_in(ValueId id, const TensorType& type) {
    auto value = std::make_shared<StandIn>();
    value->engine = shared_from_this();
    value->type = type;
    value->id = id;
    return value;
  }

  ValueId id_of(const Value& value) {
    if (value->engine != target_) return static_cast<const StandIn&>(*value).id;
    Variable weight = is_small_and_known(value) ? on_host(*value->host) : Variable{};
    weight.tensor = value;
    return graph_->add_value(std::move(weight));
  }

  std::shared_ptr<Engine> target_;
  std::mutex mutex_;
  /// Empty once the recording is over.
  std::optional<Graph> graph_ = Graph();
  Int calls_ = 0;
};

}  // namespace

Graph record(Engine& engine, std::span<const Value> examples,
             const std::function<std::vector<Value>(std::span<const Value>)>& function) {
  const auto recording = std::make_shared<Recording>(engine);
  std::vector<Value> stand_ins;
  for (const Value& example : examples) stand_ins.push_back(recording->add_input(example->type));
  return recording->finish(function(stand_ins));
}

}  // namespace wgk::graph
