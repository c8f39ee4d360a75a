#include "onnx/network.h"

#include <algorithm>
#include <utility>

#include "graph/placement.h"
#include "graph/survey.h"
#include "onnx/importer.h"

namespace wgk::onnx {
namespace {

using graph::ValueId;
using graph::Variable;

class Loader {
 public:
  Loader(Message model, const DataSource& source) : model_(read_model(model)), source_(&source) {
    Imported imported = import_model(model_, source, obstacles_);
    network_.graph = std::move(imported.graph);
    weights_ = std::move(imported.weights);
  }

  Network load(Engine& engine) && {
    read_inputs();
    drop_unused_weights();
    const std::vector<const Weight*> large = read_host_weights();
    const graph::Survey survey = graph::survey(network_.graph, surveyed_);
    for (const auto& [node, error] : survey.obstacles) obstacles_.add(node, error);
    read_outputs(survey);
    obstacles_.throw_if_any();
    for (const Weight* weight : large) {
      constant(*weight) = {
          .tensor = within(weight->name, [&] { return weight->stored.upload(*source_, engine); })};
    }
    return std::move(network_);
  }

  /// Asks the source for every weight that `load` would, and does nothing with them.
  void rehearse(const std::function<void(const StoredTensor&)>& upload) && {
    read_inputs();
    drop_unused_weights();
    for (const Weight* weight : read_host_weights())
      within(weight->name, [&] { upload(weight->stored); });
    obstacles_.throw_if_any();
  }

 private:
  Variable& constant(const Weight& weight) { return network_.graph.constants[weight.value]; }

  void read_inputs() {
    std::vector<const Weight*> fallback(network_.graph.constants.size());
    for (const Weight& weight : weights_) fallback[weight.value] = &weight;
    const std::vector<ValueId> listed = std::exchange(network_.graph.main.inputs, {});
    for (const bool optional : {false, true}) {
      network_.required_inputs = network_.inputs.size();
      for (std::size_t i = 0; i < listed.size(); ++i) {
        if ((fallback[listed[i]] != nullptr) == optional) {
          add_input(listed[i], model_.graph.inputs[i], fallback[listed[i]]);
        }
      }
    }
  }

  void add_input(ValueId value, Message message, const Weight* fallback) {
    const std::string name(read_name(message));
    obstacles_.attempt(text("input \"{}\"", name), [&] {
      std::optional<Port> port = read_port(message);
      if (!port && fallback == nullptr) refuse("it has no type");
      if (!port) port = {.name = name, .dtype = fallback->stored.type().dtype};
      network_.graph.main.inputs.push_back(value);
      network_.inputs.push_back(*port);
      if (fallback == nullptr) surveyed_.push_back(*port);
    });
  }

  void drop_unused_weights() {
    std::vector<bool> used(network_.graph.constants.size());
    for (const ValueId output : network_.graph.main.outputs) used[output] = true;
    graph::for_each_node(network_.graph.main, [&](const graph::Node& node) {
      for (const ValueId value : graph::reads_of(node)) used[value] = true;
      for (const graph::Body& body : node.bodies) {
        for (const ValueId output : body.outputs) used[output] = true;
      }
    });
    std::erase_if(weights_, [&](const Weight& weight) { return !used[weight.value]; });
  }

  /// Reads the small weights, and those that sizes follow from. The others, which it gives, get
  /// only their types.
  std::vector<const Weight*> read_host_weights() {
    std::vector<const Weight*> large;
    std::vector<Variable> all_known = network_.graph.constants;
    const Variable any = graph::on_host({});
    for (const Weight& weight : weights_) all_known[weight.value] = any;
    const std::vector<graph::Need> needs = graph::host_needs(network_.graph.main, all_known);
    for (const Weight& weight : weights_) {
      obstacles_.attempt(weight.name, [&] {
        const TensorType type = weight.stored.type();
        const bool sizes = needs[weight.value] == graph::Need::required;
        if (type.size() <= (sizes ? graph::kMaxShapeElements : kMaxHostValues)) {
          constant(weight) = graph::on_host(weight.stored.read(*source_));
        } else {
          constant(weight).tensor = std::make_shared<TensorData>(TensorData{.type = type});
          large.push_back(&weight);
        }
      });
    }
    return large;
  }

  void read_outputs(const graph::Survey& survey) {
    for (std::size_t i = 0; i < model_.graph.outputs.size(); ++i) {
      const std::string name(read_name(model_.graph.outputs[i]));
      obstacles_.attempt(text("output \"{}\"", name), [&] {
        const std::optional<Port> port = read_port(model_.graph.outputs[i]);
        const std::optional<TensorType>& found = survey.types[network_.graph.main.outputs[i]];
        if (port && found && found->dtype != port->dtype) {
          refuse("it is declared as {}, but comes out as {}", port->dtype, found->dtype);
        }
        network_.outputs.push_back(port.value_or(Port{name, found.value_or(TensorType{}).dtype}));
        network_.declared.push_back(port.has_value());
      });
    }
  }

  ModelProto model_;
  const DataSource* source_;
  Obstacles obstacles_;
  Network network_;
  std::vector<Weight> weights_;
  /// The inputs that have no initializer.
  std::vector<Port> surveyed_;
};

}  // namespace

std::vector<Piece> pieces_needed(Message model) {
  std::vector<Piece> pieces;
  const DataSource zeros{.read = [&](const Extent& extent, const TensorType& type) {
    pieces.push_back({extent, type.bytes(), true});
    return Array(type);
  }};
  Loader(model, zeros).rehearse([&](const StoredTensor& weight) {
    if (weight.sparse) (void)weight.read(zeros);
    if (const std::optional<Extent> extent = weight.extent()) {
      pieces.push_back({*extent, weight.type().bytes()});
    }
  });
  return pieces;
}

Network load_network(Message model, const DataSource& source, Engine& engine) {
  return Loader(model, source).load(engine);
}

}  // namespace wgk::onnx
