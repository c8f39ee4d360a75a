#include "wgk/graph.h"

#include "api/access.h"
#include "core/text.h"
#include "graph/recording.h"
#include "graph/run.h"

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
  std::shared_ptr<const graph::Routine> routine;
  std::vector<TensorType> types;
};

Graph::Graph(const std::vector<Tensor>& examples, const Function& function) {
  const std::vector<Value> values = values_of(examples);
  if (values.empty() || !values[0]) refuse("Graph: at least one example input is needed");
  const std::shared_ptr<Engine>& engine = values[0]->engine;
  expect_on(*engine, values);
  const graph::Graph recorded = graph::record(
      *engine, values,
      [&](std::span<const Value> stand_ins) { return values_of(function(tensors_of(stand_ins))); });
  const auto context = std::make_shared<graph::Context>(engine);
  context->owns_weights = false;
  state_ = std::make_shared<State>();
  state_->routine = std::make_shared<graph::Routine>(context, recorded, recorded.main.inputs,
                                                     recorded.main.outputs);
  for (const Value& value : values) state_->types.push_back(value->type);
}

std::vector<Tensor> Graph::run(const std::vector<Tensor>& inputs) const {
  if (!state_) refuse("this Graph was moved from");
  const std::vector<Value> values = values_of(inputs);
  const std::vector<TensorType>& types = state_->types;
  if (values.size() != types.size()) {
    refuse("Graph: {} inputs were given; it was recorded with {}", values.size(), types.size());
  }
  expect_on(*state_->routine->context->engine, values);
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i]->type == types[i]) continue;
    refuse("Graph: input {} is {} {}; it was recorded with {} {}", i, inputs[i].dtype(),
           inputs[i].shape(), types[i].dtype, types[i].shape);
  }
  return tensors_of(graph::Run(state_->routine, values).finish().results());
}

}  // namespace wgk
