#include <algorithm>

#include "core/planner.h"
#include "core/text.h"
#include "ops/compose.h"
#include "ops/quantized/quantized.h"

namespace wgk::quantized {
namespace {

/// Up to here, unpacking B again for each four rows costs less than writing it out and reading it.
constexpr Int kBestRows = 24;
/// Threads for each core that keep its memory requests flowing.
constexpr Int kThreadsToFill = 1024;

/// Of expanded weights at a time. It bounds scratch memory, and fits a large card's cache.
constexpr Int kSlabBytes = 32 * kMiB;
constexpr Int kCopyThreads = 256;
/// The exponent field of a float32 whose lowest bit is worth 1.
constexpr Int kUnitExponent = 150;

/// What codes.wgsl needs.
void add_codes(Dispatch& dispatch, const Planner& planner, const QuantizedMatmul& p,
               Access access) {
  dispatch.reads("b", planner.input(kCodesInput).as(DType::uint32), access)
      .reads("scales", planner.input(kScalesInput))
      .set("BITS", p.bits)
      .set("ZERO_POINTS", p.zero_points.has_value())
      .set("PACKED", p.packed_zero_points)
      .uniform("unit_exponent", kUnitExponent)
      .uniform("n", p.n)
      .uniform("k", p.k)
      .uniform("blocks", p.blocks)
      .uniform("words_in_row", p.blocks * p.block_bytes() / 4)
      .uniform("zero_points_in_row", p.zero_points_in_row());
  if (p.zero_points) dispatch.reads("zero_points", planner.input(*p.zero_points));
}

void plan_gemv(Planner& planner) {
  const QuantizedMatmul p = describe(planner.call());
  // A chunk lies within one block, so it has one scale.
  const Int words = std::min<Int>(p.block_bytes() / 4, 4);
  const Int chunk_size = words * 32 / p.bits;
  const Int chunks = ceil_div(p.k, chunk_size);

  const Int rows = planner.tunable("ROWS", std::min<Int>(ceil_pow2(p.m), 4));
  // More columns share each value of A, which spares the cache but takes registers.
  const bool wide_a = planner.output().dtype == DType::float32;
  const Int columns = planner.tunable("COLUMNS", wide_a || (rows == 1 && p.zero_points) ? 8 : 4);
  const Int threads = planner.tunable("WORKGROUP_SIZE", 128);
  const Int row_tiles = ceil_div(p.m, rows);
  const Int to_fill =
      floor_pow2(planner.device().cores() * kThreadsToFill / (row_tiles * ceil_div(p.n, columns)));
  const Int k_threads =
      planner.tunable("MEMBERS", std::clamp<Int>(std::min(to_fill, ceil_pow2(chunks)), 8, threads));
  const Int adjacent = planner.tunable("LANES", rows == 1 ? 4 : 8);
  require(adjacent <= k_threads && k_threads <= threads,
          "LANES, MEMBERS and WORKGROUP_SIZE must ascend");

  Dispatch& dispatch = planner.dispatch("quantized/gemv.wgsl", threads,
                                        row_tiles * ceil_div(p.n, threads / k_threads * columns));
  dispatch.workgroup_bytes = (threads + columns * (threads + 1)) * 4;
  add_codes(dispatch, planner, p, vec4_if(words == 4));
  if (p.bias) dispatch.reads("bias", planner.input(*p.bias));
  dispatch.reads("a", planner.input(0), vec4_if(p.k % 4 == 0))
      .writes("y", planner.output())
      .set("ROWS", rows)
      .set("COLUMNS", columns)
      .set("ADJACENT", adjacent)
      .set("LOADS_FIRST", !wide_a || p.zero_points.has_value())
      .set("WORDS", words)
      .set("K_TAIL", p.k % chunk_size != 0)
      .set("BIAS", p.bias.has_value())
      .uniform("m", p.m)
      .uniform("k_threads", k_threads)
      .uniform("k_threads_log2", log2_of(k_threads))
      .uniform("n_threads", threads / k_threads)
      .uniform("n_threads_log2", log2_of(threads / k_threads))
      .uniform("row_tiles", row_tiles)
      .uniform("chunks", chunks)
      .uniform("chunks_in_block_log2", log2_of(p.block_size / chunk_size));
}

void add_expansion(Planner& planner, const QuantizedMatmul& p, const Slot& weights, Int first) {
  const Int slab = weights.size() / p.k;
  Dispatch& dispatch = planner.dispatch("quantized/expand.wgsl", kCopyThreads,
                                        ceil_div(slab * ceil_div(p.k, 4), kCopyThreads));
  add_codes(dispatch, planner, p, Access::element);
  dispatch.writes("w", weights, vec4_if(p.k % 4 == 0))
      .set("ALIGNED", p.k % 4 == 0)
      .uniform("first", first)
      .uniform("slab", slab)
      .uniform("block_size_log2", log2_of(p.block_size));
}

void add_placement(Planner& planner, const QuantizedMatmul& p, const Slot& part, Int first) {
  const Int slab = part.size() / p.m;
  const bool aligned = p.n % 4 == 0 && slab % 4 == 0;
  Dispatch& dispatch = planner.dispatch("quantized/place.wgsl", kCopyThreads,
                                        ceil_div(part.size(), kCopyThreads * (aligned ? 4 : 1)));
  if (p.bias) dispatch.reads("bias", planner.input(*p.bias), vec4_if(aligned));
  dispatch.reads("part", part, vec4_if(aligned))
      .writes("y", planner.output(), vec4_if(aligned))
      .set("ALIGNED", aligned)
      .set("BIAS", p.bias.has_value())
      .uniform("n", p.n)
      .uniform("first", first)
      .uniform("slab", slab);
}

void plan_expanded(Planner& planner) {
  constexpr Int kWholeTiles = 128;
  const QuantizedMatmul p = describe(planner.call());
  const DType dtype = planner.output().dtype;
  const Int most = floor_pow2(kSlabBytes / (p.k * static_cast<Int>(size_of(dtype))));
  const Int even = round_up(ceil_div(p.n, ceil_div(p.n, most)), kWholeTiles);
  const Int slab = std::min(planner.tunable("SLAB", std::min(most, even)), p.n);
  const bool at_once = slab == p.n;

  const Slot weights = planner.scratch(dtype, slab * p.k);
  const Slot result = at_once ? planner.output() : planner.scratch(dtype, p.m * slab);
  const ShapedSlot a = planner.input(0).shaped({p.m, p.k});
  const std::optional<ShapedSlot> bias =
      at_once && p.bias ? std::optional(planner.shaped_input(*p.bias)) : std::nullopt;
  for (Int first = 0; first < p.n; first += slab) {
    add_expansion(planner, p, weights, first);
    compose(planner, "Gemm", {{"transB", Int{1}}}, {a, weights.shaped({slab, p.k}), bias},
            {result});
    if (!at_once) add_placement(planner, p, result, first);
  }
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
                    {.name = "LANES", .values = {2, 4, 8, 16, 32}}},
       .judge =
           [](const Call& call, const Capabilities&) {
             const Int m = describe(call).m;
             return m <= kBestRows ? Verdict::should()
                                   : Verdict::could(text("M is {}, over {}", m, kBestRows));
           },
       .plan = plan_gemv},
      {.name = "expanded",
       .summary = "writes the weights out a slab at a time, and multiplies as Gemm does",
       .tunables = {{.name = "SLAB", .values = {32, 1024, 2048, 4096, 8192}}},
       .judge = [](const Call&, const Capabilities&) { return Verdict::should(); },
       .plan = plan_expanded}};
}

}  // namespace wgk::quantized
