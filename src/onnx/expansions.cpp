#include "onnx/expansions.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "core/text.h"

namespace wgk::onnx {

Expander::Expander(graph::Graph& graph, graph::Body& body, const graph::Node& node, Call settings)
    : NodeWriter(graph, body, node.name), node_(&node), settings_(std::move(settings)) {}

ValueId Expander::input(std::size_t index) const {
  return index < node_->operands.size() ? node_->operands[index] : kNoValue;
}

ValueId Expander::integer(Int value) { return graph().add_value(graph::integer_on_host(value)); }

ValueId Expander::integers(const Shape& values) {
  Array list({.dtype = DType::int64, .shape = {std::ssize(values)}});
  for (std::size_t i = 0; i < values.size(); ++i) list.set_integer(static_cast<Int>(i), values[i]);
  return constant(std::move(list));
}

ValueId Expander::sizes(ValueId x, Int start, Int end) {
  return call("Shape", {x}, {{"start", start}, {"end", end}});
}

ValueId Expander::joined(std::vector<ValueId> lists) {
  return call("Concat", std::move(lists), {{"axis", Int{0}}});
}

ValueId Expander::reshaped(ValueId x, std::vector<ValueId> lists) {
  return call("Reshape", {x, joined(std::move(lists))}, {{"allowzero", Int{1}}});
}

ValueId Expander::widened(ValueId x) { return call("Cast", {x}, {{"to", "float32"}}); }

ValueId Expander::narrowed(ValueId x, ValueId like) {
  // A Sum of one changes nothing, but refuses float64, whose precision has been lost.
  return call("Sum", {call("CastLike", {x, like})});
}

const Expansion* find_expansion(std::string_view domain, std::string_view name) {
  static const std::vector<Expansion> all = [] {
    std::vector<Expansion> made;
    for (auto* file : {layer_expansions, loss_expansions, packing_expansions, qlinear_expansions}) {
      std::ranges::move(file(), std::back_inserter(made));
    }
    return made;
  }();
  const auto found = std::ranges::find(all, name, &Expansion::name);
  return found == all.end() || found->domain != domain ? nullptr : &*found;
}

Op attributes_only(std::string_view name, const std::vector<AttributeSpec>& attributes) {
  return {.name = name, .attributes = attributes, .infer = [](const Call&) {
            return std::vector<TensorType>{};
          }};
}

void expand(const Expansion& expansion, graph::Graph& graph, graph::Body& body, graph::Node node) {
  const Op op = attributes_only(expansion.name, expansion.attributes);
  node.name = text("{} ({})", node.name, expansion.name);
  Expander expander(graph, body, node, make_call(op, node.attributes, {}));
  within(expansion.name, [&] {
    const bool variadic = expansion.inputs.back().kind == InputKind::variadic;
    if (node.operands.size() > expansion.inputs.size() && !variadic) {
      refuse("{} inputs are too many; expected {}", node.operands.size(),
             join(expansion.inputs, &InputSpec::name));
    }
    for (std::size_t i = 0; i < expansion.inputs.size(); ++i) {
      if (expander.has_input(i) || expansion.inputs[i].kind == InputKind::optional) continue;
      refuse("input {} ({}) is missing", i, expansion.inputs[i].name);
    }
    const std::vector<ValueId> results = expansion.write(expander);
    if (node.outputs.size() > results.size()) {
      refuse("it names {} outputs; expected at most {}", node.outputs.size(), results.size());
    }
    for (std::size_t i = 0; i < node.outputs.size(); ++i)
      expander.give(results[i], node.outputs[i]);
  });
}

}  // namespace wgk::onnx
