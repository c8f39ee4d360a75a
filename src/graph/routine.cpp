#include "graph/routine.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "graph/control.h"
#include "ops/random/streams.h"

namespace wgk::graph {
namespace {

using Nodes = std::span<const Node* const>;
using Registers = std::vector<Register>;

/// Copies nodes into a Block, and numbers their values afresh.
class BlockWriter {
 public:
  BlockWriter(const std::vector<Variable>& constants, const std::vector<Need>& needs)
      : constants_(&constants), needs_(&needs) {}

  void add(Node node) {
    for (ValueId& operand : node.operands) operand = operand == kNoValue ? operand : find(operand);
    for (ValueId& output : node.outputs) output = define(output);
    block.body.nodes.push_back(std::move(node));
  }

  ValueId find(ValueId value) {
    if (const auto found = numbers_.find(value); found != numbers_.end()) return found->second;
    const Variable& constant = (*constants_)[value];
    if (!constant) {
      inputs.push_back(value);
      return block.body.inputs.emplace_back(define(value));
    }
    if (constant.tensor) return define(value);
    // Exporters repeat small constants, which would hide that two nodes do the same.
    std::string key;
    append_info(key, constant.type(), constant.elements.get());
    const auto [entry, added] = small_.emplace(std::move(key), block.constants.size());
    return added ? define(value) : entry->second;
  }

  Block block;
  /// The block's inputs, as the graph numbers them.
  std::vector<ValueId> inputs;

 private:
  ValueId define(ValueId value) {
    block.constants.push_back((*constants_)[value]);
    block.needs.push_back((*needs_)[value]);
    return numbers_[value] = block.constants.size() - 1;
  }

  const std::vector<Variable>* constants_;
  const std::vector<Need>* needs_;
  std::unordered_map<ValueId, ValueId> numbers_;
  std::unordered_map<std::string, ValueId> small_;
};

Instruction run_block(CompiledBlock& block, Registers from, Registers to) {
  return [&block, from = std::move(from), to = std::move(to)](Frame& frame) {
    std::vector<Variable> inputs;
    inputs.reserve(from.size());
    for (const Register place : from) inputs.push_back(frame.registers[place]);
    BlockOptions options{.observe = &frame.observe};
    if (frame.target) {
      options.target = [&](std::size_t i, const TensorType& type) {
        return frame.target(to[i], type);
      };
    }
    std::vector<Variable> outputs = block.run(inputs, options);
    for (std::size_t i = 0; i < to.size(); ++i) frame.registers[to[i]] = std::move(outputs[i]);
  };
}

/// Cuts each body into blocks at its control flow and its reads, and writes the instructions.
class Compiler {
 public:
  Compiler(Routine& routine, const Graph& graph, std::span<const ValueId> inputs)
      : routine_(&routine), constants_(graph.constants) {
    for (const ValueId input : inputs) constants_[input] = {};
    needs_ = host_needs(graph.main, constants_);
  }

  void emit(const Body& body, std::span<const ValueId> outputs) {
    const std::vector<const Node*> nodes =
        with_weights_late(with_reads_together(live_nodes(body, outputs)));
    LastUses last_use;
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      for (const ValueId value : reads_of(*nodes[i])) last_use[value] = i;
    }
    for (const ValueId output : outputs) last_use[output] = nodes.size();

    // For each node, the registers that this body has set and that it is the last to read.
    std::vector<Registers> dying(nodes.size() + 1);
    for (std::size_t start = 0; start < nodes.size();) {
      const Node& first = *nodes[start];
      const std::size_t end = first.kind == Node::Kind::call ? block_end(nodes, start) : start + 1;
      const Nodes part = Nodes(nodes).subspan(start, end - start);
      std::vector<ValueId> kept;
      for (const Node* node : part) {
        for (const ValueId output : node->outputs) {
          if (last_use[output] < end) continue;
          kept.push_back(output);
          dying[last_use[output]].push_back(place_of(output));
        }
      }
      emit_reads(part);
      if (first.kind == Node::Kind::call) emit_block(part, kept);
      if (first.kind == Node::Kind::branch) emit_branch(first);
      if (first.kind == Node::Kind::loop) emit_loop(first, first.bodies[0]);
      if (first.kind == Node::Kind::sequence) {
        add(run_on_sequences(*routine_->context->engine, first, places_of(first.operands),
                             place_of(first.outputs[0])));
      }
      Registers dead;
      for (; start < end; ++start)
        dead.insert(dead.end(), dying[start].begin(), dying[start].end());
      if (!dead.empty()) add(release(std::move(dead)));
    }
  }

  Register place_of(ValueId value) {
    if (value == kNoValue) return value;
    const auto [entry, added] = places_.emplace(value, routine_->registers.size());
    if (added) routine_->registers.push_back(constants_[value]);
    return entry->second;
  }

  Registers places_of(std::span<const ValueId> values) {
    Registers places;
    for (const ValueId value : values) places.push_back(place_of(value));
    return places;
  }

  [[nodiscard]] Routine::Input input(ValueId value) const {
    const auto found = places_.find(value);
    return {found == places_.end() ? kNoValue : found->second, needs_[value] != Need::none};
  }

 private:
  using LastUses = std::unordered_map<ValueId, std::size_t>;

  /// Moves each node on weights alone to its first reader. In an earlier block it could not fuse
  /// with that reader, and a Transpose would keep a second copy of its weight.
  [[nodiscard]] std::vector<const Node*> with_weights_late(Nodes nodes) const {
    std::unordered_map<ValueId, const Node*> waiting;
    std::vector<const Node*> moved;
    const auto is_constant = [&](ValueId value) { return static_cast<bool>(constants_[value]); };
    for (const Node* node : nodes) {
      const std::vector<ValueId> reads = reads_of(*node);
      if (node->kind == Node::Kind::call && node->outputs.size() == 1 && !reads.empty() &&
          std::ranges::all_of(reads, is_constant) && needs_[node->outputs[0]] == Need::none) {
        waiting.emplace(node->outputs[0], node);
        continue;
      }
      for (const ValueId value : reads) {
        if (const auto maker = waiting.extract(value)) moved.push_back(maker.mapped());
      }
      moved.push_back(node);
    }
    for (const Node* node : nodes) {
      if (!node->outputs.empty() && waiting.contains(node->outputs[0])) moved.push_back(node);
    }
    return moved;
  }

  /// The operands whose elements the host needs, and may have to read from the device.
  [[nodiscard]] std::vector<ValueId> reads_before(const Node& node) const {
    std::vector<ValueId> values;
    for (std::size_t i = 0; i < node.operands.size(); ++i) {
      if (node.needs_elements(i) && needs_[node.operands[i]] != Need::required) {
        values.push_back(node.operands[i]);
      }
    }
    return values;
  }

  /// Moves up what a read depends on, so that reads which do not depend on each other share a wait.
  [[nodiscard]] std::vector<const Node*> with_reads_together(std::vector<const Node*> nodes) const {
    // For each value that the nodes make, the waits that must come before it.
    std::unordered_map<ValueId, Int> least;
    std::unordered_map<const Node*, Int> waits;
    Int so_far = 0;
    for (const Node* node : nodes) {
      if (node->kind != Node::Kind::call) return nodes;
      if (std::ranges::any_of(node->op->inputs, &InputSpec::updated)) return nodes;
      Int needed = 0;
      const auto follow = [&](const std::vector<ValueId>& values, Int more) {
        for (const ValueId value : values) {
          if (least.contains(value)) needed = std::max(needed, least[value] + more);
        }
      };
      follow(node->operands, 0);
      follow(reads_before(*node), 1);
      for (const ValueId output : node->outputs) least[output] = needed;
      waits[node] = so_far = std::max(so_far, needed);
    }
    // Likewise the most that may, from the last node back.
    std::unordered_map<ValueId, Int> most;
    for (const Node* node : nodes | std::views::reverse) {
      Int& own = waits[node];
      for (const ValueId output : node->outputs)
        own = std::min(own, most.emplace(output, own).first->second);
      for (const ValueId value : node->operands)
        most[value] = std::min(own, most.emplace(value, own).first->second);
      for (const ValueId value : reads_before(*node)) most[value] = least[value];
    }
    std::ranges::stable_sort(nodes, {}, [&](const Node* node) { return waits[node]; });
    return nodes;
  }

  [[nodiscard]] std::size_t block_end(Nodes nodes, std::size_t end) const {
    std::unordered_set<ValueId> made;
    for (; end < nodes.size() && nodes[end]->kind == Node::Kind::call; ++end) {
      const auto is_made = [&](ValueId value) { return made.contains(value); };
      if (std::ranges::any_of(reads_before(*nodes[end]), is_made)) break;
      made.insert(nodes[end]->outputs.begin(), nodes[end]->outputs.end());
    }
    return end;
  }

  std::size_t add(Instruction instruction) {
    routine_->code.push_back(std::move(instruction));
    return routine_->code.size() - 1;
  }

  [[nodiscard]] std::size_t here() const { return routine_->code.size(); }

  void emit_reads(Nodes nodes) {
    Registers places;
    for (const Node* node : nodes) {
      for (const ValueId value : reads_before(*node)) places.push_back(place_of(value));
    }
    std::ranges::sort(places);
    places.erase(std::ranges::unique(places).begin(), places.end());
    if (!places.empty()) add(await_elements(std::move(places)));
  }

  /// A stream is an input of its node alone, which is therefore neither folded nor merged.
  Node with_stream(Node node) {
    const std::size_t inputs = node.op->inputs.size();
    if (!random::is_random(*node.op) || node.operands.size() > inputs) return node;
    node.operands.resize(inputs, kNoValue);
    if (node.operands.back() != kNoValue) return node;
    node.operands.back() = constants_.size();
    constants_.emplace_back();
    needs_.push_back(Need::none);
    add(draw_stream(*routine_->context->engine, node.attributes.contains("seed"),
                    place_of(node.operands.back())));
    return node;
  }

  void emit_block(Nodes nodes, std::span<const ValueId> outputs) {
    BlockWriter writer(constants_, needs_);
    for (const Node* node : nodes) writer.add(with_stream(*node));
    for (const ValueId output : outputs) writer.block.body.outputs.push_back(writer.find(output));
    CompiledBlock& block =
        routine_->blocks.emplace_back(*routine_->context, std::move(writer.block));
    add(run_block(block, places_of(writer.inputs), places_of(outputs)));
  }

  /// Frees the registers that only the body could read.
  void emit_leaving(const Body& body) {
    Registers own = places_of(body.inputs);
    for (const Node& node : body.nodes) {
      for (const ValueId output : node.outputs) {
        if (places_.contains(output)) own.push_back(place_of(output));
      }
    }
    add(release(std::move(own)));
  }

  void emit_arm(const Node& node, const Body& body) {
    emit(body, body.outputs);
    add(copy(places_of(body.outputs), places_of(node.outputs)));
    emit_leaving(body);
  }

  void emit_branch(const Node& node) {
    const std::size_t test = add({});
    emit_arm(node, node.bodies[0]);
    const std::size_t skip = add({});
    routine_->code[test] = jump_unless(node.name, place_of(node.operands[0]), here());
    emit_arm(node, node.bodies[1]);
    routine_->code[skip] = jump(here());
  }

  void emit_loop(const Node& node, const Body& body) {
    // The condition, and then the carried values.
    const Registers state = places_of(std::span(body.inputs).subspan(1));
    const Registers results = places_of(body.outputs);
    const Registers outputs = places_of(node.outputs);
    const auto stacked = std::ssize(node.stacks);
    Engine& engine = *routine_->context->engine;

    add(begin_loop(node, place_of(node.operands[0])));
    add(copy(places_of(std::span(node.operands).subspan(1)), state));
    const std::size_t top = add(await_elements({state[0]}));
    const std::size_t test = add({});
    emit(body, body.outputs);
    add(collect(engine, node.name, {results.end() - stacked, results.end()}));
    add(copy({results.begin(), results.end() - stacked}, state));
    add(iterate(top));
    routine_->code[test] = test_loop(node.name, place_of(body.inputs[0]), state[0], here());
    add(copy({state.begin() + 1, state.end()}, {outputs.begin(), outputs.end() - stacked}));
    add(end_loop(engine, node.name, {outputs.end() - stacked, outputs.end()}));
    emit_leaving(body);
  }

  Routine* routine_;
  std::vector<Variable> constants_;
  std::vector<Need> needs_;
  std::unordered_map<ValueId, Register> places_;
};

}  // namespace

Routine::Routine(std::shared_ptr<Context> shared, const Graph& graph,
                 std::span<const ValueId> input_values, std::span<const ValueId> output_values)
    : context(std::move(shared)) {
  Compiler compiler(*this, graph, input_values);
  compiler.emit(graph.main, output_values);
  outputs = compiler.places_of(output_values);
  for (const ValueId value : input_values) inputs.push_back(compiler.input(value));
}

}  // namespace wgk::graph
