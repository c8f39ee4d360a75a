#include "generate/decoder_ports.h"

#include <algorithm>
#include <map>

#include "core/text.h"
#include "graph/survey.h"

namespace wgk::generate {
namespace {

using graph::Node;

constexpr std::string_view kPast = "past_key_values";

class Reader {
 public:
  explicit Reader(const onnx::Network& network)
      : network_(&network),
        survey_(graph::survey(network.graph,
                              std::span(network.inputs).first(network.required_inputs))) {}

  DecoderPorts read() && {
    graph::for_each_node(network_->graph.main, [&](const Node& node) { learn_head_size(node); });
    for (std::size_t i = 0; i < network_->required_inputs; ++i) {
      add_input(network_->inputs[i], network_->graph.main.inputs[i]);
    }
    ports_.logits = output_named("logits");
    if (ports_.tokens.value == kNoValue || ports_.caches.empty()) {
      refuse("the model has no input {}; expected a decoder that was exported with its cache",
             ports_.caches.empty() ? "past_key_values.0.key" : "input_ids");
    }
    const Port& logits = *std::ranges::find(network_->outputs, "logits", &Port::name);
    if (logits.shape && !logits.shape->empty() && logits.shape->back() > 0) {
      ports_.vocabulary = logits.shape->back();
    }
    graph::for_each_node(network_->graph.main, [&](const Node& node) { learn_positions(node); });
    return std::move(ports_);
  }

 private:
  [[nodiscard]] ValueId output_named(const std::string& name) const {
    const auto found = std::ranges::find(network_->outputs, name, &Port::name);
    if (found == network_->outputs.end()) refuse("the model has no output {}", name);
    return network_->graph.main
        .outputs[static_cast<std::size_t>(found - network_->outputs.begin())];
  }

  void add_input(const Port& port, ValueId value) {
    const std::map<std::string_view, Input*> plain{{"input_ids", &ports_.tokens},
                                                   {"attention_mask", &ports_.mask},
                                                   {"position_ids", &ports_.positions},
                                                   {"use_cache_branch", &ports_.has_cache}};
    if (const auto found = plain.find(port.name); found != plain.end()) {
      *found->second = {value, port.dtype};
    } else if (port.name.starts_with(kPast)) {
      ports_.caches.push_back(
          {value, output_named("present" + port.name.substr(kPast.size())), empty_cache(port)});
    } else {
      fail(ErrorKind::unsupported,
           "the model takes \"{}\"; a generator has only input_ids, attention_mask, position_ids, "
           "use_cache_branch and {}",
           port.name, kPast);
    }
  }

  [[nodiscard]] TensorType empty_cache(const Port& port) const {
    Shape shape = port.shape.value_or(Shape{});
    if (shape.size() == 4 && head_sizes_.contains(port.size_names[3])) {
      shape[3] = head_sizes_.at(port.size_names[3]);
    }
    if (shape.size() != 4 || shape[0] > 1 || shape[1] < 0 || shape[kPositionAxis] >= 0 ||
        shape[3] < 0) {
      fail(ErrorKind::unsupported,
           "input \"{}\" has shape {}; expected [batch, heads, positions, features], with only "
           "the batch and the positions left free",
           port.name, shape);
    }
    return {port.dtype, {1, shape[1], 0, shape[3]}};
  }

  /// GenAI's builder leaves the size of a head free, under one name for all layers.
  void learn_head_size(const Node& node) {
    if (node.op == nullptr || !node.is("GroupQueryAttention") || node.operands.size() <= kPastKey)
      return;
    const std::vector<ValueId>& inputs = network_->graph.main.inputs;
    const auto input = std::ranges::find(inputs, node.operands[kPastKey]);
    if (input == inputs.end() || node.operands[0] == kNoValue) return;
    const Port& port = network_->inputs[static_cast<std::size_t>(input - inputs.begin())];
    const std::optional<TensorType>& query = survey_.types[node.operands[0]];
    if (!query || query->rank() == 0 || port.size_names.size() != 4 || port.size_names[3].empty())
      return;
    const auto count = [&](const char* name) {
      const auto found = node.attributes.find(name);
      const Int* number =
          found == node.attributes.end() ? nullptr : std::get_if<Int>(&found->second);
      return number == nullptr ? 1 : std::clamp<Int>(*number, 1, kMaxElements);
    };
    const bool packed = node.operands[1] == kNoValue;
    const Int heads = count("num_heads") + (packed ? 2 * count("kv_num_heads") : 0);
    head_sizes_.emplace(port.size_names[3], query->shape.back() / heads);
  }

  /// A table of rotations or of embeddings has a row for each position.
  void learn_positions(const Node& node) {
    if (node.op == nullptr) return;
    const auto limit_by = [&](std::size_t operand) {
      if (operand >= node.operands.size() || node.operands[operand] == kNoValue) return;
      const graph::Variable& table = network_->graph.constants[node.operands[operand]];
      if (!table || table.type().rank() != 2) return;
      ports_.most_positions =
          std::min(ports_.most_positions.value_or(kMaxElements), table.type().shape[0]);
    };
    const auto reads_positions = [&](std::size_t operand) {
      return operand < node.operands.size() && node.operands[operand] != kNoValue &&
             node.operands[operand] == ports_.positions.value;
    };
    for (std::size_t i = 0; i < node.op->inputs.size(); ++i) {
      if (node.op->inputs[i].name == "cos_cache") limit_by(i);
    }
    if (node.is("Gather") && reads_positions(1)) limit_by(0);
  }

  const onnx::Network* network_;
  graph::Survey survey_;
  std::map<std::string, Int> head_sizes_;
  DecoderPorts ports_;
};

}  // namespace

DecoderPorts decoder_ports(const onnx::Network& network) { return Reader(network).read(); }

}  // namespace wgk::generate
