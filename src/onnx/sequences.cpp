#include "onnx/sequences.h"

#include <algorithm>
#include <utility>

#include "core/text.h"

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
  const bool keeps_axis = e.has_input(kLengths) || e.settings().flag("keepdims");
  return {keeps_axis ? piece : e.call("Squeeze", {piece, axes})};
}

Expansion expansion_of(std::string_view reader) {
  Expansion expansion{.name = reader,
                      .inputs = {{"input"}, {"split", InputKind::optional}},
                      .attributes = {{"axis", AttributeKind::integer, Int{0}},
                                     {"keepdims", AttributeKind::flag, Int{1}}},
                      .write = reader == "SequenceAt" ? write_piece : write_length};
  if (reader == "SequenceAt") expansion.inputs.push_back({"position"});
  return expansion;
}

}  // namespace

void Sequences::add(graph::Node split) {
  if (split.operands.empty() || split.operands.size() > kPosition || split.outputs.size() != 1) {
    refuse("SplitToSequence: it has {} inputs and {} outputs; expected 1 or 2, and 1",
           split.operands.size(), split.outputs.size());
  }
  split.operands.resize(kPosition, kNoValue);
  splits_.emplace(split.outputs[0], split);
}

bool Sequences::read(std::string_view op, const graph::Node& reader, graph::Graph& graph,
                     graph::Body& body) const {
  const auto split = splits_.find(reader.operands.empty() ? kNoValue : reader.operands[0]);
  if (split == splits_.end() || (op != "SequenceAt" && op != "SequenceLength")) return false;
  graph::Node joined = split->second;
  joined.name = reader.name;
  joined.operands.insert(joined.operands.end(), reader.operands.begin() + 1, reader.operands.end());
  joined.outputs = reader.outputs;
  expand(expansion_of(op), graph, body, std::move(joined));
  return true;
}

void Sequences::check_uses(const graph::Body& main, Obstacles& obstacles) const {
  const auto check = [&](const std::vector<ValueId>& values, std::string_view where) {
    if (std::ranges::none_of(values, [&](ValueId it) { return splits_.contains(it); })) return;
    obstacles.add(where, Error(ErrorKind::unsupported,
                               "it takes or gives a sequence; wgk supports one only as an input of "
                               "SequenceAt or SequenceLength"));
  };
  check(main.outputs, "the model");
  graph::for_each_node(main, [&](const graph::Node& node) {
    check(node.operands, node.name);
    for (const graph::Body& body : node.bodies) check(body.outputs, node.name);
  });
}

}  // namespace wgk::onnx
