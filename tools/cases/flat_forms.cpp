#include "cases/flat_forms.h"

#include <algorithm>
#include <cmath>

#include "core/magnitudes.h"
#include "ops/compose.h"
#include "ops/named_inputs.h"
#include "ops/registry.h"

namespace wgk {
namespace {

Distribution plain_numbers(const Call& /*call*/, std::size_t /*input*/) {
  return {.kind = Distribution::Kind::numbers};
}

void expect_single(const Call& call, std::size_t input) {
  const TensorType& type = call.inputs[input];
  if (type.size() == 1 && (type.dtype == DType::uint32 || type.dtype == DType::boolean)) return;
  refuse("{} is {} {}; expected one uint32 or bool", input_name(call, input), type.dtype,
         type.shape);
}

std::vector<TensorType> infer_flat_if(const Call& call) {
  expect_single(call, 0);
  expect_same_dtype(call, 1, 2);
  const TensorType y{call.inputs[1].dtype,
                     call.has("shape") ? call.integers("shape") : call.inputs[1].shape};
  check_shape(y.shape);
  if (call.inputs[1].size() != y.size() || call.inputs[2].size() != y.size()) {
    refuse("the values are {} and {}; expected as many elements as y has, {}", call.inputs[1].shape,
           call.inputs[2].shape, y.shape);
  }
  return {y};
}

void plan_flat_if(Planner& planner) {
  ShapedSlot cond = planner.input(0).shaped({});
  if (cond.slot.dtype != DType::boolean)
    cond = compose(planner, "Cast", {{"to", "bool"}}, {cond})[0];
  const Shape flat{planner.call().outputs[0].size()};
  compose(planner, "Where", {},
          {cond, planner.input(1).shaped(flat), planner.input(2).shaped(flat)}, {planner.output()});
}

Op flat_if() {
  return {.name = "If",
          .family = "cases",
          .inputs = {{"cond"}, {"then_value"}, {"else_value"}},
          .outputs = {"y"},
          .attributes = {{"shape", AttributeKind::integers}},
          .dtypes = {DType::uint32, DType::boolean},
          .infer = infer_flat_if,
          .reference =
              [](const Call&, Arrays inputs, std::span<Array> outputs) {
                const Array& chosen = *inputs[inputs[0]->integer(0) != 0 ? 1 : 2];
                std::ranges::copy(chosen.bytes(), outputs[0].bytes().begin());
              },
          .variants = {{.name = "flat",
                        .summary = "in case files only: picks one of two tensors",
                        .plan = plan_flat_if}}};
}

std::vector<TensorType> infer_flat_loop(const Call& call) {
  expect_single(call, 0);
  expect_single(call, 1);
  const TensorType state{DType::float32, {call.inputs[2].size()}};
  expect_type(call, "v_initial", state);
  expect_type(call, "step", state);
  return {state, {state.dtype, {call.integer("rows"), state.size()}}};
}

void flat_loop_reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const Int trips =
      inputs[1]->integer(0) != 0 ? std::min(inputs[0]->integer(0), call.integer("rows")) : 0;
  const Int width = outputs[0].size();
  for (Int i = 0; i < width; ++i) {
    const auto after = [&](Int steps) {
      return inputs[2]->real(i) + (steps > 0 ? double(steps) * inputs[3]->real(i) : 0);
    };
    for (Int row = 0; row < trips; ++row) outputs[1].set_real(row * width + i, after(row + 1));
    outputs[0].set_real(i, after(trips));
  }
}

void plan_flat_loop(Planner& planner) {
  constexpr Int kThreads = 256;
  const Int width = planner.call().outputs[0].size();
  const Int rows = planner.call().integer("rows");
  for (const std::size_t output : {0U, 1U}) {
    const Int size = planner.call().outputs[output].size();
    if (size == 0) continue;
    planner.dispatch("cases/loop.wgsl", kThreads, ceil_div(size, kThreads))
        .reads("m", planner.input(0))
        .reads("cond", planner.input(1))
        .reads("initial", planner.input(2))
        .reads("step", planner.input(3))
        .writes("y", planner.output(output))
        .uniform("width", width)
        .uniform("rows", rows)
        .uniform("is_final", output == 0);
  }
}

/// Of sums of the last two inputs, with as many terms as the second output has rows.
Tolerance running_sum_rounding(const Call& call, Arrays inputs) {
  const auto rows = static_cast<double>(call.outputs[1].shape[0]);
  return {.absolute = 0x1p-22 * (largest_finite(*inputs[inputs.size() - 2]) +
                                 (rows + 16) * largest_finite(*inputs.back()))};
}

Op flat_loop() {
  return {.name = "Loop",
          .family = "cases",
          .inputs = {{"m"}, {"cond"}, {"v_initial"}, {"step"}},
          .outputs = {"v_final", "scan_output"},
          .attributes = {{.name = "rows", .required = true}},
          .dtypes = {DType::uint32},
          .infer = infer_flat_loop,
          .reference = flat_loop_reference,
          .rounding = running_sum_rounding,
          .distribution = plain_numbers,
          .variants = {{.name = "flat",
                        .summary = "in case files only: adds a step m times",
                        .plan = plan_flat_loop}}};
}

std::vector<TensorType> infer_flat_scan(const Call& call) {
  const TensorType& x = call.inputs[1];
  if (x.rank() != 2) refuse("scan_input has shape {}; expected [steps, width]", x.shape);
  expect_type(call, "initial_state", {x.dtype, {x.shape[1]}});
  return call.inputs;
}

void flat_scan_reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const Int steps = inputs[1]->shape()[0];
  const Int width = outputs[0].size();
  for (Int i = 0; i < width; ++i) {
    double sum = inputs[0]->real(i);
    for (Int step = 0; step < steps; ++step) {
      const Int at = (call.flag("reverse") ? steps - 1 - step : step) * width + i;
      outputs[1].set_real(at, sum += inputs[1]->real(at));
    }
    outputs[0].set_real(i, sum);
  }
}

void plan_flat_scan(Planner& planner) {
  const ShapedSlot initial = planner.shaped_input(0);
  const ShapedSlot x = planner.shaped_input(1);
  if (x.shape[0] == 0) {
    compose(planner, "Expand", {{"shape", initial.shape}}, {initial}, {planner.output()});
    return;
  }
  const Int reverse = Int{planner.call().flag("reverse")};
  const ShapedSlot sums =
      compose(planner, "CumSum", {{"axis", Int{0}}, {"reverse", reverse}}, {x})[0];
  const ShapedSlot all = compose(planner, "Add", {}, {sums, initial}, {planner.output(1)})[0];
  const Int last = reverse != 0 ? 0 : x.shape[0] - 1;
  compose(planner, "Slice", {{"starts", Shape{last}}, {"ends", Shape{last + 1}}}, {all},
          {planner.output()});
}

Op flat_scan() {
  return {.name = "Scan",
          .family = "cases",
          .inputs = {{"initial_state"}, {"scan_input"}},
          .outputs = {"final_state", "scan_output"},
          .attributes = {{"reverse", AttributeKind::integer, Int{0}}},
          .dtypes = {DType::float32},
          .infer = infer_flat_scan,
          .reference = flat_scan_reference,
          .rounding = running_sum_rounding,
          .distribution = plain_numbers,
          .variants = {{.name = "flat",
                        .summary = "in case files only: a running sum of rows",
                        .plan = plan_flat_scan}}};
}

/// The call of Split that gives the same elements. A lone length is that of every chunk.
Call as_split(const Call& call) {
  const TensorType& x = call.inputs[0];
  const Int size = x.shape[normalize_axis(call.integer("axis"), x.shape)];
  Shape lengths = call.has("split") ? call.integers("split") : Shape{1};
  if (lengths.size() == 1 && lengths[0] > 0 && size > 0) {
    const Int chunk = std::min(lengths[0], size);
    if (size / chunk > kMaxHostValues) refuse("it would give over {} tensors", kMaxHostValues);
    lengths.assign(std::size_t(size / chunk), chunk);
    if (size % chunk > 0) lengths.push_back(size % chunk);
  }
  const Operand operand{.type = &x};
  return make_call(op_named("Split"), {{"axis", call.integer("axis")}, {"split", lengths}},
                   {&operand, 1});
}

std::vector<TensorType> infer_flat_sequence(const Call& call) {
  std::vector<TensorType> outputs = as_split(call).outputs;
  if (call.has("split") || call.flag("keepdims")) return outputs;
  const Int axis = Int(normalize_axis(call.integer("axis"), call.inputs[0].shape));
  for (TensorType& output : outputs) output.shape.erase(output.shape.begin() + axis);
  return outputs;
}

void flat_sequence_reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const std::vector<Array> parts = evaluate(as_split(call), inputs);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    std::ranges::copy(parts[i].bytes(), outputs[i].bytes().begin());
  }
}

void plan_flat_sequence(Planner& planner) {
  const Call split = as_split(planner.call());
  std::vector<Slot> outputs;
  for (std::size_t i = 0; i < split.outputs.size(); ++i) outputs.push_back(planner.output(i));
  planner.include(split, std::vector{planner.input(0)}, outputs);
}

Op flat_sequence() {
  return {.name = "SplitToSequence",
          .family = "cases",
          .inputs = {{"input"}, {"split", InputKind::attribute}},
          .outputs = {"y"},
          .attributes = {{"axis", AttributeKind::integer, Int{0}},
                         {"keepdims", AttributeKind::flag, Int{1}},
                         {"split", AttributeKind::integers}},
          .dtypes = op_named("Split").dtypes,
          .infer = infer_flat_sequence,
          .reference = flat_sequence_reference,
          .variants = {{.name = "flat",
                        .summary = "in case files only: an output for each chunk",
                        .plan = plan_flat_sequence}}};
}

const Op* find_flat_form(std::string_view name) {
  for (const Op& op : flat_forms()) {
    if (name == op.name || name == text("{}.{}", op.domain, op.name)) return &op;
  }
  return nullptr;
}

}  // namespace

const std::vector<Op>& flat_forms() {
  static const std::vector all{flat_if(), flat_loop(), flat_scan(), flat_sequence()};
  return all;
}

const Op* find_case_op(std::string_view name) {
  const Op* flat = find_flat_form(name);
  return flat != nullptr ? flat : find_op(name);
}

const Op& case_op_named(std::string_view name) {
  const Op* flat = find_flat_form(name);
  return flat != nullptr ? *flat : op_named(name);
}

}  // namespace wgk
