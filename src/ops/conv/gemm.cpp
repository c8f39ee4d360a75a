// The convolution as an implicit GEMM: the matmul's tile kernels, with a loader for the patches.

#include <algorithm>
#include <utility>

#include "core/text.h"
#include "ops/conv/kernel.h"
#include "ops/conv/tiles.h"
#include "ops/matmul/matmul.h"
#include "ops/matmul/tile_copy.h"

namespace wgk::conv {
namespace {

/// Up to here, patch_loader.wgsl divides exactly.
constexpr Int kLongestPatch = Int{1} << 20;

bool is_pointwise(const Window& window) {
  return std::ranges::all_of(window, [](const WindowAxis& axis) {
    return axis.kernel == 1 && axis.stride == 1 && axis.before == 0 && axis.output == axis.input;
  });
}

void bind_patches(Planner& planner, Dispatch& dispatch, const Conv& p, const Sliding& sliding,
                  const matmul::TileCopy& copy) {
  const bool whole_rows = !p.x_last && !copy.interleaved && is_pointwise(sliding.window) &&
                          sliding.pixels / p.images % copy.vector == 0;
  const bool vectors = copy.along_k || whole_rows;
  const Int inner = p.packed ? p.inputs : sliding.k / p.inputs;
  const Slot x = planner.input(0);
  add_patches(dispatch, p, sliding);
  dispatch.reads("x", vectors && copy.vector == 8 ? x.as(DType::uint32) : x, vec4_if(vectors))
      .set("X_VECTORS", vectors)
      .set("PACKED", p.packed)
      .uniform("inner", inner)
      .uniform_real("inverse_inner", 1 / static_cast<double>(inner));
  for (std::size_t i = 1; i < sliding.window.size(); ++i) {
    dispatch.uniform_real(text("inverse_taps{}", i),
                          1 / static_cast<double>(sliding.window[i].kernel));
  }
}

/// For a kernel that loads kVector elements at once.
template <Int kVector>
matmul::Matmul as_matmul(const Call& call) {
  const Conv p = describe(call);
  const Sliding sliding = sliding_of(p);
  const Int x_channel = p.x_last ? 1 : count(each(p.window, &WindowAxis::input));
  matmul::StridedOperand patches{.along_k = p.x_last && p.inputs % kVector == 0,
                                 .stride = p.groups * p.inputs,
                                 .batch_strides = {p.inputs * x_channel}};
  // Otherwise X is the matrix of its patches already.
  if (!patches.along_k || !is_pointwise(sliding.window)) {
    patches.loader = {"conv/patch_loader.wgsl",
                      [=](Planner& planner, Dispatch& to, const matmul::TileCopy& copy) {
                        bind_patches(planner, to, p, sliding, copy);
                      }};
  }
  const matmul::StridedOperand weights{
      .input = 1,
      .along_k = !p.packed,
      .stride = p.packed ? p.groups * sliding.columns : sliding.k,
      .batch_strides = {sliding.columns * (p.packed ? 1 : sliding.k)}};
  matmul::Matmul all{.batch = {p.groups},
                     .m = sliding.pixels,
                     .n = sliding.columns,
                     .k = sliding.k,
                     .a = patches,
                     .b = weights};
  if (p.y_last) {
    all.tiles = kFloatTiles;
    if (kVector == 8) all.tiles = kTensorTiles;
    if (kVector == 4 && !patches.along_k) all.tiles = all.tiles.first(all.tiles.size() - 2);
  } else {
    std::swap(all.m, all.n);
    std::swap(all.a, all.b);
  }
  all.y = {.row = all.n, .column = 1};
  all.epilogue = {.shader = "conv/epilogue.wgsl",
                  .allows_vec4 = has_vec4_results(p, sliding),
                  .bind = [=](Planner& planner, Dispatch& dispatch, Access access) {
                    add_results(planner, dispatch, p, sliding, access);
                  }};
  return all;
}

Variant with_limits(Variant variant) {
  variant.judge = [judge = variant.judge](const Call& call, const Capabilities& device) {
    if (call.inputs[0].size() == 0) return Verdict::cannot("there is nothing to multiply");
    if (sliding_of(describe(call)).k > kLongestPatch) {
      return Verdict::cannot(text("a patch has more than {} elements", kLongestPatch));
    }
    return judge(call, device);
  };
  return variant;
}

}  // namespace

Variant tensor_variant() { return with_limits(matmul::tensor_variant(as_matmul<8>)); }
Variant tiled_variant() { return with_limits(matmul::tiled_variant(as_matmul<4>)); }

}  // namespace wgk::conv
