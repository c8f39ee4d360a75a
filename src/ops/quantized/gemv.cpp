#include <algorithm>

#include "core/text.h"
#include "ops/quantized/plan.h"

namespace wgk::quantized {
namespace {

/// Up to here, unpacking B again for each four rows costs less than a mostly empty tile.
constexpr Int kBestRows = 24;
/// A tile on tensor cores costs about as much as this many rows, and 2 us more to start. These two
/// are estimated from the times of one row and of 128.
constexpr Int kRowsLikeATensorTile = 8;
constexpr Int kProductsWorthATensorTile = 64 * kMiB;
/// Threads for each core that keep its memory requests flowing.
constexpr Int kThreadsToFill = 1024;
/// Every workgroup normalises A anew. Past this many products, a dispatch of its own costs less.
constexpr Int kMostProductsWithNorm = 64 * kMiB;

/// Takes the normalisation out of `p` where it runs first, and gives the rows to multiply.
Slot input_rows(Planner& planner, QuantizedMatmul& p) {
  if (!p.norm_scale) return planner.input(0);
  const Limits& limits = planner.device().limits;
  Int bindings = segment_count(planner.output().bytes, limits);
  for (const TensorType& type : planner.call().inputs) {
    bindings += segment_count(type.bytes(), limits);
  }
  const bool inside = bindings <= limits.storage_bindings &&
                      p.m * p.n * p.k * std::ssize(p.weights) <= kMostProductsWithNorm;
  if (planner.tunable("NORM_INSIDE", inside ? 1 : 0) == 1) return planner.input(0);
  const Slot rows = normalized_input(planner, p).slot;
  p.norm_scale.reset();
  return rows;
}

void add_surroundings(Dispatch& dispatch, const Planner& planner, const QuantizedMatmul& p) {
  add_finish(dispatch, p);
  dispatch.set("NORM", p.norm_scale.has_value()).set("BIAS", p.weights[0].bias.has_value());
  if (p.norm_scale) {
    dispatch.reads("norm_scale", planner.input(*p.norm_scale), vec4_if(p.k % 4 == 0))
        .uniform_real("epsilon", p.epsilon);
  }
  for (std::size_t i = 0; i < p.weights.size(); ++i) {
    const std::optional<std::size_t> bias = p.weights[i].bias;
    if (bias) dispatch.reads(text("bias{}", i), planner.input(*bias));
  }
  if (p.residual) dispatch.reads("residual", planner.input(*p.residual));
}

/// The caller binds the results.
Dispatch& add_gemv(Planner& planner, const QuantizedMatmul& p, const Slot& a) {
  // A chunk lies within one block, so it has one scale.
  const Int words = std::min<Int>({p.block_bytes() / 4, p.bits, 4});
  const Int chunk_size = words * 32 / p.bits;
  const Int chunks = ceil_div(p.k, chunk_size);

  const Int rows = planner.tunable("ROWS", std::min<Int>(ceil_pow2(p.m), 4));
  // More columns share each value of A, which spares the cache but takes registers.
  const bool wide_a = planner.output().dtype == DType::float32;
  const bool zero_points = p.weights[0].zero_points.has_value();
  const Int streams = wide_a || (rows == 1 && zero_points) ? 8 : 4;
  const Int columns = planner.tunable("COLUMNS", streams / std::ssize(p.weights));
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
  const Int total_bytes = 4 * ceil_pow2(std::ssize(p.weights) + (p.norm_scale ? 1 : 0));
  dispatch.workgroup_bytes = (threads + columns * (threads + 1)) * total_bytes;
  add_codes(dispatch, planner, p, vec4_if(words == 4));
  add_surroundings(dispatch, planner, p);
  return dispatch.reads("a", a, vec4_if(p.k % 4 == 0))
      .set("ROWS", rows)
      .set("COLUMNS", columns)
      .set("ADJACENT", adjacent)
      .set("LOADS_FIRST", !wide_a || zero_points)
      .set("WORDS", words)
      .set("K_TAIL", p.k % chunk_size != 0)
      .uniform("m", p.m)
      .uniform("n", p.n)
      .uniform("k", p.k)
      .uniform("k_threads", k_threads)
      .uniform("k_threads_log2", log2_of(k_threads))
      .uniform("n_threads", threads / k_threads)
      .uniform("n_threads_log2", log2_of(threads / k_threads))
      .uniform("row_tiles", row_tiles)
      .uniform("chunks", chunks)
      .uniform("chunks_in_block_log2", log2_of(p.block_size / chunk_size));
}

void plan_gemv(Planner& planner) {
  QuantizedMatmul p = describe(planner.call());
  const Slot a = input_rows(planner, p);
  add_gemv(planner, p, a).writes("y", planner.output());
}

Verdict judge_gemv(const Call& call, const Capabilities& device) {
  const QuantizedMatmul p = describe(call);
  const bool tensor_pays = call.inputs[0].dtype == DType::float16 && device.matrix &&
                           device.kind != AdapterKind::software &&
                           p.m * p.n * p.k > kProductsWorthATensorTile;
  const Int most = tensor_pays ? kRowsLikeATensorTile : kBestRows;
  return p.m <= most ? Verdict::should() : Verdict::could(text("M is {}, over {}", p.m, most));
}

}  // namespace

bool can_pair(const Planner& planner, const QuantizedMatmul& p) {
  constexpr Int kBindings = 8;
  const Limits& limits = planner.device().limits;
  const auto fits = [&](const TensorType& type) { return type.bytes() <= limits.binding_bytes; };
  return p.m <= 4 && p.m * p.n > 0 && 2 * p.m * p.n * p.k <= kMostProductsWithNorm &&
         !p.weights[0].bias && !p.weights[1].bias && limits.storage_bindings >= kBindings &&
         std::ranges::all_of(planner.call().inputs, fits) &&
         std::ranges::all_of(planner.call().outputs, fits);
}

void add_pair(Planner& planner, const QuantizedMatmul& p, const Slot& a, const Slot& first,
              const Slot& second) {
  add_gemv(planner, p, a).set("GATED", false).writes("y", first).writes("second", second);
}

Variant few_rows_variant() {
  return {
      .name = "few-rows",
      .summary =
          "a vector or a few rows times the codes, which are read once and unpacked in registers",
      .tunables = {{.name = "ROWS", .values = {1, 2, 4, 8}},
                   {.name = "COLUMNS", .values = {1, 2, 4, 8}},
                   {.name = "WORKGROUP_SIZE", .values = {32, 64, 128, 256, 512}},
                   {.name = "MEMBERS", .values = {8, 16, 32, 64, 128, 256}},
                   {.name = "LANES", .values = {2, 4, 8, 16, 32}},
                   {.name = "NORM_INSIDE", .values = {0, 1}}},
      .judge = judge_gemv,
      .plan = plan_gemv};
}

}  // namespace wgk::quantized
