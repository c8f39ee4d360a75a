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

/// Of A for 0, and B for 1.
Int line_length(const Matmul& p, std::size_t operand) {
  if (operand == 0) return p.a.along_k ? p.k : p.m;
  return p.b.along_k ? p.k : p.n;
}

}  // namespace

std::optional<Padding> padding_of(const Call& call, const Matmul& p, Int vector,
                                  const Capabilities& device) {
  Padding padding{.matmul = p};
  Int bytes = 0;
  for (std::size_t i = 0; i < 2; ++i) {
    StridedOperand& operand = i == 0 ? padding.matmul.a : padding.matmul.b;
    if (lines_align(operand, vector)) continue;
    const Int length = line_length(p, i);
    // Each line would take a vector for one element.
    if (length == 1) return std::nullopt;
    const Int padded = round_up(length, length >= 4 * kCacheLine ? kCacheLine : vector);
    operand.stride = operand.stride / length * padded;
    for (Int& stride : operand.batch_strides) stride = stride / length * padded;
    padding.lengths.at(i) = padded;
    bytes += call.inputs[operand.input].bytes() / length * padded;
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
  const Matmul& p = padding.matmul;
  std::array operands{planner.input(p.a.input), planner.input(p.b.input)};
  for (std::size_t i = 0; i < 2; ++i) {
    Slot& operand = operands.at(i);
    const Int padded = padding.lengths.at(i);
    if (padded == 0) continue;
    const Int length = line_length(p, i);
    const Slot copy = planner.scratch(operand.dtype, operand.size() / length * padded);
    planner.dispatch("matmul/pad.wgsl", kCopyThreads, ceil_div(copy.size(), kCopyThreads * 4))
        .reads("x", operand.as(DType::uint16))
        .writes("y", copy.as(DType::uint16), Access::vec4)
        .uniform("length", length)
        .uniform("padded", padded);
    operand = copy;
  }
  return operands;
}

}  // namespace wgk::matmul
