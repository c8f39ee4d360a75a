// DepthToSpace and SpaceToDepth, which move square blocks of pixels out of the channels and into
// them.

#include "core/dtype.h"
#include "core/parallel.h"
#include "core/planner.h"
#include "core/rng.h"
#include "ops/named_choice.h"
#include "ops/strided/strided.h"
#include "shader/lib/remap.h"

namespace wgk::strided {
namespace {

/// The sizes of the tensor that has the blocks in its pixels, counted in blocks.
struct Blocks {
  Int batch;
  Int channels;
  Int height;
  Int width;
  Int side;
  /// Along the other tensor's channels, the place in a block counts faster than the channel.
  bool channel_first;
  bool to_space;
};

Blocks blocks_of(const Call& call) {
  const Shape& x = call.inputs[0].shape;
  const Int side = call.integer("blocksize");
  const bool channel_first = place_among(call, "mode", {"DCR", "CRD"}) == 1;
  if (x.size() != 4) refuse("input has shape {}; expected [N, C, H, W]", x);
  constexpr Int kLongestSide = 1 << 15;
  if (side < 1 || side > kLongestSide)
    refuse("blocksize is {}; expected 1 to {}", side, kLongestSide);
  if (call.op->name == "DepthToSpace") {
    if (x[1] % (side * side) != 0) {
      refuse("input has {} channels; expected a multiple of {}", x[1], side * side);
    }
    return {x[0], x[1] / (side * side), x[2], x[3], side, channel_first, true};
  }
  if (x[2] % side != 0 || x[3] % side != 0) {
    refuse("input has shape {}; expected a height and a width that are multiples of {}", x, side);
  }
  return {x[0], x[1], x[2] / side, x[3] / side, side, channel_first, false};
}

void plan_pixels(Planner& planner) {
  const Call& call = planner.call();
  const Blocks b = blocks_of(call);
  const DType bits = bits_dtype(size_of(call.inputs[0].dtype));
  dispatch_remap(planner, "strided/pixels.wgsl", planner.input(0).as(bits),
                 planner.output().as(bits),
                 remap_between(call.inputs[0].shape, call.outputs[0].shape, 1, 4))
      .uniform("side", b.side)
      .uniform("channel_step", b.channel_first ? b.side * b.side : 1)
      .uniform("within_step", b.channel_first ? 1 : b.channels);
}

Verdict judge_pixels(const Call& call, const Capabilities& /*device*/) {
  const Int side = call.integer("blocksize");
  if (side > 1 && side % 4 != 0) return Verdict::should();
  return Verdict::could("the input's runs make whole vec4s");
}

}  // namespace

Variant pixels_variant() {
  return remap_variant("pixels", "each thread fetches four outputs of a row", plan_pixels,
                       judge_pixels);
}

std::vector<TensorType> infer_blocks(const Call& call) {
  const auto [n, c, h, w, side, channel_first, to_space] = blocks_of(call);
  return {{call.inputs[0].dtype,
           to_space ? Shape{n, c, h * side, w * side} : Shape{n, c * side * side, h, w}}};
}

std::vector<View> block_views(const Call& call) {
  const auto [n, c, h, w, side, channel_first, to_space] = blocks_of(call);
  // Each tensor's axes, as places among these sizes.
  const Shape sizes{n, c, h, side, w, side};
  const Shape space{0, 1, 2, 3, 4, 5};
  const Shape depth = channel_first ? Shape{0, 1, 3, 5, 2, 4} : Shape{0, 3, 5, 1, 2, 4};
  const Shape& from = to_space ? depth : space;
  Shape strides(sizes.size());
  Int stride = 1;
  for (const Int axis : Shape(from.rbegin(), from.rend())) {
    strides[std::size_t(axis)] = stride;
    stride *= sizes[std::size_t(axis)];
  }
  View view;
  for (const Int axis : to_space ? space : depth) {
    view.sizes.push_back(sizes[std::size_t(axis)]);
    view.strides.push_back(strides[std::size_t(axis)]);
  }
  return {view};
}

void blocks_reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const Blocks b = blocks_of(call);
  const Int area = b.side * b.side;
  parallel_for(outputs[0].size(), 50, [&](Int begin, Int end) {
    for (Int in_space = begin; in_space < end; ++in_space) {
      const Int column = in_space % (b.width * b.side);
      const Int row = in_space / (b.width * b.side) % (b.height * b.side);
      const Int plane = in_space / (b.width * b.height * area);
      const Int channel = plane % b.channels;
      const Int within = row % b.side * b.side + column % b.side;
      const Int depth = (plane - channel) * area +
                        (b.channel_first ? channel * area + within : within * b.channels + channel);
      const Int in_depth = (depth * b.height + row / b.side) * b.width + column / b.side;
      outputs[0].set_integer(b.to_space ? in_space : in_depth,
                             inputs[0]->integer(b.to_space ? in_depth : in_space));
    }
  });
}

Sample sample_blocks(const Op& op, Rng& rng) {
  const Int side = rng.between(1, 4);
  Shape shape = rng.shape(4, 600);
  const bool to_space = op.name == "DepthToSpace";
  shape[to_space ? 1 : 2] *= side;
  shape[to_space ? 1 : 3] *= side;
  Sample call{.attributes = {{"blocksize", side}}, .inputs = {{rng.pick(op.dtypes), shape}}};
  if (rng.one_in(2)) call.attributes["mode"] = "CRD";
  return call;
}

}  // namespace wgk::strided
