#include "cases/explain.h"

#include <numeric>

#include "core/planner.h"
#include "core/text.h"
#include "shader/kernel.h"

namespace wgk {
namespace {

std::string types_text(const std::vector<TensorType>& types) {
  return join(types, [](const TensorType& type) { return text("{} {}", type.dtype, type.shape); });
}

std::string dispatch_text(const Dispatch& dispatch, const Capabilities& device, bool with_wgsl) {
  const Kernel kernel(dispatch, device, 0);
  const auto pair_text = [](const auto& pair) {
    const auto& [name, value] = pair;
    return std::visit([&key = name](const auto& held) { return text("{}={}", key, held); }, value);
  };
  const auto binding_text = [&](const Binding& binding) {
    const Int segments = segment_count(binding.slot.bytes, device.limits);
    return text("{} {} ({}{})", binding.writes ? "writes" : "reads", binding.name,
                byte_size(std::uint64_t(binding.slot.bytes)),
                segments > 1 ? text(" in {} segments", segments) : "");
  };
  return text(
      "  dispatch {}: {} workgroups ({} x {}) of {} threads, {} of workgroup memory\n"
      "    {}\n    parameters: {}\n    uniforms: {}\n{}",
      dispatch.shader, dispatch.groups, kernel.grid[0], kernel.grid[1], dispatch.threads,
      byte_size(std::uint64_t(dispatch.workgroup_bytes)), join(dispatch.bindings, binding_text),
      join(dispatch.parameters, pair_text, " "), join(dispatch.uniforms, pair_text, " "),
      with_wgsl ? text("\n{}\n", kernel.wgsl()) : "");
}

std::string passed_over(const Variant& variant, const Call& call, const Capabilities& device,
                        bool by_rules) {
  const Verdict verdict = assess(variant, call, device);
  if (verdict.fit == Verdict::Fit::cannot) return text("cannot run: {}", verdict.reason);
  if (verdict.fit == Verdict::Fit::could) return text("would be slower: {}", verdict.reason);
  return by_rules ? "applies, but is more general" : "applies, but another was forced or tuned";
}

}  // namespace

std::string explain(Engine& engine, const Call& call, const Choice& choice, bool with_wgsl) {
  const auto attribute_text = [](const auto& pair) {
    return text(" {}={}", pair.first, to_string(pair.second));
  };
  std::string out = text("  {}({}){} -> {}\n", call.op->name, types_text(call.inputs),
                         join(call.attributes, attribute_text, ""), types_text(call.outputs));
  const Capabilities* device = engine.gpu();
  if (device == nullptr) return out + "  runs on the CPU reference, which has no plan\n";

  const Plan plan = engine.plan(call, choice);
  const bool by_rules = plan.choice == make_plan(call, *device).choice;
  const std::string_view source = choice.empty() ? "from the tuning file" : "forced";
  const Int scratch = std::reduce(plan.scratch_bytes.begin(), plan.scratch_bytes.end());
  out += text("  variant {} ({})\n  scratch memory: {}\n", to_string(plan.choice),
              by_rules ? "by the built-in rules" : source, byte_size(std::uint64_t(scratch)));
  for (const Variant& variant : call.op->variants) {
    if (variant.name == plan.choice.variant) continue;
    out +=
        text("  passed over {}: {}\n", variant.name, passed_over(variant, call, *device, by_rules));
  }
  for (const Dispatch& dispatch : plan.dispatches)
    out += dispatch_text(dispatch, *device, with_wgsl);
  return out;
}

}  // namespace wgk
