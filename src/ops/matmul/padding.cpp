#include "ops/matmul/padding.h"

#include <algorithm>

namespace wgk::matmul {
namespace {

constexpr Int kCopyThreads = 256;
/// In halves. Long lines start one, so that a step of a tile reads fewer.
constexpr Int kCacheLine = 64;
constexpr double kCopyPassMicroseconds = 2.2;
/// For each core.
constexpr double kCopiedBytesPerMicrosecond = 13'000;

}  // namespace

std::optional<Padding> padding_of(const Call& call, const Matmul& p, Int run,
                                  const Capabilities& device) {
  Padding padding{.product = p};
  Int bytes = 0;
  for (Factor* factor : {&padding.product.a, &padding.product.b}) {
    if (lines_align(*factor, run)) continue;
    const TensorType& input = call.inputs[factor->input];
    const Int length = input.shape.back();
    // Such a matrix is read along its first axis.
    if (length == 1) return std::nullopt;
    const Int padded = round_up(length, length >= 4 * kCacheLine ? kCacheLine : run);
    factor->stride = factor->stride / length * padded;
    for (Int& stride : factor->batch_strides) stride = stride / length * padded;
    padding.lengths.at(factor->input) = padded;
    bytes += input.bytes() / length * padded;
    padding.microseconds += kCopyPassMicroseconds;
  }
  if (bytes == 0 || bytes > std::min(kMaxSplitScratch, device.limits.binding_bytes)) {
    return std::nullopt;
  }
  padding.microseconds += static_cast<double>(bytes) /
                          (kCopiedBytesPerMicrosecond * static_cast<double>(device.cores()));
  return padding;
}

std::array<Slot, 2> add_padding(Planner& planner, const Padding& padding) {
  std::array factors{planner.input(0), planner.input(1)};
  for (Slot& factor : factors) {
    const Int padded = padding.lengths.at(factor.index);
    if (padded == 0) continue;
    const Int length = planner.call().inputs[factor.index].shape.back();
    const Slot copy = planner.scratch(factor.dtype, factor.size() / length * padded);
    planner.dispatch("matmul/pad.wgsl", kCopyThreads, ceil_div(copy.size(), kCopyThreads * 4))
        .reads("x", factor.as(DType::uint16))
        .writes("y", copy.as(DType::uint16), Access::vec4)
        .uniform("length", length)
        .uniform("padded", padded);
    factor = copy;
  }
  return factors;
}

}  // namespace wgk::matmul
