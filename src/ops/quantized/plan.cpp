#include <algorithm>
#include <bit>

#include "core/planner.h"
#include "core/text.h"
#include "ops/quantized/quantized.h"
#include "ops/registry.h"

namespace wgk::quantized {
namespace {

/// Up to here, unpacking B again for each four rows costs less than writing it out and reading it.
constexpr Int kBestRows = 24;
/// Threads for each core that keep its memory requests flowing.
constexpr Int kThreadsToFill = 1024;

Int log2_of(Int power) { return std::countr_zero(static_cast<std::uint64_t>(power)); }

/// What codes.wgsl needs.
void add_codes(Dispatch& dispatch, const Planner& planner, const Product& p, Step step) {
  dispatch.reads("b", planner.input(kCodesInput).as(DType::uint32), step)
      .reads("scales", planner.input(kScalesInput))
      .set("BITS", p.bits)
      .set("ZERO_POINTS", p.zero_points.has_value())
      .set("PACKED", p.packed_zero_points)
      .uniform("n", p.n)
      .uniform("k", p.k)
      .uniform("blocks", p.blocks)
      .uniform("words_in_row", p.blocks * p.block_bytes() / 4)
      .uniform("zero_points_in_row", p.zero_points_in_row());
  if (p.zero_points) dispatch.reads("zero_points", planner.input(*p.zero_points));
}

void plan_few_rows(Planner& planner) {
  const Product p = describe(planner.call());
  // A chunk lies within one block, so it has one scale.
  const Int words = std::min<Int>(p.block_bytes() / 4, 4);
  const Int chunk_size = words * 32 / p.bits;
  const Int chunks = ceil_div(p.k, chunk_size);

  const Int rows = planner.tunable("ROWS", std::min<Int>(ceil_pow2(p.m), 4));
  const Int columns = planner.tunable("COLUMNS", 4);
  const Int threads = planner.tunable("WORKGROUP_SIZE", 128);
  const Int bands = ceil_div(p.m, rows);
  const Int to_fill =
      floor_pow2(planner.device().cores() * kThreadsToFill / (bands * ceil_div(p.n, columns)));
  const Int members =
      planner.tunable("MEMBERS", std::clamp<Int>(std::min(to_fill, ceil_pow2(chunks)), 8, threads));
  const Int lanes = planner.tunable("LANES", 8);
  require(lanes <= members && members <= threads, "LANES, MEMBERS and WORKGROUP_SIZE must ascend");
  const Int prefetch = planner.tunable("PREFETCH", 1);

  Dispatch& dispatch = planner.dispatch("quantized/few_rows.wgsl", threads,
                                        bands * ceil_div(p.n, threads / members * columns));
  dispatch.workgroup_bytes = threads * 16;
  add_codes(dispatch, planner, p, quads_if(words == 4));
  if (p.bias) dispatch.reads("bias", planner.input(*p.bias));
  dispatch.reads("a", planner.input(0), quads_if(p.k % 4 == 0))
      .writes("y", planner.output())
      .set("ROWS", rows)
      .set("COLUMNS", columns)
      .set("MEMBERS", members)
      .set("LANES", lanes)
      .set("PREFETCH", prefetch)
      .set("WORDS", words)
      .set("RAGGED", p.k % chunk_size != 0)
      .set("BIAS", p.bias.has_value())
      .uniform("m", p.m)
      .uniform("bands", bands)
      .uniform("chunks", chunks)
      .uniform("chunks_in_block_log2", log2_of(p.block_size / chunk_size));
}

/// Adds the dispatches of another call's plan, which reads `inputs` and writes this call's output.
void add_plan(Planner& planner, const Plan& plan, const std::vector<Slot>& inputs) {
  std::vector<Slot> scratch;
  for (const Int bytes : plan.scratch_bytes)
    scratch.push_back(planner.scratch(DType::uint8, bytes));
  for (Dispatch dispatch : plan.dispatches) {
    for (Binding& binding : dispatch.bindings) {
      Slot& slot = binding.slot;
      if (slot.kind == Slot::Kind::output) continue;
      const Slot& own = (slot.kind == Slot::Kind::input ? inputs : scratch)[slot.index];
      slot.kind = own.kind;
      slot.index = own.index;
    }
    planner.dispatch({}, 1, 1) = std::move(dispatch);
  }
}

void plan_expanded(Planner& planner) {
  constexpr Int kThreads = 256;
  const Product p = describe(planner.call());
  const DType dtype = planner.output().dtype;
  const Slot weights = planner.scratch(dtype, p.n * p.k);
  Dispatch& expand = planner.dispatch("quantized/expand.wgsl", kThreads,
                                      ceil_div(p.n * ceil_div(p.k, 4), kThreads));
  add_codes(expand, planner, p, Step::element);
  expand.writes("w", weights, quads_if(p.k % 4 == 0))
      .set("ALIGNED", p.k % 4 == 0)
      .uniform("block_size_log2", log2_of(p.block_size));

  const std::array<TensorType, 3> types{{{dtype, {p.m, p.k}}, {dtype, {p.n, p.k}}, {dtype, {p.n}}}};
  std::vector<Slot> inputs{planner.input(0), weights};
  if (p.bias) inputs.push_back(planner.input(*p.bias));
  std::vector<Operand> operands;
  for (std::size_t i = 0; i < inputs.size(); ++i) operands.push_back({.type = &types.at(i)});
  const Call product = make_call(op_named("Gemm"), {{"transB", Int{1}}}, operands);
  add_plan(planner, make_plan(product, planner.device()), inputs);
}

}  // namespace

std::vector<Variant> variants() {
  return {
      {.name = "few-rows",
       .summary =
           "a vector or a few rows times the codes, which are read once and unpacked in registers",
       .tunables = {{.name = "ROWS", .values = {1, 2, 4, 8}},
                    {.name = "COLUMNS", .values = {4, 8}},
                    {.name = "WORKGROUP_SIZE", .values = {32, 64, 128, 256, 512}},
                    {.name = "MEMBERS", .values = {8, 16, 32, 64, 128, 256}},
                    {.name = "LANES", .values = {2, 4, 8, 16, 32}},
                    {.name = "PREFETCH", .values = {0, 1}}},
       .judge =
           [](const Call& call, const Capabilities&) {
             const Int m = describe(call).m;
             return m <= kBestRows ? Verdict::should()
                                   : Verdict::could(text("M is {}, over {}", m, kBestRows));
           },
       .plan = plan_few_rows},
      {.name = "expanded",
       .summary = "writes the weights out in scratch memory, and multiplies as Gemm does",
       .judge = [](const Call&, const Capabilities&) { return Verdict::should(); },
       .plan = plan_expanded}};
}

}  // namespace wgk::quantized
