#include "runtime/work.h"

#include <algorithm>

#include "core/op.h"

namespace wgk {
namespace {

/// A slow GPU does about this much arithmetic in the time that it takes to move a byte.
constexpr double kWorkPerByte = 16;

}  // namespace

double work_per_submit(const Capabilities& device) {
  const bool discrete = device.kind == AdapterKind::discrete;
  if (discrete && device.matrix) return 0x1p41;  // Half a second at 4.4 TFLOP/s.
  if (discrete || (device.matrix && device.kind != AdapterKind::software)) return 0x1p38;
  return 0x1p35;  // A third of a second on a phone that does 100 GFLOP/s.
}

double work_of(const Dispatch& dispatch, const Call& call) {
  Int bytes = 0;
  for (const Binding& binding : dispatch.bindings) bytes += binding.slot.bytes;
  const double arithmetic = call.op->flops != nullptr ? call.op->flops(call) : 0;
  return std::max(arithmetic, kWorkPerByte * static_cast<double>(bytes));
}

Int groups_per_launch(Int groups, double work, const Capabilities& device) {
  const double share = std::min(work_per_submit(device) / std::max(work, 1.0), 1.0);
  // Fewer workgroups than cores would take no less time.
  return std::max(static_cast<Int>(share * static_cast<double>(groups)), device.cores());
}

}  // namespace wgk
