// The GEMV and its near relatives, which are bound by reading the large operand.

#include <algorithm>
#include <utility>

#include "core/text.h"
#include "ops/matmul/dispatch.h"
#include "ops/matmul/tiles.h"

namespace wgk::matmul {
namespace {

/// Past here this kernel reads B so many times that no device would want it.
constexpr Int kMostRows = 32;
/// One core reads about this much in the 2 us that a summing pass costs.
constexpr Int kBytesWorthASplit = 256 * kKiB;
/// From this many elements on, more loads in flight are worth a slower reduction.
constexpr Int kLargeMatrix = 8 * kMiB;

Verdict judge(const Matmul& p, std::string_view side) {
  if (p.k == 0) return Verdict::cannot("there is nothing to multiply");
  if (p.m > kMostRows) return Verdict::cannot(text("{} is {}, over {}", side, p.m, kMostRows));
  if (p.m > kBestRows) return Verdict::could(text("{} is {}, over {}", side, p.m, kBestRows));
  if (p.n < p.m) return Verdict::could("the other side is shorter");
  return Verdict::should();
}

/// On an H200, two to four rows of float16 took 1.2 to 1.5 times as long as on tensor cores.
Verdict judge_rows(const Call& call, const Capabilities& device) {
  const Matmul p = simplified(call);
  Verdict verdict = judge(p, "M");
  if (verdict.fit == Verdict::Fit::should && p.m > 1 && call.inputs[0].dtype == DType::float16 &&
      streams_on_tensor_cores(p, device)) {
    return Verdict::could("tensor cores take several rows faster");
  }
  return verdict;
}

Int threads_by_rule(const Matmul& p, const Capabilities& device) {
  // Such as the dot products of many pairs of rows, each too little for a large workgroup.
  if (p.n <= 4 && count(p.batch) >= 16 * device.cores()) return 64;
  const Limits& limits = device.limits;
  const bool large = p.k * p.n >= kLargeMatrix && lines_align(p.b, 4);
  return std::min<Int>(p.b.along_k ? 256 : (large ? 1024 : 512), floor_pow2(limits.workgroup_size));
}

Int splits_by_rule(const Planner& planner, const Matmul& p, Int n_threads) {
  const Int groups = count(p.batch) * ceil_div(p.m, kBestRows) * ceil_div(p.n, n_threads * 4);
  const auto element_bytes = static_cast<Int>(size_of(planner.input(p.b.input).dtype));
  if (p.k * std::min(n_threads * 4, p.n) * element_bytes <= kBytesWorthASplit) return 1;
  return std::clamp<Int>(planner.device().cores() / groups, 1, most_splits(p, planner.device()));
}

/// Each of the `n_threads` along N has `rows` x 4 results, and shares K with the other threads.
void plan(Planner& planner, const Matmul& p) {
  const Capabilities& device = planner.device();
  const Int threads = planner.tunable("WORKGROUP_SIZE", threads_by_rule(p, device));
  const Int n_threads = planner.tunable("TEAMS", n_threads_by_rule(p, device, threads));
  require(n_threads <= threads, "TEAMS exceeds WORKGROUP_SIZE");
  const Int splits = planner.tunable("SPLIT_K", splits_by_rule(planner, p, n_threads));
  // Splits are rare, so one shader serves them for any number of rows.
  const Int rows = planner.tunable("ROWS", p.m == 1 && splits == 1 ? 1 : kBestRows);
  // A large float32 matrix comes from memory, which takes more loads in flight than the cache.
  const bool far = rows == 1 && threads == 1024 && planner.output().dtype == DType::float32;
  const Int unroll = planner.tunable("UNROLL", far ? 4 : 2);

  const bool b_vec4 = lines_align(p.b, 4);
  const bool a_vec4 = b_vec4 && p.a.along_k && lines_align(p.a, 4) && (rows == 1 || p.b.along_k);
  const Tiling tiling{
      .m = rows, .n = n_threads * 4, .k = 4, .rows = p.m, .columns = p.n, .splits = splits};
  add_matmul(planner, p, "matmul/gemv.wgsl", threads, tiling, [&](Dispatch& dispatch) {
    dispatch.workgroup_bytes = threads * 16;
    dispatch.reads("a", planner.input(p.a.input), vec4_if(a_vec4))
        .reads("b", planner.input(p.b.input), vec4_if(b_vec4))
        .set("ROWS", rows)
        .set("UNROLL", unroll)
        .uniform("n_threads", n_threads)
        .uniform("k_threads", threads / n_threads);
  });
}

std::vector<Tunable> tunables() {
  return {{.name = "ROWS", .values = {1, 2, 4, 8}},
          {.name = "WORKGROUP_SIZE", .values = {64, 128, 256, 512, 1024}},
          {.name = "TEAMS", .values = {1, 2, 4, 8, 16, 32, 64}},
          {.name = "UNROLL", .values = {1, 2, 4}},
          split_k_tunable()};
}

}  // namespace

Matmul transposed(Matmul p) {
  std::swap(p.m, p.n);
  std::swap(p.a, p.b);
  std::swap(p.y.row, p.y.column);
  if (p.bias) std::swap(p.bias->row, p.bias->column);
  return p;
}

Int n_threads_by_rule(const Matmul& p, const Capabilities& device, Int threads) {
  const Int vec4s = ceil_div(p.n, 4);
  const Int threads_for_all_of_k = ceil_pow2(ceil_div(p.k, 4));
  const Int least = std::max<Int>(threads / threads_for_all_of_k, p.b.along_k ? 1 : 2);
  const Int to_fill = floor_pow2(count(p.batch) * vec4s / device.cores());
  return std::min(std::max(std::min<Int>(to_fill, threads / 32), least), threads);
}

Variant few_rows_variant() {
  return {.name = "few-rows",
          .summary = "a vector or a few rows times a matrix, which is read once",
          .tunables = tunables(),
          .judge = judge_rows,
          .plan = [](Planner& planner) { plan(planner, simplified(planner.call())); }};
}

Variant few_columns_variant() {
  return {.name = "few-columns",
          .summary = "a matrix times a vector or a few columns: few-rows, transposed",
          .tunables = tunables(),
          .judge = [](const Call& call,
                      const Capabilities&) { return judge(transposed(simplified(call)), "N"); },
          .plan = [](Planner& planner) { plan(planner, transposed(simplified(planner.call()))); }};
}

}  // namespace wgk::matmul
