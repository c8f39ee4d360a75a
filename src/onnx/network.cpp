#include "onnx/network.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>
#include <utility>

#include "core/text.h"
#include "onnx/dialect.h"
#include "ops/registry.h"

namespace wgk::onnx {
namespace {

/// Turns names into numbers, and uploads each weight when it is first used.
class Loader {
 public:
  Loader(const Outline& outline, const DataSource& external, Engine& engine)
      : outline_(&outline), external_(&external), engine_(&engine) {}

  Network load() && {
    for (const Message message : outline_->inputs) {
      define(
          network_.inputs.emplace_back(within("input", [&] { return read_port(message); })).name);
    }
    for (std::size_t i = 0; i < outline_->nodes.size(); ++i) {
      const Node& node = outline_->nodes[i];
      const std::string name = node.name.empty() ? text("node {}", i) : std::string(node.name);
      within(name, [&] { add(node, name); });
    }
    for (const Message message : outline_->outputs) {
      within("output", [&] {
        network_.output_tensors.push_back(
            find(network_.outputs.emplace_back(read_port(message)).name));
      });
    }
    return std::move(network_);
  }

 private:
  std::size_t add_tensor(Value weight = nullptr) {
    network_.weights.push_back(std::move(weight));
    return network_.weights.size() - 1;
  }

  std::size_t add_weight(const Array& array) {
    Value weight = engine_->keep(array);
    if (array.size() <= kMaxHostValues) weight->host = array;
    return add_tensor(std::move(weight));
  }

  std::size_t define(std::string_view name, const Array* value = nullptr) {
    const auto [entry, added] = numbers_.emplace(name, 0);
    if (!added || outline_->initializers.contains(name)) refuse("\"{}\" is defined twice", name);
    return entry->second = value != nullptr ? add_weight(*value) : add_tensor();
  }

  std::size_t find(std::string_view name) {
    if (const auto found = numbers_.find(std::string(name)); found != numbers_.end()) {
      return found->second;
    }
    const auto stored = outline_->initializers.find(name);
    if (stored == outline_->initializers.end()) {
      refuse("\"{}\" is no input, initializer or output of an earlier node", name);
    }
    return numbers_[std::string(name)] = within(text("initializer \"{}\"", name), [&] {
             return add_weight(read_tensor(stored->second, *external_));
           });
  }

  void add(const Node& node, const std::string& name) {
    Network::Operation operation{.name = name, .op = op_for(*outline_, node)};
    for (const Message message : node.attributes) {
      const auto [entry, added] = operation.attributes.insert(read_attribute(message, *external_));
      if (!added) refuse("attribute {} is given twice", entry->first);
    }
    if (node.op == "Constant" && node.outputs.size() == 1 && node.inputs.empty()) {
      define(node.outputs[0],
             evaluate(make_call(*operation.op, operation.attributes, {}), {}).data());
      return;
    }
    for (const std::string_view input : node.inputs) {
      operation.inputs.push_back(input.empty() ? std::nullopt : std::optional(find(input)));
    }
    for (const std::string_view output : node.outputs) {
      operation.outputs.push_back(output.empty() ? std::nullopt : std::optional(define(output)));
    }
    operation.outputs.resize(adapt_node(*operation.op, outline_->opsets.at(node.domain),
                                        node.inputs, node.outputs, operation.attributes));
    network_.operations.push_back(std::move(operation));
  }

  const Outline* outline_;
  const DataSource* external_;
  Engine* engine_;
  std::unordered_map<std::string, std::size_t> numbers_;
  Network network_;
};

std::vector<bool> tensors_deciding_shapes(const Network& network) {
  std::vector<bool> decides(network.weights.size());
  for (const Network::Operation& each : network.operations | std::views::reverse) {
    const std::vector<InputSpec>& specs = each.op->inputs;
    const bool passes_on = each.op->origin != Origin::host &&
                           std::ranges::any_of(each.outputs, [&](const auto& output) {
                             return output && decides[*output];
                           });
    for (std::size_t i = 0; i < each.inputs.size(); ++i) {
      const bool attribute = i < specs.size() && specs[i].kind == InputKind::attribute;
      if (each.inputs[i] && (attribute || passes_on)) decides[*each.inputs[i]] = true;
    }
  }
  return decides;
}

}  // namespace

Network load_network(const Outline& outline, const DataSource& external, Engine& engine) {
  check_support(outline);
  Network network = Loader(outline, external, engine).load();
  network.decides_shapes = tensors_deciding_shapes(network);
  return network;
}

const Array* Network::deciding_values(std::size_t input, const TensorData& given) const {
  return decides_shapes[input] && stays_on_host(given.type) && given.host ? &*given.host : nullptr;
}

graph::Trace Network::trace(std::span<const Value> given) const {
  graph::Trace trace;
  std::vector<graph::Wire> wire_of(weights.size());
  for (std::size_t i = 0; i < given.size(); ++i) {
    wire_of[i] = trace.inputs.emplace_back(trace.add_wire({.type = given[i]->type}));
    if (const Array* values = deciding_values(i, *given[i])) trace.wires.back().known = *values;
  }
  for (std::size_t i = 0; i < weights.size(); ++i) {
    if (weights[i]) wire_of[i] = trace.add_constant(weights[i]);
  }
  for (const Operation& operation : operations) {
    within(operation.name, [&] {
      graph::Operands operands;
      for (const std::optional<std::size_t>& input : operation.inputs) {
        operands.push_back(input ? std::optional(wire_of[*input]) : std::nullopt);
      }
      graph::Step step = trace.step_for(*operation.op, operation.attributes, operands);
      step.name = operation.name;
      const std::vector<graph::Wire> results = trace.add_step(std::move(step));
      if (results.size() != operation.outputs.size()) {
        refuse("it names {} outputs, but {} gives {}", operation.outputs.size(), operation.op->name,
               results.size());
      }
      for (std::size_t i = 0; i < results.size(); ++i) {
        if (operation.outputs[i]) wire_of[*operation.outputs[i]] = results[i];
      }
    });
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const DType dtype =
        trace.wires[trace.outputs.emplace_back(wire_of[output_tensors[i]])].type.dtype;
    if (dtype != outputs[i].dtype) {
      refuse("output \"{}\" is declared as {}, but comes out as {}", outputs[i].name,
             outputs[i].dtype, dtype);
    }
  }
  return trace;
}

}  // namespace wgk::onnx
