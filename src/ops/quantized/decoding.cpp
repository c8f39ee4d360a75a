#include "ops/quantized/decoding.h"

#include <algorithm>
#include <cmath>

#include "core/planner.h"
#include "core/text.h"

namespace wgk::quantized {
namespace {

constexpr Int kGemvThreads = 128;
/// Up to here, decoding W again for each four rows costs less than a mostly empty tile.
constexpr Int kMostGemvRows = 12;
/// Words of a row for each thread, unless that would leave cores idle.
constexpr Int kWordsForEach = 8;

bool words_align(const DecodingMatmul& p) { return !p.transposed && p.k % p.format.word_size == 0; }

void add_decoding(Dispatch& dispatch, const Planner& planner, const DecodingMatmul& p) {
  p.format.bind(planner, dispatch);
  dispatch.set("FORMAT", p.format.shader)
      .set("PARTS_IN_WORD", p.format.word_size / 4)
      .set("WORDS_ALIGN", words_align(p))
      .uniform("row_stride", p.transposed ? 1 : p.k)
      .uniform("k_stride", p.transposed ? p.n : 1);
}

void plan_decoding_gemv(Planner& planner, const DecodingMatmul& p) {
  const Int rows = p.m == 1 ? 1 : 4;
  const Int down = p.matrices * p.repeats * ceil_div(p.m, rows);
  const Int words = ceil_pow2(ceil_div(p.k, words_align(p) ? p.format.word_size : 4));
  const Int to_fill = floor_pow2(planner.device().cores() * 1024 / (down * ceil_div(p.n, 4)));
  const Int k_threads = planner.tunable(
      "K_THREADS",
      std::clamp<Int>(std::clamp(to_fill, words / kWordsForEach, words), 8, kGemvThreads));
  const Int across = ceil_div(p.n, kGemvThreads / k_threads * 4);

  Dispatch& dispatch =
      planner.dispatch("quantized/decoding_gemv.wgsl", kGemvThreads, down * across);
  dispatch.workgroup_bytes = 16 * kGemvThreads;
  add_decoding(dispatch, planner, p);
  dispatch.reads("a", planner.input(0), vec4_if(words_align(p)))
      .writes("y", planner.output())
      .set("ROWS", rows)
      .uniform("m", p.m)
      .uniform("n", p.n)
      .uniform("k", p.k)
      .uniform("repeats", p.repeats)
      .uniform("k_threads", k_threads)
      .uniform("tiles_down", ceil_div(p.m, rows))
      .uniform("tiles_across", across);
}

}  // namespace

matmul::Matmul as_tiles(const DecodingMatmul& p) {
  const matmul::Loader decoding{
      .shader = "quantized/decoding_loader.wgsl",
      .bind = [p](Planner& planner, Dispatch& dispatch, const matmul::TileCopy&) {
        add_decoding(dispatch, planner, p);
      }};
  // B's strides count products, so that the loader knows which one it serves.
  return {.batch = {p.matrices, p.repeats},
          .m = p.m,
          .n = p.n,
          .k = p.k,
          .a = {.stride = p.k, .batch_strides = {p.m * p.k, 0}},
          .b = {.input = 1, .batch_strides = {p.repeats, 1}, .loader = decoding},
          .y = {.row = p.n, .column = 1}};
}

Variant decoding_gemv_variant(DecodingMatmul (*describe)(const Call&)) {
  const auto judge = [describe](const Call& call, const Capabilities&) {
    const Int m = describe(call).m;
    return m <= kMostGemvRows ? Verdict::should()
                              : Verdict::could(text("M is {}, over {}", m, kMostGemvRows));
  };
  return {.name = "gemv",
          .summary = "a vector or a few rows times the weights, which are decoded in registers",
          .tunables = {{.name = "K_THREADS", .values = {8, 16, 32, 64, 128}}},
          .judge = judge,
          .plan = [describe](Planner& planner) {
            plan_decoding_gemv(planner, describe(planner.call()));
          }};
}

// As for any matmul, K roundings that mostly cancel. On tensor cores each weight is rounded too.
Tolerance sum_rounding(Int k, double term, DType dtype) {
  const auto terms = static_cast<double>(k);
  const double of_weights = dtype == DType::float16 ? 0x1p-9 * std::sqrt(terms + 64) : 0;
  return {.absolute = term * (0x1p-20 * (terms + 64) + of_weights),
          .relative = 0x1p-21 * std::sqrt(terms)};
}

}  // namespace wgk::quantized
