// The layers multiply chunks of rows, each by the weights of one expert. With few tokens, each slot
// is a chunk. With more, the slots of an expert are brought together, so that they share its
// weights.

#include <algorithm>
#include <array>

#include "ops/compose.h"
#include "ops/elementwise/fusion.h"
#include "ops/experts/experts.h"

namespace wgk::experts {
namespace {

constexpr Int kThreads = 128;
/// From so many slots for each expert on, reading its weights once pays for rows of padding.
constexpr Int kSlotsWorthGrouping = 4;

/// What the router has chosen, for each slot.
struct Routes {
  Slot choices;
  Slot weights;
  /// For grouping: 1 where a token takes an expert.
  std::optional<Slot> taken;
};

struct Chunks {
  /// ExpertMatMul's first two inputs.
  ShapedSlot x;
  ShapedSlot owners;
  /// Of each slot, where that is not its own number.
  std::optional<Slot> rows;
};

Dispatch& add_pass(Planner& planner, std::string shader, Int items) {
  return planner.dispatch(std::move(shader), kThreads, ceil_div(items, kThreads));
}

Routes add_routing(Planner& planner, const Mixture& p, bool grouped) {
  const Slot logits = planner.input(1);
  Routes routes{.choices = planner.scratch(DType::uint32, p.tokens * p.chosen),
                .weights = planner.scratch(DType::float32, p.tokens * p.chosen)};
  if (grouped) routes.taken = planner.scratch(DType::uint32, logits.size());
  Dispatch& dispatch = add_pass(planner, "experts/route.wgsl", logits.size());
  if (routes.taken) dispatch.writes("taken", *routes.taken);
  if (p.router_weights) dispatch.reads("given", planner.input(*p.router_weights));
  dispatch.reads("logits", logits)
      .writes("choices", routes.choices)
      .writes("weights", routes.weights)
      .set("GROUPED", grouped)
      .set("GIVEN_WEIGHTS", p.router_weights.has_value())
      .set("NORMALIZES", p.normalizes)
      .uniform("experts", p.fc1.experts)
      .uniform("chosen", p.chosen);
  return routes;
}

Chunks add_grouping(Planner& planner, const Mixture& p, const Slot& choices, const Slot& taken) {
  const Int slots = choices.size();
  const Int experts = p.fc1.experts;
  // Plans cannot know the router's choice, so they pay for each expert's last chunk being nearly
  // empty.
  const Int chunk_rows =
      planner.tunable("CHUNK_ROWS", std::clamp<Int>(floor_pow2(slots / experts / 2), 16, 128));
  const Int chunks = (slots + std::min(experts, slots) * (chunk_rows - 1)) / chunk_rows;
  const Slot counts =
      compose(planner, "CumSum", {{"axis", Int{0}}}, {taken.shaped({p.tokens, experts})})[0].slot;
  const Slot owners = planner.scratch(DType::uint32, chunks);
  const Slot rows = planner.scratch(DType::uint32, slots);
  add_pass(planner, "experts/group.wgsl", slots)
      .reads("choices", choices)
      .reads("counts", counts)
      .writes("owners", owners)
      .writes("rows", rows)
      .uniform("experts", experts)
      .uniform("chosen", p.chosen)
      .uniform("chunk_rows", chunk_rows)
      .uniform("last_counts", (p.tokens - 1) * experts);

  const Slot x = planner.input(0);
  const Shape shape{chunks, chunk_rows, p.fc1.k};
  check_shape(shape);
  const Slot spread = planner.scratch(x.dtype, count(shape));
  add_pass(planner, "experts/spread.wgsl", x.size())
      .reads("x", x)
      .reads("rows", rows)
      .writes("y", spread)
      .uniform("width", p.fc1.k)
      .uniform("chosen", p.chosen);
  return {.x = spread.shaped(shape), .owners = owners.shaped({chunks, 1}), .rows = rows};
}

/// Without its bias.
Slot add_layer(Planner& planner, const Layer& layer, const Chunks& chunks) {
  const auto given = [&](std::optional<std::size_t> input) {
    return input ? std::optional(planner.shaped_input(*input)) : std::nullopt;
  };
  return compose(planner, "ExpertMatMul", {{"bits", layer.bits}, {"block_size", layer.block_size}},
                 {chunks.x, chunks.owners, given(layer.weights), given(layer.scales),
                  given(layer.zero_points)})[0]
      .slot;
}

void set_formula(Dispatch& dispatch, const Call& call, const Mixture& p) {
  constexpr std::array kFunctions{"Relu", "GeluTanh", "Silu", "", "Relu", "Sigmoid", "GeluTanh"};
  elementwise::set_activation(dispatch, kFunctions.at(static_cast<std::size_t>(p.activation)));
  const bool limited = call.has("swiglu_limit");
  const std::string when = call.flag("swiglu_limit_after_activation") ? "after" : "before";
  const std::string where = p.fc3 ? "fc3" : "fc1";
  dispatch.set("SWIGLU", p.activation == Activation::swiglu)
      .set("SQUARES", p.activation == Activation::relu2)
      .set("GATE", p.gate == Gate::none ? "" : where)
      .set("LIMIT", limited ? when : "")
      .uniform_real("alpha", call.real("activation_alpha"))
      .uniform_real("beta", call.real("activation_beta"))
      .uniform_real("limit", limited ? call.real("swiglu_limit") : 0);
}

/// Gives the input of fc2.
Chunks add_hidden(Planner& planner, const Mixture& p, const Chunks& chunks) {
  const Slot fc1 = add_layer(planner, p.fc1, chunks);
  const Slot fc3 = p.fc3 ? add_layer(planner, *p.fc3, chunks) : Slot{};
  const Slot owners = chunks.owners.slot;
  const Shape shape{owners.size(), chunks.x.shape[1], p.fc2.k};
  const Slot hidden = planner.scratch(fc1.dtype, count(shape));
  const bool has_bias3 = p.fc3 && p.fc3->bias;

  Dispatch& dispatch = add_pass(planner, "experts/activate.wgsl", hidden.size());
  set_formula(dispatch, planner.call(), p);
  if (p.fc3) dispatch.reads("fc3", fc3);
  if (p.fc1.bias || has_bias3) dispatch.reads("owners", owners);
  if (p.fc1.bias) dispatch.reads("bias1", planner.input(*p.fc1.bias));
  if (p.fc3 && p.fc3->bias) dispatch.reads("bias3", planner.input(*p.fc3->bias));
  dispatch.reads("fc1", fc1)
      .writes("y", hidden)
      .set("BIAS1", p.fc1.bias.has_value())
      .set("BIAS3", has_bias3)
      .uniform("width", p.fc2.k)
      .uniform("columns", p.fc1.n)
      .uniform("chunk_rows", shape[1])
      .uniform("step", p.gate == Gate::interleaved ? 2 : 1)
      .uniform("apart", p.gate == Gate::interleaved ? 1 : p.fc2.k);
  return {.x = hidden.shaped(shape), .owners = owners.shaped({owners.size(), 1})};
}

void plan_mixture(Planner& planner, bool grouped) {
  const Mixture p = describe(planner.call());
  const Routes routes = add_routing(planner, p, grouped);
  const Chunks chunks = routes.taken
                            ? add_grouping(planner, p, routes.choices, *routes.taken)
                            : Chunks{.x = planner.input(0).shaped({p.tokens, 1, p.fc1.k}),
                                     .owners = routes.choices.shaped({p.tokens, p.chosen})};
  const bool has_results = p.fc2.k > 0;
  const Slot results =
      has_results ? add_layer(planner, p.fc2, add_hidden(planner, p, chunks)) : Slot{};

  Dispatch& dispatch = add_pass(planner, "experts/mix.wgsl", planner.output().size());
  if (has_results) dispatch.reads("results", results);
  if (chunks.rows) dispatch.reads("rows", *chunks.rows);
  if (p.fc2.bias)
    dispatch.reads("bias", planner.input(*p.fc2.bias)).reads("choices", routes.choices);
  dispatch.reads("weights", routes.weights)
      .writes("y", planner.output())
      .set("RESULTS", has_results)
      .set("GROUPED", grouped)
      .set("BIAS", p.fc2.bias.has_value())
      .set("NORMALIZES", p.normalizes)
      .uniform("width", p.fc2.n)
      .uniform("chosen", p.chosen);
}

Verdict judge_grouped(const Call& call, const Capabilities&) {
  const Mixture p = describe(call);
  if (p.fc2.k == 0) return Verdict::cannot("there is nothing to multiply");
  return p.tokens * p.chosen >= kSlotsWorthGrouping * p.fc1.experts
             ? Verdict::should()
             : Verdict::could("few tokens share an expert");
}

}  // namespace

std::vector<Variant> mixture_variants() {
  return {{.name = "grouped",
           .summary = "brings the tokens of each expert together, and multiplies them as tiles",
           .tunables = {{.name = "CHUNK_ROWS", .values = {4, 16, 32, 64, 128}}},
           .judge = judge_grouped,
           .plan = [](Planner& planner) { plan_mixture(planner, true); }},
          {.name = "by-token",
           .summary = "a GEMV for each token and each of its experts",
           .plan = [](Planner& planner) { plan_mixture(planner, false); }}};
}

}  // namespace wgk::experts
