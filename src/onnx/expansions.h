#pragma once

// Operators that have no Op, such as ONNX's functions. A model gets other operators' nodes in their
// place. Ranks and dtypes are not known yet, so sizes come from Shape nodes, which the host
// computes.

#include <string_view>
#include <vector>

#include "onnx/node_writer.h"

namespace wgk::onnx {

/// Writes the nodes for one node of the file.
class Expander : public NodeWriter {
 public:
  Expander(graph::Graph& graph, graph::Body& body, const graph::Node& node, Call settings);

  /// The node's attributes, with their defaults.
  [[nodiscard]] const Call& settings() const { return settings_; }
  [[nodiscard]] ValueId input(std::size_t index) const;
  [[nodiscard]] std::size_t input_count() const { return node_->operands.size(); }
  [[nodiscard]] bool has_input(std::size_t index) const { return input(index) != kNoValue; }

  ValueId integer(Int value);
  ValueId integers(const Shape& values);
  /// The sizes of the axes from `start` up to `end`, as a list.
  ValueId sizes(ValueId x, Int start = 0, Int end = kMaxRank);
  ValueId size(ValueId x, Int axis) { return sizes(x, axis, axis == -1 ? kMaxRank : axis + 1); }
  /// Lists of sizes, one after another.
  ValueId joined(std::vector<ValueId> lists);
  ValueId reshaped(ValueId x, std::vector<ValueId> lists);

  /// As float32, and back to the dtype of `like`.
  ValueId widened(ValueId x);
  ValueId narrowed(ValueId x, ValueId like);

 private:
  const graph::Node* node_;
  Call settings_;
};

struct Expansion {
  std::string_view name;
  std::vector<InputSpec> inputs;
  std::vector<AttributeSpec> attributes;
  /// Gives at least the outputs that the node names.
  std::vector<ValueId> (*write)(Expander&) = nullptr;
  /// As a file has it, so empty for ONNX's own.
  std::string_view domain;
};

/// Null where there is none.
const Expansion* find_expansion(std::string_view domain, std::string_view name);

/// For make_call to check a node's attributes, and to fill in their defaults.
Op attributes_only(std::string_view name, const std::vector<AttributeSpec>& attributes);

/// `node` has the file's operands, attributes and outputs.
void expand(const Expansion& expansion, graph::Graph& graph, graph::Body& body, graph::Node node);

// Each file's own.
std::vector<Expansion> layer_expansions();
std::vector<Expansion> loss_expansions();
std::vector<Expansion> packing_expansions();
std::vector<Expansion> qlinear_expansions();

}  // namespace wgk::onnx
