#include <algorithm>
#include <map>

#include "core/planner.h"
#include "ops/elementwise/chain.h"
#include "shader/lib/broadcast.h"

namespace wgk::elementwise {
namespace {

/// Bounds the size of one shader.
constexpr Int kMostInputs = 32;

struct Source {
  Slot slot;
  TensorType type;
};

/// Enough that each thread has 16 bytes in flight, once the device is full. Finding its place in a
/// broadcast input takes divisions, which two vec4s share in part.
Int vec4s_by_rule(const Call& call, const Capabilities& device) {
  const TensorType& result = call.outputs[0];
  if (result.size() < device.cores() * 8 * kKiB) return 1;
  std::size_t streamed = 0;
  Int fewest = 1;
  for (const TensorType& input : call.inputs) {
    if (input.size() == result.size()) streamed += size_of(input.dtype);
    if (input.size() != result.size() && input.size() > 1) fewest = 2;
  }
  return std::max(fewest, static_cast<Int>(4 / std::max(streamed, size_of(result.dtype))));
}

/// For the results from `first` up to `end`, which is where the full-size tensors seem to end.
void add_range(Planner& planner, const Chain& chain, std::span<const Source> sources,
               const Slot& target, const Shape& shape, Int first, Int end) {
  const auto shortened = [&](Slot slot) {
    slot.bytes = end * static_cast<Int>(size_of(slot.dtype));
    return slot;
  };
  require(std::ssize(sources) <= kMostInputs, "the chain has too many inputs");
  std::vector<TensorType> types;
  for (const Source& source : sources) types.push_back(source.type);
  const Walk walk = broadcast_walk(types, shape);
  const Int threads = planner.tunable("WORKGROUP_SIZE", 256);
  const Int vec4s = planner.tunable("QUADS", vec4s_by_rule(planner.call(), planner.device()));

  Dispatch& dispatch = planner.dispatch("elementwise/chain.wgsl", threads,
                                        ceil_div(end - first, threads * vec4s * 4));
  std::vector<Int> broadcasts;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const bool full = types[i].size() == target.size();
    dispatch.reads("x" + std::to_string(i), full ? shortened(sources[i].slot) : sources[i].slot,
                   full ? Access::vec4 : Access::scattered);
    if (!full) broadcasts.push_back(static_cast<Int>(i));
  }
  set_broadcasts(dispatch, walk, broadcasts);
  for (std::size_t i = 0; i < chain.steps.size(); ++i) {
    dispatch.uniform_real("alpha" + std::to_string(i), chain.steps[i].constants[0])
        .uniform_real("beta" + std::to_string(i), chain.steps[i].constants[1]);
  }
  dispatch.writes("y", shortened(target), Access::vec4)
      .set("WITHIN_ROWS", walk.sizes.size() == 1 || walk.sizes.back() % 4 == 0)
      .set("VEC4S", vec4s)
      .set("STEPS", steps_wgsl(chain))
      .uniform("first", first)
      .uniform("zero", 0);
}

/// A tensor that ends in part of a vec4 is bound as single words, and then four stores share each
/// sector. For a large one that costs more than a second dispatch for the last few results.
void add_pass(Planner& planner, const Chain& chain, std::span<const Source> sources,
              const Slot& target, const Shape& shape) {
  const Int size = target.size();
  const bool large = size_of(target.dtype) == 4 && size >= planner.device().cores() * 12 * kKiB;
  const Int bulk = large ? size / 4 * 4 : size;
  add_range(planner, chain, sources, target, shape, 0, bulk);
  if (bulk < size) add_range(planner, chain, sources, target, shape, bulk, size);
}

/// As many inputs as one shader can bind go into a running total, which joins the next ones.
void add_variadic_passes(Planner& planner, std::span<const Source> rest) {
  const Limits& limits = planner.device().limits;
  const TensorType& result = planner.call().outputs[0];
  const TensorType total{
      .dtype = is_real(computed_as(result.dtype)) ? DType::float32 : result.dtype,
      .shape = result.shape};
  const Int room =
      std::min(limits.storage_bindings, kMostInputs) - segment_count(total.bytes(), limits);
  std::vector<Source> totals;
  for (std::size_t pass = 0; !rest.empty(); ++pass) {
    std::vector<Source> sources;
    if (pass > 0) sources.push_back(totals[(pass - 1) % 2]);
    Int used = pass > 0 ? segment_count(total.bytes(), limits) : 0;
    for (; !rest.empty(); rest = rest.subspan(1)) {
      used += segment_count(rest[0].slot.bytes, limits);
      if (used > room && sources.size() >= 2) break;
      sources.push_back(rest[0]);
    }
    if (!rest.empty() && totals.size() < 2) {
      totals.push_back({.slot = planner.scratch(total.dtype, total.size()), .type = total});
    }
    std::vector<DType> dtypes;
    for (const Source& source : sources) dtypes.push_back(source.type.dtype);
    add_pass(planner, variadic_chain(planner.call(), dtypes, rest.empty()), sources,
             rest.empty() ? planner.output() : totals[pass % 2].slot, result.shape);
  }
}

bool fits_one_pass(const Planner& planner, std::span<const Source> sources) {
  const Limits& limits = planner.device().limits;
  Int bindings = segment_count(planner.output().bytes, limits);
  for (const Source& source : sources) bindings += segment_count(source.slot.bytes, limits);
  return bindings <= limits.storage_bindings;
}

/// One step of `whole` as a chain of its own over `sources`, with the literals that it reads.
Chain step_alone(const Chain& whole, Operation step, std::span<const Source> values,
                 std::vector<Source>& sources) {
  const auto is_literal = [&](std::size_t value) {
    return value >= whole.inputs.size() &&
           whole.steps[value - whole.inputs.size()].operands.empty();
  };
  Chain chain;
  for (const std::size_t value : step.operands) {
    if (!is_literal(value)) chain.inputs.push_back(sources.emplace_back(values[value]).type.dtype);
  }
  std::size_t next_input = 0;
  for (std::size_t& value : step.operands) {
    if (is_literal(value)) chain.steps.push_back(whole.steps[value - whole.inputs.size()]);
    value = is_literal(value) ? chain.inputs.size() + chain.steps.size() - 1 : next_input++;
  }
  chain.steps.push_back(std::move(step));
  return chain;
}

/// For a chain with more or larger inputs than one shader can bind: a pass for each step.
void add_step_passes(Planner& planner, const Chain& whole, std::vector<Source> values) {
  std::vector<Int> reads_left(whole.inputs.size() + whole.steps.size());
  for (const Operation& step : whole.steps) {
    for (const std::size_t value : step.operands) ++reads_left[value];
  }
  std::multimap<Int, Slot> spare;
  for (const Operation& step : whole.steps) {
    Source result{.type = {.dtype = is_real(step.dtype) ? DType::float32 : step.dtype}};
    if (step.operands.empty()) {
      values.push_back(result);
      continue;
    }
    std::vector<Source> sources;
    const Chain chain = step_alone(whole, step, values, sources);
    Shape& shape = result.type.shape;
    for (const Source& source : sources)
      shape = broadcast(shape, source.type.shape).value_or(shape);
    if (&step == &whole.steps.back()) {
      result.slot = planner.output();
    } else if (const auto reused = spare.extract(result.type.bytes())) {
      result.slot = reused.mapped().as(result.type.dtype);
    } else {
      result.slot = planner.scratch(result.type.dtype, result.type.size());
    }
    add_pass(planner, chain, sources, result.slot, shape);
    for (const std::size_t value : step.operands) {
      const Slot& slot = values[value].slot;
      if (--reads_left[value] == 0 && slot.kind == Slot::Kind::scratch)
        spare.emplace(slot.bytes, slot);
    }
    values.push_back(std::move(result));
  }
}

void plan(Planner& planner) {
  const Call& call = planner.call();
  const Chain chain = chain_of(call);
  std::vector<Source> sources;
  for (std::size_t i = 0; i < chain.inputs.size(); ++i) {
    sources.push_back({.slot = planner.input(i), .type = call.inputs[i]});
  }
  if (call.op->domain == kWgk && !fits_one_pass(planner, sources)) {
    add_step_passes(planner, chain, std::move(sources));
  } else if (call.op->domain != kWgk && call.op->inputs[0].kind == InputKind::variadic) {
    add_variadic_passes(planner, sources);
  } else {
    add_pass(planner, chain, sources, planner.output(), call.outputs[0].shape);
  }
}

}  // namespace

Variant chain_variant() {
  return {.name = "chain",
          .summary = "one pass over memory, four results at a time",
          .tunables = {{.name = "WORKGROUP_SIZE", .values = {64, 128, 256, 512, 1024}},
                       {.name = "QUADS", .values = {1, 2, 4, 8}}},
          .plan = plan};
}

}  // namespace wgk::elementwise
