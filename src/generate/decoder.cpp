#include "generate/decoder.h"

#include <algorithm>
#include <utility>

#include "core/text.h"
#include "generate/fixed_caches.h"
#include "generate/step_graph.h"
#include "ops/registry.h"

namespace wgk::generate {
namespace {

constexpr Int kDefaultContext = 4096;

Int capacity_for(const DecoderPorts& ports, std::optional<Int> asked) {
  const Int most = ports.most_positions.value_or(kMaxElements);
  if (asked && (*asked < 1 || *asked > most)) {
    refuse("context is {}; expected 1 to {}, which is the model's limit", *asked, most);
  }
  return asked.value_or(std::min(kDefaultContext, most));
}

Value zeros(Engine& engine, TensorType type, Int positions) {
  type.shape[kPositionAxis] = positions;
  const Attributes attributes{{"input", type.shape}, {"value", to_attribute(Array({type.dtype}))}};
  return engine.call(op_named("ConstantOfShape"), attributes, {})[0];
}

}  // namespace

Decoder::Decoder(const onnx::Session& model, std::optional<Int> context)
    : context_(std::make_shared<graph::Context>(model.engine())),
      ports_(decoder_ports(model.network())),
      capacity_(capacity_for(ports_, context)) {
  const graph::Graph& whole = model.network().graph;
  const bool in_place = caches_in_place(whole, ports_);
  std::vector<Value> fixed;
  for (const CachePort& cache : ports_.caches) {
    within(text("the cache for a context of {}", capacity_), [&] {
      (in_place ? fixed : caches_)
          .push_back(zeros(*context_->engine, cache.empty, in_place ? capacity_ : 0));
    });
  }
  const auto routine = [&](bool several) {
    const graph::Graph step = step_graph(whole, ports_, fixed, several);
    return std::make_shared<graph::Routine>(context_, step, step.main.inputs, step.main.outputs);
  };
  for_one_ = routine(false);
  for_several_ = routine(true);
}

void Decoder::truncate(Int length) { length_ = std::min(length_, length); }

Value Decoder::step(const Value& tokens) {
  Engine& engine = *context_->engine;
  Array cached({.dtype = DType::int64});
  cached.set_integer(0, length_);
  std::vector<graph::Variable> inputs{{.tensor = tokens}, graph::on_host(std::move(cached))};
  for (Value& cache : caches_) {
    if (cache->type.shape[kPositionAxis] > length_) {
      const Attributes front{
          {"starts", Shape{0}}, {"ends", Shape{length_}}, {"axes", Shape{kPositionAxis}}};
      cache = engine.call(op_named("Slice"), front, {&cache, 1})[0];
    }
    inputs.push_back({.tensor = cache});
  }
  const Int count = tokens->type.size();
  const std::vector<Value> outputs =
      graph::Run(count == 1 ? for_one_ : for_several_, std::move(inputs)).finish().results();
  for (std::size_t i = 0; i < caches_.size(); ++i) {
    TensorType expected = ports_.caches[i].empty;
    expected.shape[kPositionAxis] = length_ + count;
    if (outputs[i + 1]->type == expected) continue;
    fail(ErrorKind::unsupported, "after {} tokens the model gives a cache of {}; expected {}",
         length_ + count, outputs[i + 1]->type.shape, expected.shape);
  }
  caches_.assign(outputs.begin() + 1, outputs.end());
  length_ += count;
  return outputs[0];
}

}  // namespace wgk::generate
