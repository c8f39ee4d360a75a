#include "timing/probes.h"

#include <array>

#include "core/planner.h"

namespace wgk {
namespace {

constexpr Int kThreads = 256;
/// Independent sums for each thread or subgroup, and how often each is added to in one iteration.
constexpr Int kChains = 8;
constexpr Int kSteps = 32;

bool is_software(const Capabilities& device) { return device.kind == AdapterKind::software; }
Int iterations_on(const Capabilities& device) { return is_software(device) ? 16 : 512; }

/// Far more than any cache holds.
Int copy_bytes(const Capabilities& device) {
  const Int most = floor_pow2(std::min(device.limits.binding_bytes, device.limits.buffer_bytes));
  return std::max(std::min(is_software(device) ? 16 * kMiB : 256 * kMiB, most), kThreads * 16);
}

Dispatch& computing(Planner& planner, std::string shader, Int chains) {
  return planner.dispatch(std::move(shader), kThreads, planner.output().size() / kThreads)
      .reads("x", planner.input(0))
      .writes("y", planner.output())
      .set("CHAINS", chains)
      .set("STEPS", kSteps)
      .uniform("iterations", iterations_on(planner.device()));
}

void plan_spin(Planner& planner) { computing(planner, "timing/arithmetic.wgsl", 1); }
void plan_fma(Planner& planner) { computing(planner, "timing/arithmetic.wgsl", kChains); }

void plan_copy(Planner& planner) {
  planner.dispatch("timing/copy.wgsl", kThreads, planner.output().size() / 4 / kThreads)
      .reads("x", planner.input(0), Access::vec4)
      .writes("y", planner.output(), Access::vec4);
}

void plan_tensor(Planner& planner) {
  const MatrixShape shape = planner.device().matrix.value_or(MatrixShape{});
  Dispatch& dispatch = computing(planner, "timing/matrices.wgsl", kChains);
  dispatch.set("M", shape.m).set("N", shape.n).set("K", shape.k).uses_matrices = true;
}

/// Its variants are in the order of Probe::Kind.
const Op& probe_op() {
  const auto always = [](const Call&, const Capabilities&) { return Verdict::should(); };
  static const Op op{.name = "probe",
                     .variants = {{.name = "spin", .judge = always, .plan = plan_spin},
                                  {.name = "copy", .judge = always, .plan = plan_copy},
                                  {.name = "fma", .judge = always, .plan = plan_fma},
                                  {.name = "tensor", .judge = always, .plan = plan_tensor}}};
  return op;
}

}  // namespace

Probe::Probe(Engine& gpu, Kind kind) : engine_(&gpu) {
  const Capabilities& device = *gpu.gpu();
  // Many rounds of workgroups, so that it matters little how many cores there really are.
  const Int threads = device.cores() * kThreads * (kind == Kind::spin ? 1 : 33);
  const Int size = kind == Kind::copy ? copy_bytes(device) / 4 : threads;
  const Array input({.shape = {kind == Kind::copy ? size : 1}});
  call_ = {.op = &probe_op(),
           .inputs = {input.type()},
           .outputs = {{.shape = {size}}},
           .operand_index = {0}};
  inputs_ = {gpu.upload(input)};
  options_.choice.variant = probe_op().variants[static_cast<std::size_t>(kind)].name;
  options_.outputs = gpu.run(call_, inputs_, options_);

  const MatrixShape shape = device.matrix.value_or(MatrixShape{});
  const Int per_iteration =
      kind == Kind::tensor ? shape.m * shape.n * shape.k / device.subgroup_size : kSteps;
  work_ = static_cast<double>(kind == Kind::copy
                                  ? 8 * size
                                  : 2 * threads * iterations_on(device) * kChains * per_iteration);
}

}  // namespace wgk
