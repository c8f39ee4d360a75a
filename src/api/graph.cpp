#include "wgk/graph.h"

#include <mutex>

#include "api/access.h"
#include "core/text.h"
#include "graph/recording.h"
#include "graph/replay.h"

namespace wgk {
namespace {

void expect_on(const Engine& engine, std::span<const Value> inputs) {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i] || inputs[i]->engine.get() != &engine) {
      refuse("Graph: input {} is not on the first example's Device ({})", i, engine.name());
    }
  }
}

}  // namespace

struct Graph::State {
  State(const std::shared_ptr<Engine>& device, graph::Trace trace)
      : engine(device), replay(device, std::move(trace)) {}

  std::shared_ptr<Engine> engine;
  graph::Replay replay;
  std::vector<TensorType> types;
  std::mutex mutex;
  graph::Workspace workspace;
};

Graph::Graph(const std::vector<Tensor>& examples, const Function& function) {
  const std::vector<Value> values = values_of(examples);
  if (values.empty() || !values[0]) refuse("Graph: at least one example input is needed");
  const std::shared_ptr<Engine>& engine = values[0]->engine;
  expect_on(*engine, values);
  state_ = std::make_shared<State>(
      engine, graph::record(*engine, values, [&](std::span<const Value> stand_ins) {
        return values_of(function(tensors_of(stand_ins)));
      }));
  for (const Value& value : values) state_->types.push_back(value->type);
}

std::vector<Tensor> Graph::run(const std::vector<Tensor>& inputs) const {
  if (!state_) refuse("this Graph was moved from");
  const std::vector<Value> values = values_of(inputs);
  const std::vector<TensorType>& types = state_->types;
  if (values.size() != types.size()) {
    refuse("Graph: {} inputs were given; it was recorded with {}", values.size(), types.size());
  }
  expect_on(*state_->engine, values);
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i]->type == types[i]) continue;
    refuse("Graph: input {} is {} {}; it was recorded with {} {}", i, inputs[i].dtype(),
           inputs[i].shape(), types[i].dtype, types[i].shape);
  }
  const std::scoped_lock lock(state_->mutex);
  return tensors_of(state_->replay.run(values, state_->workspace));
}

}  // namespace wgk
