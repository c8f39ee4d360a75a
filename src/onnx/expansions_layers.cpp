// A gated activation, and a grouped product.

#include "onnx/expansions.h"

namespace wgk::onnx {
namespace {

std::vector<ValueId> geglu(Expander& e) {
  const ValueId gate = e.call("Gelu", {e.input(0)}, e.settings().attributes);
  return {e.call("Mul", {gate, e.input(1)})};
}

/// Multiplies by every group and then chooses, since a copy of the weights for each token would
/// take far more memory.
std::vector<ValueId> grouped_matmul(Expander& e) {
  const ValueId groups = e.input(2);
  const Int transposed{e.settings().integer("transB") != 0};
  const ValueId all = e.call("FusedMatMul", {e.input(0), e.input(1)}, {{"transB", transposed}});
  const ValueId by_token = e.call("Transpose", {all}, {{"perm", Shape{1, 0, 2}}});
  const ValueId tuples = e.call("Unsqueeze", {groups}, {{"axes", Shape{2}}});
  const ValueId y = e.call("GatherND", {by_token, tuples}, {{"batch_dims", Int{1}}});
  return {e.has_input(3) ? e.call("Add", {y, e.call("Gather", {e.input(3), groups})}) : y};
}

}  // namespace

std::vector<Expansion> layer_expansions() {
  using enum AttributeKind;
  return {{"GeGLU", {{"A"}, {"B"}}, {{"approximate", string}}, geglu},
          {"GroupedMatMul",
           {{"input"}, {"weights"}, {"group_indices"}, {"bias", InputKind::optional}},
           {{"transB", integer, Int{0}}},
           grouped_matmul}};
}

}  // namespace wgk::onnx
