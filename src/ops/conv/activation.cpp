#include "ops/conv/activation.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "core/text.h"
#include "ops/elementwise/chain.h"
#include "ops/elementwise/functions.h"
#include "ops/elementwise/fusion.h"

namespace wgk::conv {
namespace {

using elementwise::Function;

/// Empty unless it is a function of one float with constants, such as LeakyRelu.
std::vector<std::string_view> constants_of(std::string_view name) {
  const auto functions = elementwise::functions();
  const auto found = std::ranges::find(functions, name, &Function::name);
  std::vector<std::string_view> names;
  if (found == functions.end() || found->signature == nullptr || found->signature->tests ||
      !found->signature->inputs[1].empty() || found->real.wgsl.empty()) {
    return names;
  }
  for (const elementwise::Constant& constant : found->constants) {
    if (!constant.name.empty()) names.push_back(constant.name);
  }
  return names;
}

/// No activation and Relu are clips too, so that most layers of a network share their pipelines.
void set_clip(Dispatch& dispatch, double low, double high) {
  constexpr double kLargest = std::numeric_limits<float>::max();
  dispatch.set("ACTIVATION", "")
      .uniform_real("low", std::clamp(low, -kLargest, kLargest))
      .uniform_real("high", std::clamp(high, -kLargest, kLargest))
      .uniform("last_clipped_negative", low < -kLargest ? 0xff7fffff : 0xff800000)
      .uniform("last_clipped_positive", high > kLargest ? 0x7f7fffff : 0x7f800000);
}

}  // namespace

Activation activation_of(const Call& call) {
  const std::string name = call.has("activation") ? call.string("activation") : "";
  std::vector<double> constants;
  if (call.has("activation_params")) constants = call.reals("activation_params");
  const std::size_t expected = name == "Clip" ? 2 : constants_of(name).size();
  if (expected == 0) {
    elementwise::check_activation(name);
    return {.name = name};
  }
  if (constants.size() != expected ||
      std::ranges::any_of(constants, [](double constant) { return std::isnan(constant); })) {
    refuse("activation_params is [{}]; expected {} for {}", join(constants),
           expected == 1 ? "one number" : "two numbers", name);
  }
  return {.name = name, .alpha = constants.front(), .beta = constants.back()};
}

std::optional<Attributes> as_activation(const Call& call) {
  std::string_view name = elementwise::activation_name(call);
  std::vector<double> constants;
  if (name.empty()) {
    name = call.op->name;
    for (const std::string_view constant : constants_of(name)) {
      constants.push_back(call.real(constant));
    }
    if (constants.empty()) return std::nullopt;
  }
  return Attributes{{"activation", std::string(name)}, {"activation_params", constants}};
}

void set_activation(Dispatch& dispatch, const Activation& activation) {
  constexpr double kOpen = std::numeric_limits<double>::infinity();
  if (activation.name == "Clip") {
    set_clip(dispatch, activation.alpha, activation.beta);
  } else if (activation.name.empty() || activation.name == "Relu") {
    set_clip(dispatch, activation.name.empty() ? -kOpen : 0, kOpen);
  } else {
    dispatch.set("ACTIVATION", activation_wgsl(elementwise::function_named(activation.name), ""))
        .uniform_real("alpha", activation.alpha)
        .uniform_real("beta", activation.beta)
        .uniform("zero", 0);
  }
}

double activate(const Activation& activation, double x) {
  const auto& [name, alpha, beta] = activation;
  if (name.empty()) return x;
  if (name == "Clip") return std::isnan(x) ? x : std::min(std::max(x, alpha), beta);
  return elementwise::function_named(name).real.reference(
      {.a = static_cast<float>(x), .alpha = alpha, .beta = beta});
}

Tolerance after_activation(const Activation& activation, Tolerance before) {
  if (activation.name == "Clip") return before;
  const double slope = std::max(std::fabs(activation.alpha), 1.0);
  before.absolute *= slope;
  return elementwise::after_activation(activation.name, before);
}

}  // namespace wgk::conv
