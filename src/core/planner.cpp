#include "core/planner.h"

#include <algorithm>
#include <utility>

#include "core/text.h"

namespace wgk {
namespace {

void check_limit(Int needed, Int limit, std::string_view what) {
  if (needed > limit) {
    fail(ErrorKind::unsupported, "needs {} {}; the device's limit is {}", needed, what, limit);
  }
}

void check_dispatch(const Dispatch& dispatch, const Limits& limits) {
  Int bindings = dispatch.checks_indices ? 1 : 0;
  for (const Binding& binding : dispatch.bindings) {
    check_limit(binding.slot.size(), kMaxElements, "32-bit indices");
    bindings += segment_count(binding.slot.bytes, limits);
  }
  if (bindings > limits.storage_bindings) {
    fail(ErrorKind::unsupported, "needs {} storage bindings of {}; the device's limit is {}",
         bindings, byte_size(segment_bytes(limits)), limits.storage_bindings);
  }
  check_limit(dispatch.threads, limits.workgroup_size, "threads in a workgroup");
  check_limit(dispatch.workgroup_bytes, limits.workgroup_bytes, "bytes of workgroup memory");
  const Int side = std::min<Int>(limits.groups_per_dimension, 65535);
  check_limit(dispatch.groups, side * side, "workgroups");
}

Plan plan_with(const Variant& variant, const Call& call, const Capabilities& device,
               const Tunables& forced, const PlanSource& inner_plans) {
  Planner planner(call, device, variant, forced, inner_plans);
  variant.plan(planner);
  return std::move(planner).finish();
}

Plan forced_plan(const Call& call, const Capabilities& device, const Choice& choice,
                 const PlanSource& inner_plans) {
  const std::vector<Variant>& variants = call.op->variants;
  const auto variant = std::ranges::find(variants, choice.variant, &Variant::name);
  if (variant == variants.end()) {
    fail(ErrorKind::unsupported, "no variant \"{}\"; there are {}", choice.variant,
         join(variants, &Variant::name));
  }
  return within(text("variant {}", variant->name), [&] {
    const Verdict verdict = variant->judge(call, device);
    require(verdict.fit != Verdict::Fit::cannot, verdict.reason);
    return plan_with(*variant, call, device, choice.tunables, inner_plans);
  });
}

Plan plan_by_rules(const Call& call, const Capabilities& device, const Tunables& forced,
                   const PlanSource& inner_plans) {
  std::string obstacle;
  for (const Verdict::Fit fit : {Verdict::Fit::should, Verdict::Fit::could}) {
    for (const Variant& variant : call.op->variants) {
      Verdict verdict = variant.judge(call, device);
      if (verdict.fit == Verdict::Fit::cannot && obstacle.empty())
        obstacle = std::move(verdict.reason);
      if (verdict.fit != fit) continue;
      try {
        return plan_with(variant, call, device, forced, inner_plans);
      } catch (const Error& error) {
        // Forced tunables are meant for the variant that the rules pick, not for a stand-in.
        if (error.kind() != ErrorKind::unsupported || !forced.empty()) throw;
        obstacle = error.what();
      }
    }
  }
  fail(ErrorKind::unsupported, "{}", obstacle);
}

}  // namespace

Planner::Planner(const Call& call, const Capabilities& device, const Variant& variant,
                 const Tunables& forced, const PlanSource& inner_plans)
    : call_(&call),
      device_(&device),
      variant_(&variant),
      forced_(&forced),
      inner_plans_(&inner_plans) {
  plan_.choice.variant = variant.name;
}

Int Planner::tunable(std::string_view name, Int by_rule) {
  const auto declared = std::ranges::find(variant_->tunables, name, &Tunable::name);
  if (declared == variant_->tunables.end()) fail(ErrorKind::internal, "undeclared {}", name);
  const auto forced = forced_->find(name);
  const Int value = forced == forced_->end() ? by_rule : forced->second;
  if (value != by_rule && std::ranges::count(declared->values, value) == 0) {
    fail(ErrorKind::unsupported, "{} is {}; expected one of {}", name, value,
         join(declared->values));
  }
  plan_.choice.tunables.emplace(name, value);
  return value;
}

Slot Planner::input(std::size_t index) const {
  const TensorType& type = call_->inputs.at(index);
  return {.kind = Slot::Kind::input, .index = index, .bytes = type.bytes(), .dtype = type.dtype};
}

Slot Planner::output(std::size_t index) const {
  const TensorType& type = call_->outputs.at(index);
  return {.kind = Slot::Kind::output, .index = index, .bytes = type.bytes(), .dtype = type.dtype};
}

ShapedSlot Planner::shaped_input(std::size_t index) const {
  return input(index).shaped(call_->inputs[index].shape);
}

Slot Planner::scratch(DType dtype, Int size) {
  const Int bytes = size * static_cast<Int>(size_of(dtype));
  check_limit(bytes, device_->limits.buffer_bytes, "bytes in one scratch buffer");
  plan_.scratch_bytes.push_back(bytes);
  return {.kind = Slot::Kind::scratch,
          .index = plan_.scratch_bytes.size() - 1,
          .bytes = bytes,
          .dtype = dtype};
}

Dispatch& Planner::dispatch(std::string shader, Int threads, Int groups) {
  Dispatch& added = plan_.dispatches.emplace_back();
  added.shader = std::move(shader);
  added.threads = threads;
  added.groups = groups;
  added.bindings.reserve(8);
  added.uniforms.reserve(32);
  return added;
}

void Planner::include(const Call& inner, std::span<const Slot> inputs,
                      std::span<const Slot> outputs) {
  Plan plan = *inner_plans_ ? (*inner_plans_)(inner, *device_) : make_plan(inner, *device_);
  for (std::size_t i = 0; i < plan.scratch_bytes.size(); ++i) {
    if (i == inner_scratch_.size()) inner_scratch_.push_back(scratch(DType::uint8, 0).index);
    Int& bytes = plan_.scratch_bytes[inner_scratch_[i]];
    bytes = std::max(bytes, plan.scratch_bytes[i]);
  }
  for (Dispatch& dispatch : plan.dispatches) {
    for (Binding& binding : dispatch.bindings) {
      Slot& slot = binding.slot;
      if (slot.kind == Slot::Kind::scratch) {
        slot.index = inner_scratch_[slot.index];
        continue;
      }
      const Slot& own = (slot.kind == Slot::Kind::input ? inputs : outputs)[slot.index];
      slot.kind = own.kind;
      slot.index = own.index;
    }
    plan_.dispatches.push_back(std::move(dispatch));
  }
}

Plan Planner::finish() && {
  for (const Dispatch& dispatch : plan_.dispatches) check_dispatch(dispatch, device_->limits);
  return std::move(plan_);
}

void require(bool condition, std::string_view what) {
  if (!condition) fail(ErrorKind::unsupported, "{}", what);
}

Plan make_plan(const Call& call, const Capabilities& device, const Choice& choice,
               const PlanSource& inner_plans) {
  return within(call.op->name, [&] {
    for (const TensorType& type : call.inputs) check_fits(type, device.limits);
    for (const TensorType& type : call.outputs) check_fits(type, device.limits);
    if (call.yields_nothing()) {
      Plan nothing;
      nothing.choice.variant = "empty";
      return nothing;
    }
    return choice.variant.empty() ? plan_by_rules(call, device, choice.tunables, inner_plans)
                                  : forced_plan(call, device, choice, inner_plans);
  });
}

Verdict assess(const Variant& variant, const Call& call, const Capabilities& device) {
  if (call.yields_nothing()) {
    return Verdict::cannot("the output is empty");
  }
  Verdict verdict = variant.judge(call, device);
  try {
    if (verdict.fit != Verdict::Fit::cannot) plan_with(variant, call, device, {}, {});
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::unsupported) throw;
    return Verdict::cannot(error.what());
  }
  return verdict;
}

void check_fits(const TensorType& type, const Limits& limits) {
  if (round_up(type.bytes(), 4) > limits.buffer_bytes) {
    fail(ErrorKind::unsupported,
         "a {} tensor of shape {} takes {} bytes; the device's largest "
         "buffer is {} bytes ({})",
         type.dtype, type.shape, type.bytes(), limits.buffer_bytes, byte_size(limits.buffer_bytes));
  }
}

// A power of two, so that finding an index's segment is a shift.
Int segment_bytes(const Limits& limits) { return std::min(floor_pow2(limits.binding_bytes), kGiB); }

Int segment_count(Int bytes, const Limits& limits) {
  // Some drivers compute byte offsets in 32 bits, whatever binding size they report.
  const Int largest = std::min(limits.binding_bytes, 2 * kGiB);
  return round_up(bytes, 4) <= largest ? 1 : ceil_div(bytes, segment_bytes(limits));
}

}  // namespace wgk
