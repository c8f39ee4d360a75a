#include "ops/matmul/dispatch.h"

#include <algorithm>
#include <utility>

#include "ops/matmul/epilogue.h"

namespace wgk::matmul {
namespace {

constexpr Int kSumThreads = 256;
constexpr Int kBatchAxes = kMaxRank - 2;

/// Filled up, so that one shader serves every rank.
Shape innermost_first(const Shape& values) {
  Shape reversed(values.rbegin(), values.rend());
  reversed.resize(kBatchAxes);
  return reversed;
}

/// Sums the matrices in `parts`, or with none, leaves the bias.
void add_sum(Planner& planner, const Matmul& p, const std::optional<Slot>& parts) {
  const Int size = count(p.batch) * p.m * p.n;
  const Access access = parts ? result_access(p) : Access::element;
  const Int items = access == Access::vec4 ? size / 4 : size;
  Dispatch& sum =
      planner.dispatch("matmul/split_k_sum.wgsl", kSumThreads, ceil_div(items, kSumThreads));
  // A binding cannot be empty.
  sum.reads("parts", parts ? *parts : planner.scratch(DType::float32, 1), access)
      .uniform("size", size)
      .uniform("splits", parts ? parts->size() / size : 0);
  add_epilogue(sum, planner, p, planner.output(), access);
}

}  // namespace

Matmul simplified(const Call& call) {
  Matmul p = describe(call);
  // With K = 1 such an operand reads the same either way, and one way spares pipelines.
  for (StridedOperand* operand : {&p.a, &p.b}) operand->along_k |= p.k == 1 && operand->stride == 1;
  Walk batch = simplify({.sizes = p.batch, .strides = {p.a.batch_strides, p.b.batch_strides}});
  const bool one_bias_row = !p.bias || (p.bias->row == 0 && p.bias_batch.sizes.empty());
  if (one_bias_row && !batch.sizes.empty() && batch.strides[1].back() == 0 && p.a.along_k &&
      batch.strides[0].back() == p.m * p.a.stride) {
    p.m *= batch.sizes.back();
    batch.sizes.back() = 1;
    batch = simplify(batch);
  }
  p.batch = batch.sizes;
  p.a.batch_strides = batch.strides[0];
  p.b.batch_strides = batch.strides[1];
  return p;
}

bool lines_align(const StridedOperand& operand, Int elements) {
  const auto aligned = [&](Int stride) { return stride % elements == 0; };
  return operand.loader ||
         (aligned(operand.stride) && std::ranges::all_of(operand.batch_strides, aligned));
}

Tunable split_k_tunable() {
  return {.name = "SPLIT_K", .values = {1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64, 128}};
}

Int most_splits(const Matmul& p, const Capabilities& device) {
  const Int budget = std::min(kMaxSplitScratch, device.limits.binding_bytes);
  return std::max<Int>(budget / (count(p.batch) * p.m * p.n * 4), 1);
}

void add_matmul(Planner& planner, const Matmul& p, std::string shader, Int threads,
                const Tiling& tiling, const std::function<void(Dispatch&)>& complete) {
  require(tiling.splits <= most_splits(p, planner.device()), "SPLIT_K needs too much scratch");
  const Int splits = tiling.shares_of(p.k);
  const Int down = ceil_div(tiling.rows, tiling.m);
  const Int across = ceil_div(tiling.columns, tiling.n);

  Dispatch& dispatch =
      planner.dispatch(std::move(shader), threads, splits * count(p.batch) * down * across);
  dispatch.set("BATCH_AXES", kBatchAxes)
      .set("a.name", "a")
      .set("a.side", "row")
      .set("a.along_k", p.a.along_k)
      .set("b.name", "b")
      .set("b.side", "column")
      .set("b.along_k", p.b.along_k)
      .uniform("batch_rank", std::ssize(p.batch))
      .uniform("k", p.k)
      .uniform("k_share", tiling.share_of(p.k))
      .uniform("tiles_down", down)
      .uniform("tiles_across", across)
      .uniform("a_stride", p.a.stride)
      .uniform("b_stride", p.b.stride)
      .uniforms_for("batch", innermost_first(p.batch))
      .uniforms_for("a_batch", innermost_first(p.a.batch_strides))
      .uniforms_for("b_batch", innermost_first(p.b.batch_strides));
  complete(dispatch);
  if (splits == 1) {
    add_epilogue(dispatch, planner, p, planner.output(), tiling.stores);
    return;
  }
  const Slot parts = planner.scratch(DType::float32, splits * count(p.batch) * p.m * p.n);
  add_epilogue(dispatch, planner, without_epilogue(p), parts, tiling.stores);
  add_sum(planner, p, parts);
}

Variant bias_only_variant() {
  return {.name = "bias-only",
          .summary = "nothing to multiply: writes beta * C, or zeros",
          .judge =
              [](const Call& call, const Capabilities&) {
                return describe(call).k == 0 ? Verdict::should()
                                             : Verdict::cannot("there is a product to compute");
              },
          .plan = [](Planner& planner) { add_sum(planner, simplified(planner.call()), {}); }};
}

}  // namespace wgk::matmul
