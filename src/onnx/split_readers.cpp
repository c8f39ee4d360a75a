#include "onnx/split_readers.h"

#include <unordered_map>
#include <utility>

#include "graph/sequence.h"
#include "onnx/expansions.h"

namespace wgk::onnx {
namespace {

// A reader is expanded with its sequence's tensor and lengths, and then its own position.
constexpr std::size_t kWhole = 0;
constexpr std::size_t kLengths = 1;
constexpr std::size_t kPosition = 2;

ValueId as_list(Expander& e, ValueId numbers) {
  return e.call("Reshape", {e.call("Cast", {numbers}, {{"to", "int64"}})}, {{"shape", Shape{-1}}});
}

/// Of each piece. A single length repeats along the axis, and then the last piece may be shorter.
ValueId piece_lengths(Expander& e) {
  const ValueId whole = e.size(e.input(kWhole), e.settings().integer("axis"));
  const ValueId given = e.has_input(kLengths) ? e.input(kLengths) : e.integer(1);
  const ValueId list = as_list(e, given);
  const ValueId least = e.call("ReduceMin", {list});
  const ValueId is_single = e.call("Equal", {e.sizes(e.sizes(given)), e.integer(0)});
  const ValueId step = e.call("Where", {is_single, least, e.integer(1)});
  // Range refuses a step of 0. Reshape refuses a negative length, as a size below -1, and lengths
  // that do not add up to the axis. Only their shapes are ever computed.
  const ValueId starts =
      e.call("Range", {e.integer(0), e.call("Squeeze", {whole}), e.call("Squeeze", {step})});
  const ValueId sum = e.call("Where", {is_single, whole, e.call("ReduceSum", {list})});
  const ValueId total =
      e.call("Where", {e.call("Less", {least, e.integer(0)}), e.integer(-2), sum});
  const ValueId checked = e.sizes(e.reshaped(e.call("ConstantOfShape", {whole}), {total}));
  const ValueId count = e.call("Where", {is_single, e.sizes(starts), e.sizes(list)});
  return e.call("Min", {e.call("Expand", {list, count}), checked});
}

std::vector<ValueId> write_length(Expander& e) { return {e.call("Size", {piece_lengths(e)})}; }

std::vector<ValueId> write_piece(Expander& e) {
  const ValueId axes = e.integers({e.settings().integer("axis")});
  const ValueId position = as_list(e, e.input(kPosition));
  const ValueId lengths = piece_lengths(e);
  const ValueId end = e.call("Gather", {e.call("CumSum", {lengths, e.integer(0)}), position});
  const ValueId start = e.call("Sub", {end, e.call("Gather", {lengths, position})});
  const ValueId piece = e.call("Slice", {e.input(kWhole), start, end, axes});
  return {e.settings().flag("keepdims") ? piece : e.call("Squeeze", {piece, axes})};
}

/// Otherwise the lengths decide whether a piece keeps its axis, and only a run knows them.
bool has_fixed_rank(const graph::Node& split) {
  return split.operands[kLengths] == kNoValue ||
         split.attributes.at("keepdims") != Attribute(Int{0});
}

Expansion expansion_of(std::string_view reader) {
  Expansion expansion{.name = reader,
                      .inputs = {{"input"}, {"split", InputKind::optional}},
                      .attributes = graph::find_sequence_op("SplitToSequence")->attributes,
                      .write = reader == "SequenceAt" ? write_piece : write_length};
  if (reader == "SequenceAt") expansion.inputs.push_back({"position"});
  return expansion;
}

}  // namespace

void expand_split_readers(graph::Graph& graph, graph::Body& body) {
  std::unordered_map<ValueId, graph::Node> splits;
  for (graph::Node& node : std::exchange(body.nodes, {})) {
    for (graph::Body& inner : node.bodies) expand_split_readers(graph, inner);
    const std::string_view op = node.sequence_op == nullptr ? "" : node.sequence_op->name;
    if (op == "SplitToSequence" && has_fixed_rank(node)) splits.emplace(node.outputs[0], node);
    if ((op != "SequenceAt" && op != "SequenceLength") || !splits.contains(node.operands[0])) {
      body.nodes.push_back(std::move(node));
      continue;
    }
    graph::Node joined = splits.at(node.operands[0]);
    joined.name = node.name;
    joined.operands.insert(joined.operands.end(), node.operands.begin() + 1, node.operands.end());
    joined.outputs = node.outputs;
    expand(expansion_of(op), graph, body, std::move(joined));
  }
}

}  // namespace wgk::onnx
