// One wide product fills more cores than three narrow ones, and takes a third of their launches.
// The attention then reads Q, K and V as ranges of that product's heads.

#include <algorithm>
#include <array>
#include <utility>

#include "graph/joined_weights.h"
#include "graph/rewrite/rules.h"
#include "ops/registry.h"

namespace wgk::graph {
namespace {

constexpr std::string_view kIntegerLayer = "FusedMatMulInteger";

/// Which operands of a product have a value for each column: a bias, and B's scales and zero
/// points.
std::vector<std::size_t> column_operands(const Step& product) {
  if (product.is(kIntegerLayer)) return {3, 5, 6};
  return {2};
}

/// An operand that is Reshape(x * weights + bias), from [batch, position, column] to heads.
struct Projection {
  std::size_t operand = 0;
  const Step* product = nullptr;
  /// What scales the product, and can scale the scores instead.
  double factor = 1;

  [[nodiscard]] Int columns() const { return product->call.outputs[0].shape.back(); }
  /// The operands that siblings have in common: x, with any scale and zero point.
  [[nodiscard]] std::vector<ValueId> shared() const {
    if (!product->is(kIntegerLayer)) return {product->inputs[0]};
    return {product->inputs[0], operand_or_none(*product, 2), operand_or_none(*product, 4)};
  }
  [[nodiscard]] DType weights_dtype() const { return product->call.inputs[1].dtype; }
  [[nodiscard]] bool is_transposed() const {
    return product->call.has("transB") && product->call.flag("transB");
  }
};

/// The Slice that takes `weights` from a constant matrix's columns, as joined_weights.h leaves
/// them.
const Step* slice_behind(Editor& editor, ValueId weights) {
  const Step* slice = editor.maker(weights, "Slice");
  const bool takes_columns = slice != nullptr && editor.is_constant(slice->inputs[0]) &&
                             !slice->call.has("steps") && slice->call.has("axes") &&
                             slice->call.integers("axes") == Shape{1};
  return takes_columns ? slice : nullptr;
}

Int first_column(Editor& editor, const Projection& projection) {
  const Step* slice = slice_behind(editor, projection.product->inputs[1]);
  return slice != nullptr ? slice->call.integers("starts")[0] : 0;
}

/// The matrix whose columns are the siblings' weights in their order, if there is one already.
std::optional<ValueId> whole_matrix(Editor& editor, const std::vector<Projection>& siblings) {
  const Step* first = slice_behind(editor, siblings[0].product->inputs[1]);
  Int end = 0;
  for (const Projection& each : siblings) {
    const Step* slice = slice_behind(editor, each.product->inputs[1]);
    if (first == nullptr || slice == nullptr || slice->inputs[0] != first->inputs[0] ||
        each.is_transposed() || first_column(editor, each) != end) {
      return std::nullopt;
    }
    end += each.columns();
  }
  if (first == nullptr || end != first->call.inputs[0].shape[1]) return std::nullopt;
  return first->inputs[0];
}

/// Whether `step` is x * weights + bias, with constant weights, at most transposed.
bool is_linear_layer(Editor& editor, const Step& step) {
  const Call& call = step.call;
  const auto is_one = [&](const char* name) { return !call.has(name) || call.real(name) == 1; };
  if ((step.op->family != "matmul" && !step.is(kIntegerLayer)) || !is_one("alpha") ||
      !is_one("beta") || call.has("activation") || (call.has("transA") && call.flag("transA"))) {
    return false;
  }
  const auto is_constant_row = [&](std::size_t operand) {
    const ValueId value = operand_or_none(step, operand);
    return value == kNoValue || (editor.is_constant(value) && editor.type(value).rank() <= 1);
  };
  return call.inputs[0].rank() == 3 && call.inputs[1].rank() == 2 &&
         (editor.is_constant(step.inputs[1]) || slice_behind(editor, step.inputs[1]) != nullptr) &&
         std::ranges::all_of(column_operands(step), is_constant_row);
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
  const auto parts_rows = [](const Assumption::Facts& it) {
    const Shape& shape = it.now[1].type.shape;
    const Shape& traced = it.traced[0].type.shape;
    return it.now[0].type.shape == Shape{shape[0], shape[1], traced[2], traced[3]};
  };
  if (!editor.assume({{heads, rows.value}, parts_rows})) return std::nullopt;
  const Call& call = attention.call;
  const char* axes = std::array{"q_axes", "k_axes", "v_axes"}.at(operand);
  if (!call.has(axes) || call.integers(axes)[1] != 2) return std::nullopt;
  return Projection{.operand = operand, .product = product, .factor = rows.factor};
}

/// One of the siblings' column operands, end to end. Zeros stand in where only some have it.
ValueId joined_rows(Editor& editor, const Step& last, const std::vector<Projection>& siblings,
                    std::size_t operand) {
  const auto own = [&](const Projection& each) { return operand_or_none(*each.product, operand); };
  const auto given =
      std::ranges::find_if(siblings, [&](const Projection& each) { return own(each) != kNoValue; });
  if (given == siblings.end()) return kNoValue;
  const DType dtype = editor.type(own(*given)).dtype;
  std::vector<ValueId> rows;
  for (const Projection& each : siblings) {
    const TensorType whole{dtype, {each.columns()}};
    if (own(each) != kNoValue && editor.type(own(each)) == whole) {
      rows.push_back(own(each));
      continue;
    }
    // An Expand would not be folded.
    const ValueId zeros = editor.add_constant(Array(whole));
    rows.push_back(own(each) == kNoValue
                       ? zeros
                       : editor.insert(last, op_named("Add"), {}, {zeros, own(each)}));
  }
  return editor.insert(last, op_named("Concat"), {{"axis", Int{0}}}, rows);
}

/// The products side by side, as [batch, position, head, feature].
ValueId joined_heads(Editor& editor, const Step& last, const std::vector<Projection>& siblings,
                     Int features) {
  const Step& first = *siblings[0].product;
  const bool transposed = siblings[0].is_transposed();
  std::vector<ValueId> weights;
  Int columns = 0;
  for (const Projection& each : siblings) {
    weights.push_back(each.product->inputs[1]);
    columns += each.columns();
  }
  std::vector<ValueId> operands = first.operands;
  operands.resize(column_operands(first).back() + 1, kNoValue);
  const std::optional<ValueId> whole = whole_matrix(editor, siblings);
  operands[1] =
      whole ? *whole
            : editor.insert(last, op_named("Concat"), {{"axis", Int{!transposed}}}, weights);
  for (const std::size_t operand : column_operands(first)) {
    operands[operand] = joined_rows(editor, last, siblings, operand);
  }
  const ValueId rows =
      first.is(kIntegerLayer)
          ? editor.insert(last, *first.op, {}, operands)
          : editor.insert(last, op_named("FusedProduct"), {{"transB", Int{transposed}}}, operands);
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
    if (!each || each->shared() != k->shared() || each->weights_dtype() != k->weights_dtype() ||
        each->is_transposed() != k->is_transposed() ||
        last.call.inputs[operand].shape[3] != features) {
      continue;
    }
    siblings.push_back(*each);
    bytes += each->product->call.inputs[1].bytes();
  }
  if (siblings.size() < 2 || bytes > kMostJoinedBytes) return;
  std::ranges::sort(siblings, {}, [&](const Projection& each) {
    return std::pair(first_column(editor, each), each.operand);
  });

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
