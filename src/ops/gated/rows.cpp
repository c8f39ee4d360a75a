// The gates that first sum over each row.

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "core/rng.h"
#include "ops/compose.h"
#include "ops/elementwise/fusion.h"
#include "ops/gated/gated.h"
#include "ops/named_choice.h"
#include "ops/named_inputs.h"
#include "ops/normalize/row_reduce.h"

namespace wgk::gated {
namespace {

/// Dispatches `shader`, which includes rows.wgsl. It binds the first `inputs` of the call by the
/// contract's names, and all its outputs too, unless the shader is to write only `gates`.
Dispatch& add_rows(Planner& planner, std::string shader, std::size_t inputs, Int length, Int totals,
                   const std::optional<Slot>& gates = {}) {
  constexpr Int kThreads = 256;
  const Call& call = planner.call();
  const Int rows = call.outputs[0].size() / length;
  const bool wide = length % 4 == 0;
  const Int units = wide ? length / 4 : length;
  // Four loads for each thread spare barriers, but only once the device is full.
  const Int units_per_thread = rows * units > planner.device().cores() * 4 * kKiB ? 4 : 1;
  const Int threads_per_row = std::min(ceil_pow2(ceil_div(units, units_per_thread)), kThreads);
  normalize::require_few_iterations(units / threads_per_row, planner.device());
  Dispatch& dispatch =
      planner.dispatch(std::move(shader), kThreads, ceil_div(rows * threads_per_row, kThreads));
  normalize::add_row_reduce(dispatch, threads_per_row, totals);
  for (std::size_t i = 0; i < inputs; ++i) {
    if (gates && input_name(call, i) == "value") continue;
    dispatch.reads(input_name(call, i), planner.input(i), vec4_if(wide));
  }
  if (gates) dispatch.writes("gates", *gates);
  for (std::size_t i = 0; i < call.outputs.size() && !gates; ++i) {
    dispatch.writes(output_name(call, i), planner.output(i), vec4_if(wide));
  }
  return dispatch.set("WIDE", wide)
      .set("GATES_ONLY", gates.has_value())
      .uniform("rows", rows)
      .uniform("length", length)
      .uniform_real("epsilon", call.real("epsilon"));
}

/// What RMSNormalization multiplies the row by.
double inverse_rms(const Call& call, const Array& x, Int row, Int length) {
  double squares = 0;
  for (Int i = row * length; i < (row + 1) * length; ++i) squares += x.real(i) * x.real(i);
  return 1 / std::sqrt(squares / double(length) + call.real("epsilon"));
}

/// The relative error of that.
double rms_rounding(Int length) { return 0x1p-21 + 0x1p-26 * std::sqrt(double(length)); }

std::string_view gate_function(const Call& call) {
  return place_among(call, "activation", {"silu", "swish", "sigmoid"}) < 2 ? "Silu" : "Sigmoid";
}

std::vector<TensorType> infer_norm(const Call& call) {
  const TensorType& x = call.inputs[0];
  const Int length = call.inputs[1].size();
  expect_type(call, "scale", {x.dtype, {length}});
  if (x.rank() == 0 || length == 0 || x.shape.back() % length != 0) {
    refuse("X has shape {}; expected a last size that is a multiple of the scale's {}", x.shape,
           length);
  }
  expect_type(call, "gate", x);
  gate_function(call);
  return {x};
}

void norm_reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const Int length = inputs[1]->size();
  const bool sigmoid = gate_function(call) == "Sigmoid";
  double factor = 0;
  for (Int i = 0; i < outputs[0].size(); ++i) {
    if (i % length == 0) factor = inverse_rms(call, *inputs[0], i / length, length);
    const double gate = inputs[2]->real(i);
    outputs[0].set_real(i, inputs[0]->real(i) * factor * inputs[1]->real(i % length) *
                               (sigmoid ? 1 : gate) / (1 + std::exp(-gate)));
  }
}

void plan_norm(Planner& planner) {
  const Call& call = planner.call();
  elementwise::set_activation(add_rows(planner, "gated/norm.wgsl", 3, call.inputs[1].size(), 1),
                              gate_function(call));
}

Sample sample_norm(const Op& op, Rng& rng) {
  const Int length = std::max<Int>(rng.size(1500), 1);
  TensorType x{rng.pick(op.dtypes), rng.shape(rng.between(1, 3), 3000 / length)};
  x.shape.back() *= length;
  return {.attributes = {{"activation", rng.pick<std::string>({"silu", "swish", "sigmoid"})}},
          .inputs = {x, {x.dtype, {length}}, x}};
}

std::vector<TensorType> infer_engram(const Call& call) {
  const auto& [dtype, key] = call.inputs[0];
  if (key.size() != 4) refuse("key has shape {}; expected [batch, sequence, hc_mult, hidden]", key);
  expect_type(call, "query", call.inputs[0]);
  expect_type(call, "value", {dtype, {key[0], key[1], key[3]}});
  for (const char* scale : {"key_norm_scale", "query_norm_scale", "conv_norm_scale"}) {
    expect_type(call, scale, {dtype, {key[2], key[3]}});
  }
  return std::vector(outputs_given(call, "conv_norm_scale"), call.inputs[0]);
}

/// A row's normalised dot product, and the sum of its terms' sizes.
std::pair<double, double> engram_score(const Call& call, Arrays inputs, Int row) {
  const Int length = inputs[0]->shape()[3];
  const double factor = inverse_rms(call, *inputs[0], row, length) *
                        inverse_rms(call, *inputs[1], row, length) / std::sqrt(double(length));
  double sum = 0;
  double sizes = 0;
  for (Int i = row * length; i < (row + 1) * length; ++i) {
    const Int column = i % inputs[3]->size();
    const double term =
        inputs[0]->real(i) * inputs[3]->real(column) * inputs[1]->real(i) * inputs[4]->real(column);
    sum += term * factor;
    sizes += std::fabs(term * factor);
  }
  return {sum, sizes};
}

double engram_gate(double score) {
  const double root = std::copysign(std::sqrt(std::max(std::fabs(score), 1e-6)), score);
  return score == 0 ? 0.5 : 1 / (1 + std::exp(-root));
}

void engram_reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const Int copies = inputs[0]->shape()[2];
  const Int length = inputs[0]->shape()[3];
  Array gated({DType::float64, {length}});
  for (Int row = 0; row < outputs[0].size() / length; ++row) {
    const double gate = engram_gate(engram_score(call, inputs, row).first);
    for (Int i = 0; i < length; ++i) {
      gated.set_real(i, gate * inputs[2]->real(row / copies * length + i));
      outputs[0].set_real(row * length + i, gated.real(i));
    }
    const double factor = inverse_rms(call, gated, 0, length);
    for (Int i = 0; i < length && outputs.size() > 1; ++i) {
      outputs[1].set_real(row * length + i,
                          gated.real(i) * factor * inputs[5]->real(row % copies * length + i));
    }
  }
}

/// The gate is steep near a score of 0, so the bound is how far the score's error moves it.
Tolerance engram_rounding(const Call& call, Arrays inputs) {
  const Int length = inputs[0]->shape()[3];
  double moved = 0;
  for (Int row = 0; row * length < inputs[0]->size(); ++row) {
    const auto [score, sizes] = engram_score(call, inputs, row);
    const double error = 0x1p-22 * sizes + 2 * rms_rounding(length) * std::fabs(score);
    moved = std::fmax(moved, engram_gate(score + error) / engram_gate(score - error) - 1);
  }
  return {.relative = moved + rms_rounding(length)};
}

void plan_engram(Planner& planner) {
  const Shape& key = planner.call().inputs[0].shape;
  const std::size_t outputs = planner.call().outputs.size();
  Dispatch& dispatch =
      add_rows(planner, "gated/engram.wgsl", 4 + outputs, key[3], 2 + Int(outputs));
  dispatch.set("NORMED", outputs > 1).uniform("copies", key[2]);
  elementwise::set_activation(dispatch, "Sigmoid");
}

/// For tensors in so many segments that one shader cannot bind them all.
void plan_engram_passes(Planner& planner) {
  const Call& call = planner.call();
  const Shape& key = call.inputs[0].shape;
  const Slot gates = planner.scratch(DType::float32, key[0] * key[1] * key[2]);
  Dispatch& dispatch = add_rows(planner, "gated/engram.wgsl", 5, key[3], 3, gates);
  dispatch.set("NORMED", false).uniform("copies", key[2]);
  elementwise::set_activation(dispatch, "Sigmoid");
  const auto scale = [&](const ShapedSlot& x, const ShapedSlot& factors, const Slot& y) {
    const std::string links = text("Cast(0, to=float32) Mul(2, 1) Cast(3, to={})", y.dtype);
    return compose(planner, "Elementwise", {{"links", links}}, {x, factors}, {y})[0];
  };
  const ShapedSlot value = planner.input(2).shaped({key[0], key[1], 1, key[3]});
  const ShapedSlot by_row = gates.shaped({key[0], key[1], key[2], 1});
  scale(value, by_row, planner.output());
  if (call.outputs.size() == 1) return;
  const ShapedSlot gated = scale(value, by_row, planner.scratch(DType::float32, count(key)));
  const ShapedSlot normed =
      compose(planner, "RMSNormalization", {{"epsilon", call.real("epsilon")}}, {gated})[0];
  scale(planner.shaped_input(5), normed, planner.output(1));
}

Sample sample_engram(const Op& op, Rng& rng) {
  const TensorType key{rng.pick(op.dtypes),
                       {rng.between(1, 2), rng.size(9), rng.between(1, 4), rng.between(1, 200)}};
  const TensorType scale{key.dtype, {key.shape[2], key.shape[3]}};
  const TensorType value{key.dtype, {key.shape[0], key.shape[1], key.shape[3]}};
  Sample call{.inputs = {key, key, value, scale, scale}};
  if (rng.one_in(2)) return call;
  call.inputs.push_back(scale);
  call.attributes.emplace(kOutputCount, Int{2});
  return call;
}

}  // namespace

std::vector<Op> row_ops() {
  constexpr std::string_view kSummary = "a row's threads sum it, and read it again for the results";
  const AttributeSpec epsilon{"epsilon", AttributeKind::real, double{1e-5F}};
  const Op norm{
      .name = "GatedRMSNorm",
      .domain = kMicrosoft,
      .family = "gated",
      .inputs = {{"X"}, {"scale"}, {"gate"}},
      .outputs = {"Y"},
      .attributes = {epsilon, {"activation", AttributeKind::string, "silu"}},
      .dtypes = {DType::float32, DType::float16},
      .infer = infer_norm,
      .reference = ForTools<Reference>(norm_reference),
      .rounding =
          [](const Call&, Arrays inputs) {
            return Tolerance{.relative = rms_rounding(inputs[1]->size())};
          },
      .sample = sample_norm,
      .distribution = [](const Call&,
                         std::size_t) { return Distribution{Distribution::Kind::numbers, 3}; },
      .variants = {{.name = "rows", .summary = kSummary, .plan = plan_norm}}};
  Op engram = norm;
  engram.name = "EngramGate";
  engram.inputs = {{"key"},
                   {"query"},
                   {"value"},
                   {"key_norm_scale"},
                   {"query_norm_scale"},
                   {"conv_norm_scale", InputKind::optional}};
  engram.outputs = {"output", "gated_value_normed"};
  engram.attributes = {epsilon, {kOutputCount, AttributeKind::integer, Int{1}}};
  engram.infer = infer_engram;
  engram.reference = ForTools<Reference>(engram_reference);
  engram.rounding = engram_rounding;
  engram.sample = sample_engram;
  engram.distribution = [](const Call&, std::size_t) {
    return Distribution{.kind = Distribution::Kind::numbers, .finite = true};
  };
  engram.variants = {{.name = "rows", .summary = kSummary, .plan = plan_engram},
                     {.name = "passes",
                      .summary = "the gates first, and then each output",
                      .plan = plan_engram_passes}};
  return {norm, engram};
}

}  // namespace wgk::gated
