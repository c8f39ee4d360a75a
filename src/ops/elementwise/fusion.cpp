#include "ops/elementwise/fusion.h"

#include <algorithm>

#include "core/text.h"
#include "ops/elementwise/chain.h"

namespace wgk::elementwise {
namespace {

bool is_activation(const Function& function) {
  const std::string_view wgsl = function.real.wgsl;
  const auto uses = [&](std::string_view hole) {
    return wgsl.find(hole) != std::string_view::npos;
  };
  const bool tests = function.signature != nullptr && function.signature->tests;
  return uses("$a") && !uses("$alpha") && !uses("$b") && !tests;
}

}  // namespace

std::string_view activation_name(const Call& call) {
  if (!is_link(*call.op) || call.inputs.size() != 1 || !is_real(call.outputs[0].dtype)) return "";
  const Chain chain = chain_of(call);
  if (chain.steps.size() != 1) return "";
  const Function& function = *chain.steps[0].function;
  return is_activation(function) ? function.name : "";
}

void check_activation(std::string_view name) {
  if (name.empty()) return;
  const auto found = std::ranges::find(functions(), name, &Function::name);
  if (found != functions().end() && is_activation(*found)) return;
  std::vector<std::string_view> known;
  for (const Function& function : functions()) {
    if (is_activation(function)) known.push_back(function.name);
  }
  refuse(R"(attribute activation is "{}"; expected one of {})", name, join(known));
}

// The activations of real networks have slopes below 2.
Tolerance after_activation(std::string_view name, Tolerance before) {
  if (name.empty()) return before;
  const Tolerance own = function_named(name).error.value_or(Tolerance{});
  return {.absolute = 2 * before.absolute + own.absolute,
          .relative = 2 * before.relative + own.relative};
}

ActivationConstants activation_constants(const Call& call) {
  const std::string_view name =
      call.has("activation") ? call.string("activation") : std::string_view();
  const auto found = std::ranges::find(functions(), name, &Function::name);
  ActivationConstants values{};
  if (found == functions().end() || found->constants[0].name.empty() ||
      call.op->attribute("activation_alpha") == nullptr) {
    check_activation(name);
    return values;
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::string attribute = text("activation_{}", found->constants.at(i).name);
    values.at(i) = call.has(attribute) ? call.real(attribute) : found->constants.at(i).fallback;
  }
  return values;
}

void set_activation(Dispatch& dispatch, std::string_view name, ActivationConstants constants) {
  std::string wgsl = "x";
  if (!name.empty()) {
    wgsl = activation_wgsl(function_named(name), "activation_");
    dispatch.uniform("zero", 0)
        .uniform_real("activation_alpha", constants[0])
        .uniform_real("activation_beta", constants[1]);
  }
  dispatch.set("ACTIVATION", wgsl);
}

double activate(std::string_view name, double x, ActivationConstants constants) {
  if (name.empty()) return x;
  return function_named(name).real.reference(
      {.a = static_cast<float>(x), .alpha = constants[0], .beta = constants[1]});
}

}  // namespace wgk::elementwise
