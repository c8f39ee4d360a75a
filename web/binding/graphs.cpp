#include "binding/library.h"
#include "binding/values.h"
#include "graph/recording.h"

namespace wgk::web {

Library::Id Library::record(const val& examples, const val& function) {
  const auto kept = [&](const Value& stand_in) { return keep(stand_in); };
  const graph::Graph recorded =
      graph::record(*engine_, values_of(examples), [&](std::span<const Value> stand_ins) {
        return values_of(function(array_from(stand_ins, kept)));
      });
  const auto context = std::make_shared<graph::Context>(engine_);
  context->owns_weights = false;
  graphs_.emplace(++last_model_,
                  std::make_shared<graph::Routine>(context, recorded, recorded.main.inputs,
                                                   recorded.main.outputs));
  return last_model_;
}

val Library::replay(Id graph, const val& inputs) {
  return array_from(graph::Run(graphs_.at(graph), values_of(inputs)).finish().results(),
                    [&](const Value& result) { return keep(result); });
}

void Library::release_graph(Id graph) { graphs_.erase(graph); }

}  // namespace wgk::web
