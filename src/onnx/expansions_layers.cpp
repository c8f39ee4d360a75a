// Gated activations, a grouped product, and sampling grids.

#include "onnx/expansions.h"

namespace wgk::onnx {
namespace {

std::vector<ValueId> gated(Expander& e, std::string_view activation) {
  const ValueId gate = e.call(activation, {e.input(0)}, e.settings().attributes);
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

/// A row for each point: its coordinates from -1 to 1, last axis first.
ValueId grid_points(Expander& e, ValueId extents) {
  const auto int32 = [&](ValueId x) { return e.call("Cast", {x}, {{"to", "int32"}}); };
  const ValueId reversed =
      e.call("Slice", {extents},
             {{"starts", Shape{-1}}, {"ends", Shape{-kMaxRank}}, {"steps", Shape{-1}}});
  const ValueId strides = e.call("CumProd", {reversed}, {{"axis", Int{0}}, {"exclusive", Int{1}}});
  const ValueId point =
      e.call("Unsqueeze", {e.range(e.call("ReduceProd", {extents}))}, {{"axes", Shape{1}}});
  const ValueId place =
      e.widened(e.call("Mod", {e.call("Div", {int32(point), int32(strides)}), int32(reversed)}));
  const ValueId one = e.scalar(DType::float32, 1);
  const ValueId last = e.call("Sub", {e.widened(reversed), one});
  const ValueId span =
      e.settings().flag("align_corners") ? e.call("Max", {last, one}) : e.widened(reversed);
  return e.call("Div", {e.call("Sub", {e.call("Add", {place, place}), last}), span});
}

std::vector<ValueId> affine_grid(Expander& e) {
  const auto part = [&](Int start, Int end) {
    return e.call("Slice", {e.input(1)}, {{"starts", Shape{start}}, {"ends", Shape{end}}});
  };
  const ValueId extents = part(2, kMaxRank);
  const ValueId points = grid_points(e, extents);
  const ValueId ones = e.call(
      "Expand", {e.scalar(DType::float32, 1), e.joined({e.size(points, 0), e.integers({1})})});
  const ValueId homogeneous = e.call("Concat", {points, ones}, {{"axis", Int{1}}});
  const ValueId grid =
      e.call("FusedMatMul", {homogeneous, e.widened(e.input(0))}, {{"transB", Int{1}}});
  return {e.reshaped(e.narrowed(grid, e.input(0)), {part(0, 1), extents, e.sizes(extents)})};
}

}  // namespace

std::vector<Expansion> layer_expansions() {
  using enum AttributeKind;
  return {
      {"SwiGLU", {{"A"}, {"B"}}, {{"alpha", real}}, [](Expander& e) { return gated(e, "Swish"); }},
      {"GeGLU",
       {{"A"}, {"B"}},
       {{"approximate", string}},
       [](Expander& e) { return gated(e, "Gelu"); }},
      {"GroupedMatMul",
       {{"input"}, {"weights"}, {"group_indices"}, {"bias", InputKind::optional}},
       {{"transB", integer, Int{0}}},
       grouped_matmul},
      {"AffineGrid", {{"theta"}, {"size"}}, {{"align_corners", flag, Int{0}}}, affine_grid}};
}

}  // namespace wgk::onnx
