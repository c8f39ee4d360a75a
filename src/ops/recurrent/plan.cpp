#include <algorithm>
#include <functional>
#include <optional>
#include <utility>

#include "core/text.h"
#include "ops/compose.h"
#include "ops/named_inputs.h"
#include "ops/recurrent/recurrent.h"

namespace wgk::recurrent {
namespace {

constexpr Int kThreads = 256;
/// The rows of pack.wgsl that follow R's.
constexpr Int kExtraRows = 3;
/// On an H200 the variants tie at this size, and at twice it `stepwise` takes under half the time.
constexpr Int kMostPersistentUnits = 128;
/// The loop iterations of one thread in one dispatch. lavapipe stops at 65,535.
constexpr Int kMostIterations = 30000;

/// How the workgroups of steps.wgsl share the work.
struct Tiling {
  Int threads = kThreads;
  /// Of the hidden state, in one workgroup.
  Int units = 1;
  /// Of the batch, in one workgroup.
  Int items = 1;
};

ShapedSlot widened(Planner& planner, const ShapedSlot& x) {
  return x.slot.dtype == DType::float32 ? x : compose(planner, "Cast", {{"to", "float32"}}, {x})[0];
}

ShapedSlot dequantized(Planner& planner, std::string_view name) {
  const auto input = [&](std::string_view ending) {
    return planner.shaped_input(*planner.call().input_named(text("{}{}", name, ending)));
  };
  const ShapedSlot codes = input("");
  ShapedSlot scales = input("_scale");
  Attributes attributes{{"axis", Int{0}}};
  if (scales.shape.size() > 1) {
    scales.shape.insert(scales.shape.begin() + 1, 1);
    attributes = {{"axis", Int{1}}, {"block_size", std::max<Int>(codes.shape[1], 1)}};
  }
  const ShapedSlot zeros = input("_zero_point").slot.shaped(scales.shape);
  return compose(planner, "DequantizeLinear", attributes, {codes, scales, zeros})[0];
}

/// X times W, as [direction, row of X, gate, unit].
Slot add_projection(Planner& planner, const Layer& layer) {
  const ShapedSlot x = planner.input(0).shaped({layer.steps * layer.batch, layer.features});
  if (!layer.quantized) {
    return compose(planner, "FusedMatMul", {{"transB", Int{1}}},
                   {widened(planner, x), widened(planner, planner.shaped_input(1))})[0]
        .slot;
  }
  const std::vector<ShapedSlot> codes = compose(planner, "DynamicQuantizeLinear", {}, {x});
  const ShapedSlot rounded =
      compose(planner, "DequantizeLinear", {}, {codes[0], codes[1], codes[2]})[0];
  return compose(planner, "MatMul", {}, {rounded, dequantized(planner, "W")})[0].slot;
}

/// A thread for each vec4 of new scratch memory, with those of the named inputs that are given.
Slot add_filling(Planner& planner, std::string shader, const Layer& layer, Int vec4s,
                 std::initializer_list<std::string_view> inputs,
                 const std::function<void(Dispatch&)>& finish) {
  const Slot filled = planner.scratch(DType::float32, 4 * vec4s);
  Dispatch& dispatch = planner.dispatch(std::move(shader), kThreads, ceil_div(vec4s, kThreads));
  dispatch.writes("y", filled, Access::vec4).uniform("hidden", layer.hidden);
  for (const std::string_view name : inputs) {
    const std::optional<Slot> slot = slot_named(planner, name);
    dispatch.set(text("HAS_{}", name), slot.has_value());
    if (slot) dispatch.reads(name, *slot);
  }
  finish(dispatch);
  return filled;
}

Slot add_packing(Planner& planner, const Layer& layer) {
  const Slot r = layer.quantized ? dequantized(planner, "R").slot : planner.input(2);
  const Int vec4s = layer.directions * (layer.hidden + kExtraRows) * layer.hidden;
  return add_filling(planner, "recurrent/pack.wgsl", layer, vec4s, {"B", "P"}, [&](Dispatch& pack) {
    pack.reads("R", r)
        .uniform("gates", layer.gates())
        .uniform("row_stride", layer.quantized ? 1 : layer.hidden)
        .uniform("k_stride", layer.quantized ? layer.gates() * layer.hidden : 1);
  });
}

/// The uniforms that start.wgsl and steps.wgsl share.
void set_states(Dispatch& dispatch, const Layer& layer) {
  dispatch.uniform("steps", layer.steps)
      .uniform("batch", layer.batch)
      .uniform("directions", layer.directions)
      .uniform("batch_first", Int{layer.batch_first});
}

Slot add_start(Planner& planner, const Layer& layer) {
  return add_filling(planner, "recurrent/start.wgsl", layer, 2 * count(layer.state_shape()),
                     {"sequence_lens", "initial_h", "initial_c"}, [&](Dispatch& start) {
                       start.checks_indices =
                           type_named(planner.call(), "sequence_lens") != nullptr;
                       set_states(start, layer);
                     });
}

void set_activations(Dispatch& dispatch, const Layer& layer) {
  const Int each = function_count(layer.cell);
  dispatch.set("FUNCTIONS", each).uniform_real("clip", layer.clip);
  for (Int i = 0; i < each; ++i) {
    for (const auto& [side, direction] :
         {std::pair("first", Int{0}), {"last", layer.directions - 1}}) {
      const Function& function = layer.activations[direction * each + i];
      dispatch.set(text("{}.{}", "FGH"[i], side), std::string(function.wgsl))
          .uniform_real(text("alpha_{}{}", side, i), function.alpha)
          .uniform_real(text("beta_{}{}", side, i), function.beta);
    }
  }
}

void plan_steps(Planner& planner, const Layer& layer, const Tiling& tiling) {
  const Call& call = planner.call();
  if (layer.steps == 0) {
    const Attributes zeros{{"input", layer.state_shape()},
                           {"value", to_attribute(Array({.dtype = call.inputs[0].dtype}))}};
    for (std::size_t i = 1; i < call.outputs.size(); ++i) {
      compose(planner, "ConstantOfShape", zeros, {}, {planner.output(i)});
    }
    return;
  }
  const Int tiles = ceil_div(layer.hidden, tiling.units);
  const Int item_groups = ceil_div(layer.batch, tiling.items);
  const bool two_passes = layer.cell == Cell::gru && !call.flag("linear_before_reset");
  Dispatch steps{.shader = "recurrent/steps.wgsl",
                 .threads = tiling.threads,
                 .groups = layer.directions * item_groups * tiles,
                 .workgroup_bytes = 16 * tiling.threads * tiling.items};
  steps.reads("projected", add_projection(planner, layer))
      .reads("weights", add_packing(planner, layer), Access::vec4)
      .updates("states", add_start(planner, layer))
      .set("GATES", layer.gates())
      .set("PASSES", two_passes ? 2 : 1)
      .set("QUANTIZED", layer.quantized)
      .set("ITEMS", tiling.items)
      .set("OUTPUTS", std::ssize(call.outputs))
      .uniform("hidden", layer.hidden)
      .uniform("units", tiling.units)
      .uniform("tiles", tiles)
      .uniform("item_groups", item_groups)
      .uniform("reverses", Int{layer.reverses})
      .uniform("input_forget", Int{call.has("input_forget") && call.flag("input_forget")});
  for (std::size_t i = 0; i < call.outputs.size(); ++i) {
    steps.writes(call.op->outputs[i], planner.output(i));
  }
  set_states(steps, layer);
  set_activations(steps, layer);

  // Workgroups that share a state can wait for each other only between dispatches.
  const Int slices = tiling.threads / tiling.units;
  const Int iterations = 2 * (ceil_div(layer.hidden, slices) + slices + 4) * tiling.items;
  const Int together = tiles > 1 ? 1 : std::max<Int>(kMostIterations / iterations, 1);
  const Int passes = layer.steps * (two_passes ? 2 : 1);
  for (Int first = 0; first < passes; first += together) {
    (planner.dispatch({}, 1, 1) = steps)
        .uniform("first_pass", first)
        .uniform("end_pass", std::min(first + together, passes));
  }
}

Int most_threads(const Capabilities& device) {
  return floor_pow2(std::min<Int>(device.limits.workgroup_size, 1024));
}

Verdict judge_persistent(const Call& call, const Capabilities& device) {
  const Int hidden = describe(call).hidden;
  if (hidden > most_threads(device)) return Verdict::cannot("a workgroup has too few threads");
  return hidden <= kMostPersistentUnits ? Verdict::should()
                                        : Verdict::could("one core would take long to read R");
}

void plan_persistent(Planner& planner) {
  const Layer layer = describe(planner.call());
  const Int units = std::max<Int>(ceil_pow2(layer.hidden), 32);
  const Int threads = units <= 64 ? kThreads : most_threads(planner.device());
  plan_steps(planner, layer, {.threads = threads, .units = units});
}

void plan_stepwise(Planner& planner) {
  const Layer layer = describe(planner.call());
  const Int items = layer.batch >= 4 && !layer.quantized ? 4 : 1;
  plan_steps(planner, layer, {.units = planner.tunable("UNITS", 8 * items), .items = items});
}

}  // namespace

std::vector<Variant> variants() {
  return {{.name = "persistent",
           .summary = "a workgroup takes one sequence through many steps",
           .judge = judge_persistent,
           .plan = plan_persistent},
          {.name = "stepwise",
           .summary = "a dispatch for each step, whose workgroups share the hidden units",
           .tunables = {{"UNITS", {4, 8, 16, 32, 64}}},
           .plan = plan_stepwise}};
}

}  // namespace wgk::recurrent
