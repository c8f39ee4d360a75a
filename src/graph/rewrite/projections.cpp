// One wide product fills more cores than three narrow ones, and takes a third of their launches.
// The attention then reads Q, K and V as ranges of that product's heads.

#include <algorithm>
#include <array>

#include "graph/rewrite/rules.h"
#include "ops/registry.h"

namespace wgk::graph {
namespace {

/// The joined weights are a second copy, and larger products fill the cores by themselves.
constexpr Int kMostJoinedBytes = 16 * kMiB;

/// An operand that is Reshape(x * weights + bias), from [batch, position, column] to heads.
struct Projection {
  std::size_t operand = 0;
  const Step* product = nullptr;
  /// What scales the product, and can scale the scores instead.
  double factor = 1;

  [[nodiscard]] ValueId x() const { return product->inputs[0]; }
  [[nodiscard]] Int columns() const { return product->call.outputs[0].shape.back(); }
  [[nodiscard]] bool has_bias() const { return product->inputs.size() > 2; }
  [[nodiscard]] bool is_transposed() const {
    return product->call.has("transB") && product->call.flag("transB");
  }
};

/// Whether `step` is x * weights + bias, with constant weights, at most transposed.
bool is_linear_layer(const Editor& editor, const Step& step) {
  const Call& call = step.call;
  const auto is_one = [&](const char* name) { return !call.has(name) || call.real(name) == 1; };
  if (step.op->family != "matmul" || !is_one("alpha") || !is_one("beta") ||
      call.has("activation") || (call.has("transA") && call.flag("transA"))) {
    return false;
  }
  const auto is_constant = [&](ValueId value) { return editor.is_constant(value); };
  return call.inputs[0].rank() == 3 && call.inputs[1].rank() == 2 &&
         std::all_of(step.inputs.begin() + 1, step.inputs.end(), is_constant) &&
         (step.inputs.size() == 2 || call.inputs[2].shape == Shape{call.outputs[0].shape.back()});
}

std::optional<Projection> projection_of(Editor& editor, const Step& attention,
                                        std::size_t operand) {
  const ValueId heads = attention.inputs[operand];
  const Step* reshape = editor.sole_maker(heads, "Reshape");
  if (reshape == nullptr) return std::nullopt;
  Editor::Scaled rows{.value = reshape->inputs[0]};
  if (operand < 2 && editor.uses(rows.value) == 1) {
    rows = editor.scaling(editor.maker(rows.value)).value_or(rows);
  }
  const Step* product = editor.maker(rows.value);
  if (product == nullptr || editor.uses(rows.value) != 1 || !is_linear_layer(editor, *product)) {
    return std::nullopt;
  }
  const Shape traced = editor.type(heads).shape;
  const bool parts_rows = editor.assume(heads, [heads, traced, rows](const Infos& infos) {
    const Shape& shape = infos[rows.value].type.shape;
    return infos[heads].type.shape == Shape{shape[0], shape[1], traced[2], traced[3]};
  });
  const Call& call = attention.call;
  const char* axes = std::array{"q_axes", "k_axes", "v_axes"}.at(operand);
  if (!parts_rows || !call.has(axes) || call.integers(axes)[1] != 2) return std::nullopt;
  return Projection{.operand = operand, .product = product, .factor = rows.factor};
}

/// The products side by side, as [batch, position, head, feature].
ValueId joined_heads(Editor& editor, const Step& last, const std::vector<Projection>& siblings,
                     Int features) {
  const DType dtype = last.call.inputs[0].dtype;
  const bool transposed = siblings[0].is_transposed();
  std::vector<ValueId> weights;
  std::vector<ValueId> biases;
  Int columns = 0;
  for (const Projection& each : siblings) {
    weights.push_back(each.product->inputs[1]);
    biases.push_back(each.has_bias() ? each.product->inputs[2]
                                     : editor.add_constant(Array({dtype, {each.columns()}})));
    columns += each.columns();
  }
  const auto side_by_side = [&](const std::vector<ValueId>& values, Int axis) {
    return editor.insert(last, op_named("Concat"), {{"axis", axis}}, values);
  };
  std::vector operands{siblings[0].x(), side_by_side(weights, transposed ? 0 : 1)};
  if (std::ranges::any_of(siblings, &Projection::has_bias)) {
    operands.push_back(side_by_side(biases, 0));
  }
  const ValueId rows =
      editor.insert(last, op_named("FusedProduct"), {{"transB", Int{transposed}}}, operands);
  editor.maker(rows)->name = siblings[0].product->name;
  return editor.insert(last, op_named("Reshape"),
                       {{"shape", Shape{0, 0, columns / features, features}}}, {rows});
}

}  // namespace

void fuse_projections(Editor& editor, Step& last) {
  if (!last.is("FusedAttention")) return;
  // K is in both kinds of family: with Q and V, or in cross-attention with V alone.
  const std::optional<Projection> k = projection_of(editor, last, 1);
  const Int features = last.call.inputs[1].shape[3];
  if (!k || k->columns() == 0) return;
  std::vector<Projection> siblings;
  Int bytes = 0;
  for (std::size_t operand = 0; operand < 3; ++operand) {
    const std::optional<Projection> each = projection_of(editor, last, operand);
    if (!each || each->x() != k->x() || each->is_transposed() != k->is_transposed() ||
        last.call.inputs[operand].shape[3] != features) {
      continue;
    }
    siblings.push_back(*each);
    bytes += each->product->call.inputs[1].bytes();
  }
  if (siblings.size() < 2 || bytes > kMostJoinedBytes) return;

  const ValueId heads = joined_heads(editor, last, siblings, features);
  Attributes attributes = last.call.attributes;
  std::vector<ValueId> operands = last.operands;
  double scale = last.call.real("scale");
  Int first = 0;
  for (const Projection& each : siblings) {
    const Int end = first + each.columns() / features;
    attributes[std::array{"q_heads", "k_heads", "v_heads"}.at(each.operand)] = Shape{first, end};
    operands[each.operand] = heads;
    scale *= each.factor;
    first = end;
  }
  attributes["scale"] = scale;
  editor.replace(last, *last.op, attributes, operands);
}

}  // namespace wgk::graph
