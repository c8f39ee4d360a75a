// Col2Im: adds blocks, given as columns, into the places of an image where a window took them.

#include <algorithm>

#include "core/magnitudes.h"
#include "core/parallel.h"
#include "core/planner.h"
#include "core/rng.h"
#include "core/text.h"
#include "ops/window.h"
#include "shader/lib/remap.h"

namespace wgk::col2im {
namespace {

Window blocks_of(const Call& call) {
  const Shape& image = call.integers("image_shape");
  if (image.empty()) refuse("image_shape is []; expected at least one size");
  check_shape(image);
  return window_of(call, image, call.integers("block_shape"));
}

std::vector<TensorType> infer(const Call& call) {
  const TensorType& x = call.inputs[0];
  const Window window = blocks_of(call);
  const Shape block = each(window, &WindowAxis::kernel);
  const Shape grid = each(window, &WindowAxis::output);
  check_shape(block);
  check_shape(grid);
  if (x.rank() != 3 || x.shape[1] % count(block) != 0 || x.shape[2] != count(grid)) {
    refuse("input has shape {}; expected [N, C * {}, {}], for a grid of {} blocks", x.shape,
           count(block), count(grid), grid);
  }
  Shape shape = call.integers("image_shape");
  shape.insert(shape.begin(), {x.shape[0], x.shape[1] / count(block)});
  return {{x.dtype, shape}};
}

void reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const Window window = blocks_of(call);
  const Int taps = count(call.integers("block_shape"));
  const Int pixels = count(call.integers("image_shape"));
  const Int blocks = inputs[0]->shape()[2];
  const auto pixel_of = [&](Int tap, Int block) {
    Int pixel = 0;
    Int stride = 1;
    for (auto axis = window.rbegin(); axis != window.rend(); stride *= axis++->input) {
      const Int place =
          block % axis->output * axis->stride + tap % axis->kernel * axis->dilation - axis->before;
      if (place < 0 || place >= axis->input) return Int{-1};
      pixel += place * stride;
      block /= axis->output;
      tap /= axis->kernel;
    }
    return pixel;
  };
  parallel_for(outputs[0].size() / pixels, 30 * taps * blocks, [&](Int begin, Int end) {
    for (Int plane = begin; plane < end; ++plane) {
      std::vector<double> sums(static_cast<std::size_t>(pixels));
      for (Int i = 0; i < taps * blocks; ++i) {
        const Int pixel = pixel_of(i / blocks, i % blocks);
        if (pixel >= 0) sums[std::size_t(pixel)] += inputs[0]->real(plane * taps * blocks + i);
      }
      Int next = plane * pixels;
      for (const double sum : sums) outputs[0].set_real(next++, sum);
    }
  });
}

/// How many blocks can reach over one pixel.
Int overlap_of(const Window& window) {
  Int blocks = 1;
  for (const WindowAxis& axis : window) {
    blocks *= std::min(ceil_div(axis.extent(), axis.stride), axis.output);
  }
  return blocks;
}

Tolerance rounding(const Call& call, Arrays inputs) {
  const Int terms = std::min(overlap_of(blocks_of(call)), count(call.integers("block_shape")));
  return {.absolute = 0x1p-22 * double(terms) * largest_finite(*inputs[0])};
}

void plan(Planner& planner) {
  constexpr Int kThreads = 256;
  const Window window = blocks_of(planner.call());
  require_short_loops(planner, 2 * overlap_of(window));
  const Shape taps = each(window, &WindowAxis::kernel);
  const Shape grid = each(window, &WindowAxis::output);
  const Shape dilations = each(window, &WindowAxis::dilation);
  const Slot y = planner.output();
  planner.dispatch("col2im/blocks.wgsl", kThreads, ceil_div(y.size(), kThreads))
      .reads("x", planner.input(0), Access::scattered)
      .writes("y", y)
      .set("AXES", std::ssize(window))
      .set("DILATED", dilations != Shape(window.size(), 1))
      .uniform("blocks", count(grid))
      .uniforms_for("size", each(window, &WindowAxis::input))
      .uniforms_for("taps", taps)
      .uniforms_for("grid", grid)
      .uniforms_for("stride", each(window, &WindowAxis::stride))
      .uniforms_for("dilation", dilations)
      .uniforms_for("before", each(window, &WindowAxis::before));
}

Sample sample(const Op& op, Rng& rng) {
  const WindowSample drawn = sample_padded_window(rng, rng.one_in(4) ? 3 : 2, 400);
  Sample call{.attributes = drawn.attributes};
  call.attributes.insert({{"image_shape", drawn.input}, {"block_shape", drawn.kernel}});
  const Window window = blocks_of({.op = &op, .attributes = call.attributes});
  call.inputs = {{rng.pick(op.dtypes),
                  {rng.between(1, 2), rng.between(1, 3) * count(drawn.kernel),
                   count(each(window, &WindowAxis::output))}}};
  return call;
}

}  // namespace

std::vector<Op> ops() {
  constexpr AttributeKind kList = AttributeKind::integers;
  return {{.name = "Col2Im",
           .spelling = {.python = "col2im", .javascript = "col2im"},
           .family = "col2im",
           .inputs = {{"input"},
                      {"image_shape", InputKind::attribute},
                      {"block_shape", InputKind::attribute}},
           .outputs = {"output"},
           .attributes = {{.name = "image_shape", .kind = kList, .required = true},
                          {.name = "block_shape", .kind = kList, .required = true},
                          {"strides", kList},
                          {"pads", kList},
                          {"dilations", kList}},
           .dtypes = {DType::float32, DType::float16},
           .infer = infer,
           .reference = ForTools<Reference>(reference),
           .rounding = rounding,
           .sample = sample,
           .distribution = [](const Call&,
                              std::size_t) { return Distribution{Distribution::Kind::numbers}; },
           .variants = {{.name = "pixels",
                         .summary = "a thread sums the blocks over one pixel",
                         .plan = plan}}}};
}

}  // namespace wgk::col2im
