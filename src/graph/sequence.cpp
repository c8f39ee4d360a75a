#include "graph/sequence.h"

#include <algorithm>
#include <utility>

#include "core/dtype.h"
#include "core/text.h"
#include "ops/registry.h"

namespace wgk::graph {
namespace {

using Variables = std::span<const Variable>;

void check_length(Int length) {
  if (length <= kMaxSequenceLength) return;
  fail(ErrorKind::unsupported, "the sequence would hold {} tensors; the limit is {}", length,
       kMaxSequenceLength);
}

Variable sequence_of(std::shared_ptr<std::vector<Variable>> items) {
  const Int length = std::ssize(*items);
  check_length(length);
  return {.sequence = std::make_shared<const Sequence>(Sequence{std::move(items), length})};
}

Variables items_of(const Variable& list) {
  return Variables(*list.sequence->shared).first(static_cast<std::size_t>(list.sequence->length));
}

std::shared_ptr<std::vector<Variable>> copy_of(Variables items) {
  return std::make_shared<std::vector<Variable>>(items.begin(), items.end());
}

/// Counted from the start. `last` is the highest that is allowed, and the default.
Int position_in(const Variable& list, const Variable& given, Int last) {
  const Int length = list.sequence->length;
  if (last < 0) refuse("the sequence is empty; expected a tensor in it");
  if (!given) return last;
  if (!is_signed_integer(given.type().dtype) || given.type().size() != 1) {
    refuse("position is {} {}; expected one int32 or int64", given.type().dtype,
           given.type().shape);
  }
  const Int position = given.elements->integer(0);
  if (position < -length || position > last) {
    refuse("position is {}; expected {} to {}", position, -length, last);
  }
  return position < 0 ? position + length : position;
}

/// A call that only moves elements. What the host holds stays there, since it may give sizes.
Variable moved(Engine& engine, std::string_view name, const Attributes& attributes,
               Variables operands) {
  const Op& op = op_named(name);
  if (std::ranges::all_of(operands, [](const Variable& x) { return x.elements != nullptr; })) {
    std::vector<Operand> described;
    std::vector<const Array*> arrays;
    for (const Variable& x : operands) {
      described.push_back({.type = &x.type()});
      arrays.push_back(x.elements.get());
    }
    return on_host(std::move(evaluate(make_call(op, attributes, described), arrays)[0]));
  }
  std::vector<Value> tensors;
  for (const Variable& x : operands) tensors.push_back(x.on_device(engine));
  return {.tensor = engine.call(op, attributes, tensors)[0],
          .fresh = op.origin != Origin::view || operands[0].fresh};
}

Variable construct(Engine& /*engine*/, const Call& /*settings*/, Variables operands) {
  return sequence_of(copy_of(operands));
}

Variable identity(Engine& /*engine*/, const Call& /*settings*/, Variables operands) {
  return operands[0];
}

Variable insert(Engine& /*engine*/, const Call& /*settings*/, Variables operands) {
  const Sequence& list = *operands[0].sequence;
  const Int position = position_in(operands[0], operands[2], list.length);
  const bool appends = position == std::ssize(*list.shared);
  auto items = appends ? list.shared : copy_of(items_of(operands[0]));
  items->insert(items->begin() + position, operands[1]);
  return sequence_of(std::move(items));
}

Variable erase(Engine& /*engine*/, const Call& /*settings*/, Variables operands) {
  const Int position = position_in(operands[0], operands[1], operands[0].sequence->length - 1);
  auto items = copy_of(items_of(operands[0]));
  items->erase(items->begin() + position);
  return sequence_of(std::move(items));
}

Variable at(Engine& /*engine*/, const Call& /*settings*/, Variables operands) {
  const Int position = position_in(operands[0], operands[1], operands[0].sequence->length - 1);
  return items_of(operands[0])[static_cast<std::size_t>(position)];
}

Variable length(Engine& /*engine*/, const Call& /*settings*/, Variables operands) {
  return integer_on_host(operands[0].sequence->length);
}

Variable concat(Engine& engine, const Call& settings, Variables operands) {
  const Variables items = items_of(operands[0]);
  if (items.empty()) refuse("the sequence is empty; expected a tensor in it");
  const Int axis = settings.integer("axis");
  std::vector<Variable> parts(items.begin(), items.end());
  if (settings.flag("new_axis")) {
    for (Variable& part : parts) {
      part = moved(engine, "Unsqueeze", {{"axes", Shape{axis}}}, {&part, 1});
    }
  }
  return moved(engine, "Concat", {{"axis", axis}}, parts);
}

/// A single length repeats along the axis, and then the last piece may be shorter.
Shape piece_lengths(Int size, const Variable& given) {
  if (given && (!is_signed_integer(given.type().dtype) || given.type().rank() > 1)) {
    refuse("split is {} {}; expected an integer or a list of them", given.type().dtype,
           given.type().shape);
  }
  Shape lengths;
  if (!given || given.type().rank() == 0) {
    const Int step = given ? given.elements->integer(0) : 1;
    if (step < 1) refuse("split is {}; expected 1 or more", step);
    check_length(size == 0 ? 0 : 1 + (size - 1) / step);
    for (Int left = size; left > 0; left -= step) lengths.push_back(std::min(left, step));
    return lengths;
  }
  check_length(given.type().size());
  for (Int i = 0; i < given.type().size(); ++i) lengths.push_back(given.elements->integer(i));
  check_split(lengths, size);
  return lengths;
}

Variable split(Engine& engine, const Call& settings, Variables operands) {
  const Shape& shape = operands[0].type().shape;
  const Shape axes{settings.integer("axis")};
  const Shape lengths = piece_lengths(shape[normalize_axis(axes[0], shape)], operands[1]);
  // ONNX keeps the axis wherever split is given. ONNX Runtime drops it for a single 1, and
  // PyTorch's export of unbind counts on that.
  const bool singly =
      !operands[1] || (operands[1].type().rank() == 0 && operands[1].elements->integer(0) == 1);
  const bool keeps_axis = !singly || settings.flag("keepdims");
  auto pieces = std::make_shared<std::vector<Variable>>();
  Int end = 0;
  for (const Int each : lengths) {
    const Int start = std::exchange(end, end + each);
    Variable& piece = pieces->emplace_back(
        moved(engine, "Slice", {{"starts", Shape{start}}, {"ends", Shape{end}}, {"axes", axes}},
              operands.first(1)));
    if (!keeps_axis) piece = moved(engine, "Squeeze", {{"axes", axes}}, {&piece, 1});
  }
  return sequence_of(std::move(pieces));
}

std::vector<SequenceOp> sequence_ops() {
  using enum SequenceOp::Takes;
  return {{.name = "Identity", .inputs = {sequence}, .run = identity},
          {.name = "SequenceEmpty",
           .required_inputs = 0,
           .attributes = {{"dtype", AttributeKind::dtype}},
           .run = construct},
          {.name = "SequenceConstruct", .inputs = {tensor}, .variadic = true, .run = construct},
          {.name = "SequenceInsert",
           .inputs = {sequence, tensor, integers},
           .required_inputs = 2,
           .run = insert},
          {.name = "SequenceErase", .inputs = {sequence, integers}, .run = erase},
          {.name = "SequenceAt",
           .inputs = {sequence, integers},
           .required_inputs = 2,
           .gives_sequence = false,
           .run = at},
          {.name = "SequenceLength", .inputs = {sequence}, .gives_sequence = false, .run = length},
          {.name = "ConcatFromSequence",
           .inputs = {sequence},
           .attributes = {{.name = "axis", .required = true},
                          {"new_axis", AttributeKind::flag, Int{0}}},
           .gives_sequence = false,
           .run = concat},
          {.name = "SplitToSequence",
           .inputs = {tensor, integers},
           .attributes = {{"axis", AttributeKind::integer, Int{0}},
                          {"keepdims", AttributeKind::flag, Int{1}}},
           .run = split}};
}

}  // namespace

const SequenceOp* find_sequence_op(std::string_view name) {
  static const std::vector<SequenceOp> all = sequence_ops();
  const auto found = std::ranges::find(all, name, &SequenceOp::name);
  return found == all.end() ? nullptr : &*found;
}

}  // namespace wgk::graph
