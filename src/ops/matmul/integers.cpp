// MatMul of 32-bit and 64-bit integers, whose sums wrap. Models seldom have it, so it is untiled.

#include "core/dtype.h"
#include "core/planner.h"
#include "ops/matmul/matmul.h"
#include "shader/lib/broadcast.h"

namespace wgk::matmul {
namespace {

void plan_integers(Planner& planner) {
  constexpr Int kThreads = 256;
  const Call& call = planner.call();
  const Matmul p = describe(call);
  const DType bits = bits_dtype(size_of(call.inputs[0].dtype));
  const Slot y = planner.output().as(bits);
  // An empty tensor cannot be bound, and with K = 0 nothing is read.
  const auto operand = [&](std::size_t i) {
    return p.k == 0 ? planner.scratch(bits, 1) : planner.input(i).as(bits);
  };
  // Each element of Y has a first element in A and in B.
  Walk walk{.sizes = p.batch, .strides = {p.a.batch_strides, p.b.batch_strides}};
  walk.sizes.insert(walk.sizes.end(), {p.m, p.n});
  walk.strides[0].insert(walk.strides[0].end(), {p.k, 0});
  walk.strides[1].insert(walk.strides[1].end(), {0, 1});
  Dispatch& dispatch =
      planner.dispatch("matmul/integers.wgsl", kThreads, ceil_div(y.size(), kThreads))
          .reads("x0", operand(0))
          .reads("x1", operand(1))
          .writes("y", y)
          .set("WIDE", bits == DType::uint64)
          .uniform("k", p.k)
          .uniform("n", p.n);
  set_broadcasts(dispatch, walk, {0, 1});
}

}  // namespace

Op with_integers(Op op) {
  op.dtypes.insert(op.dtypes.end(), {DType::int32, DType::int64, DType::uint32, DType::uint64});
  const auto has_floats = [](const Call& call) { return is_float(call.inputs[0].dtype); };
  for (Variant& variant : op.variants) {
    variant.judge = [=, judge = variant.judge](const Call& call, const Capabilities& device) {
      return has_floats(call) ? judge(call, device) : Verdict::cannot("it takes floats");
    };
  }
  op.variants.push_back({.name = "integers",
                         .summary = "a thread for each sum of integers",
                         .judge =
                             [=](const Call& call, const Capabilities&) {
                               return has_floats(call) ? Verdict::cannot("it takes integers")
                                                       : Verdict::should();
                             },
                         .plan = plan_integers});
  return op;
}

}  // namespace wgk::matmul
