#include "graph/placement.h"

#include <algorithm>

#include "core/dtype.h"
#include "core/text.h"
#include "graph/sequence.h"
#include "ops/random/streams.h"

namespace wgk::graph {
namespace {

/// WebGPU has no float64, and exporters use it to divide sizes.
bool casts_to_float64(const Node& node) {
  constexpr Int kOnnxDouble = 11;
  const auto to = node.attributes.find("to");
  return node.is("Cast") && to != node.attributes.end() &&
         (to->second == Attribute(kOnnxDouble) || to->second == Attribute("float64"));
}

/// Browsers get no references for the layers of networks, whose results seldom give a size.
bool host_may_compute(const Op& op) { return op.reference != nullptr && !random::is_random(op); }

/// Follows what the host needs back to where it comes from.
class Demand {
 public:
  explicit Demand(std::span<const Variable> constants) : sources_(constants.size()) {
    for (const Variable& constant : constants) {
      from_sizes_.push_back(constant.elements != nullptr);
      from_weights_.push_back(constant && !constant.elements);
    }
  }

  void add(const Node& node) {
    for (std::size_t i = 0; i < node.operands.size(); ++i) {
      if (node.needs_elements(i)) roots_.push_back(node.operands[i]);
    }
    if (node.kind == Node::Kind::call) add_call(node);
    if (node.kind == Node::Kind::loop) add_loop(node, node.bodies[0]);
    if (node.kind == Node::Kind::sequence && node.sequence_op->name != "SequenceLength") {
      sources_[node.outputs[0]] = reads_of(node);
    }
    if (node.kind != Node::Kind::branch) return;
    for (const Body& body : node.bodies) {
      for (std::size_t i = 0; i < node.outputs.size(); ++i) {
        sources_[node.outputs[i]].push_back(body.outputs[i]);
      }
    }
  }

  std::vector<Need> needs() && {
    std::vector<Need> needs(size());
    std::vector<ValueId> strict = roots_;
    std::erase_if(strict, [&](ValueId value) { return !from_sizes_[value]; });
    spread(std::move(strict), Need::required, needs);
    spread(std::move(roots_), Need::wanted, needs);
    return needs;
  }

 private:
  [[nodiscard]] std::size_t size() const { return from_sizes_.size(); }

  void add_call(const Node& node) {
    const std::vector<ValueId> reads =
        node.op->origin == Origin::host ? std::vector<ValueId>() : reads_of(node);
    const bool sizes =
        host_may_compute(*node.op) &&
        std::ranges::all_of(reads, [&](ValueId v) -> bool { return from_sizes_[v]; });
    const bool weights =
        std::ranges::any_of(reads, [&](ValueId v) -> bool { return from_weights_[v]; });
    for (const ValueId output : node.outputs) {
      from_sizes_[output] = sizes;
      from_weights_[output] = weights;
      if (!weights) sources_[output] = reads;
      if (sizes && casts_to_float64(node)) roots_.push_back(output);
    }
  }

  void add_loop(const Node& node, const Body& body) {
    roots_.push_back(body.outputs[0]);
    for (std::size_t i = 2; i < body.inputs.size(); ++i) {
      sources_[body.inputs[i]] = {node.operands[i], body.outputs[i - 1]};
      sources_[node.outputs[i - 2]] = {body.inputs[i]};
    }
  }

  void spread(std::vector<ValueId> values, Need need, std::vector<Need>& needs) const {
    while (!values.empty()) {
      const ValueId value = values.back();
      values.pop_back();
      if (needs[value] != Need::none) continue;
      needs[value] = need;
      values.insert(values.end(), sources_[value].begin(), sources_[value].end());
    }
  }

  std::vector<bool> from_sizes_;
  std::vector<bool> from_weights_;
  std::vector<std::vector<ValueId>> sources_;
  std::vector<ValueId> roots_;
};

/// How large a result the host computes. -1 where it computes none.
Int host_limit(const Node& node, const Infos& infos, const std::vector<Need>& needs,
               const std::vector<bool>& constant) {
  if (node.op->origin == Origin::host) return kMaxElements;
  if (std::ranges::any_of(node.op->inputs, &InputSpec::updated)) return -1;
  if (!host_may_compute(*node.op)) return -1;
  Need need = Need::none;
  for (const ValueId output : node.outputs) need = std::max(need, needs[output]);
  bool steady = true;
  bool float64 = false;
  for (std::size_t i = 0; i < node.operands.size(); ++i) {
    const ValueId operand = node.operands[i];
    if (operand == kNoValue) continue;
    if (!infos[operand].elements) return -1;
    steady = steady && (constant[operand] || !node.needs_elements(i));
    float64 = float64 || infos[operand].type.dtype == DType::float64;
  }
  if (need == Need::required || float64) return kMaxShapeElements;
  // What grows with the sizes, such as a mask, would cost the host more in every run. A slice
  // is no larger than its source.
  return steady || node.is("Slice") || need == Need::wanted ? kMaxHostValues : -1;
}

}  // namespace

std::vector<Need> host_needs(const Body& main, std::span<const Variable> constants) {
  Demand demand(constants);
  for_each_node(main, [&](const Node& node) { demand.add(node); });
  return std::move(demand).needs();
}

Placed place(const Node& node, const Infos& infos, const std::vector<Need>& needs,
             const std::vector<bool>& constant) {
  const Int limit = host_limit(node, infos, needs, constant);
  Placed placed{.call = call_of(node, infos, limit >= 0)};
  const Int largest = largest_output(placed.call);
  if (largest > limit && limit == kMaxShapeElements) {
    fail(ErrorKind::unsupported,
         "{}: arithmetic on sizes or in float64 would give {} elements; the limit is {}",
         node.op->name, largest, limit);
  }
  placed.on_host = largest <= limit;
  if (placed.on_host) placed.most_elements = limit;
  placed.outputs =
      outputs_of(placed.call, placed.on_host ? elements_of(node, placed.call, infos) : Elements());
  placed.constant = placed.on_host && std::ranges::all_of(node.operands, [&](ValueId operand) {
                      return operand == kNoValue || constant[operand];
                    });
  return placed;
}

}  // namespace wgk::graph
