#include <algorithm>

#include "core/dtype.h"
#include "core/text.h"
#include "ops/strided/strided.h"
#include "shader/lib/runs.h"

namespace wgk::strided {
namespace {

const Shape& input_shape(const Call& call) { return call.inputs[0].shape; }

std::vector<View> transposed(const Call& call) {
  const Shape strides = strides_of(input_shape(call));
  View view;
  for (const std::size_t axis : permutation(call)) {
    view.sizes.push_back(input_shape(call)[axis]);
    view.strides.push_back(strides[axis]);
  }
  return {view};
}

std::vector<View> sliced(const Call& call) {
  const Shape strides = strides_of(input_shape(call));
  View view;
  for (const Range& range : ranges(call)) {
    const Int stride = strides[view.sizes.size()];
    view.sizes.push_back(range.length);
    view.strides.push_back(range.step * stride);
    view.offset += range.start * stride;
  }
  return {view};
}

std::vector<View> parts(const Call& call) {
  const std::size_t axis = split_axis(call);
  View view{.sizes = input_shape(call), .strides = strides_of(input_shape(call))};
  std::vector<View> views;
  for (const Int length : part_lengths(call)) {
    view.sizes[axis] = length;
    views.push_back(view);
    view.offset += length * view.strides[axis];
  }
  return views;
}

std::vector<View> expanded(const Call& call) {
  const Shape& shape = input_shape(call);
  const Shape& asked = call.integers("shape");
  check_shape(asked);
  const std::optional<Shape> sizes = broadcast(shape, asked);
  if (!sizes) {
    refuse("input {} does not broadcast with shape {}; from the right, sizes must be equal or 1",
           shape, asked);
  }
  return {{.sizes = *sizes, .strides = broadcast_strides(shape, strides_of(shape), *sizes)}};
}

/// Two axes for each of the input's: which copy, and where in it.
std::vector<View> tiled(const Call& call) {
  const Shape& shape = input_shape(call);
  const Shape strides = strides_of(shape);
  View view;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    view.sizes.insert(view.sizes.end(), {call.integers("repeats")[axis], shape[axis]});
    view.strides.insert(view.strides.end(), {0, strides[axis]});
  }
  return {view};
}

std::vector<TensorType> infer_from_views(const Call& call) {
  std::vector<TensorType> outputs;
  for (const View& view : views_of(call)) {
    outputs.push_back({.dtype = call.inputs[0].dtype, .shape = view.sizes});
  }
  return outputs;
}

std::vector<TensorType> infer_tile(const Call& call) {
  TensorType output = call.inputs[0];
  const Shape& repeats = call.integers("repeats");
  if (repeats.size() != output.shape.size()) {
    refuse("repeats are {} and input is {}; expected one count for each axis", repeats,
           output.shape);
  }
  for (std::size_t axis = 0; axis < repeats.size(); ++axis) {
    if (repeats[axis] < 0) refuse("repeats are {}; expected 0 or more each", repeats);
    if (output.shape[axis] > 0 && repeats[axis] > kMaxElements / output.shape[axis]) {
      fail(ErrorKind::unsupported, "repeats {} of input {} pass the limit of {} elements", repeats,
           input_shape(call), kMaxElements);
    }
    output.shape[axis] *= repeats[axis];
  }
  return {output};
}

/// One row of the family's table.
struct Row {
  Op op;
  std::vector<View> (*views)(const Call&);
};

Row blocks_row(std::string_view name, std::vector<Variant> variants) {
  return {.op = {.name = name,
                 .inputs = {{.name = "input"}},
                 .outputs = {"output"},
                 .attributes = {{.name = "blocksize", .required = true},
                                {.name = "mode", .kind = AttributeKind::string, .fallback = "DCR"}},
                 .infer = infer_blocks,
                 .reference = blocks_reference,
                 .sample = sample_blocks,
                 .variants = std::move(variants)},
          .views = block_views};
}

const std::vector<Row>& rows() {
  const auto list_input = [](std::string_view name) {
    return InputSpec{.name = name, .kind = InputKind::attribute};
  };
  const auto list = [](std::string_view name, bool required = false) {
    return AttributeSpec{.name = name, .kind = AttributeKind::integers, .required = required};
  };
  static const std::vector<Row> all{
      {.op = {.name = "Transpose",
              .inputs = {{.name = "data"}},
              .outputs = {"transposed"},
              .attributes = {list("perm")},
              .infer = infer_from_views,
              .reference = transpose_reference,
              .sample = sample_transpose,
              .variants = {tiles_variant()}},
       .views = transposed},
      {.op = {.name = "Slice",
              .inputs = {{.name = "data"},
                         list_input("starts"),
                         list_input("ends"),
                         list_input("axes"),
                         list_input("steps")},
              .outputs = {"output"},
              .attributes = {list("starts", true), list("ends", true), list("axes"), list("steps")},
              .infer = infer_from_views,
              .reference = slice_reference,
              .sample = sample_slice},
       .views = sliced},
      {.op = {.name = "Split",
              .inputs = {{.name = "input"}, list_input("split")},
              .outputs = {"outputs"},
              .attributes = {{.name = "axis", .fallback = Int{0}},
                             {.name = "num_outputs"},
                             list("split")},
              .lists_outputs = "split",
              .infer = infer_from_views,
              .reference = split_reference,
              .sample = sample_split},
       .views = parts},
      {.op = {.name = "Expand",
              .inputs = {{.name = "input"}, list_input("shape")},
              .outputs = {"output"},
              .attributes = {list("shape", true)},
              .infer = infer_from_views,
              .reference = repeat_reference,
              .sample = sample_expand},
       .views = expanded},
      {.op = {.name = "Tile",
              .inputs = {{.name = "input"}, list_input("repeats")},
              .outputs = {"output"},
              .attributes = {list("repeats", true)},
              .infer = infer_tile,
              .reference = repeat_reference,
              .sample = sample_tile},
       .views = tiled},
      blocks_row("DepthToSpace", {pixels_variant()}),
      blocks_row("SpaceToDepth", {})};
  return all;
}

}  // namespace

std::vector<View> views_of(const Call& call) {
  const auto name = [](const Row& row) { return row.op.name; };
  return std::ranges::find(rows(), call.op->name, name)->views(call);
}

std::vector<Op> ops() {
  std::vector all{bit_cast_op()};
  for (const Row& row : rows()) {
    Op& op = all.emplace_back(row.op);
    op.family = "strided";
    op.dtypes = dtypes_of_any_width();
    op.variants.push_back(runs_variant(plan_views));
  }
  return all;
}

}  // namespace wgk::strided
