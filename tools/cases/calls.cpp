#include "cases/calls.h"

#include <set>

#include "core/planner.h"
#include "core/text.h"

namespace wgk {

std::vector<Case> cases_for(std::span<const NamedCall> calls, const std::string& file) {
  std::vector<Case> cases;
  std::set<std::string> seen;
  for (const auto& [name, call] : calls) {
    if (call.op->origin != Origin::kernels) continue;
    Json inputs = Json::object();
    for (std::size_t i = 0; i < call.inputs.size(); ++i) {
      while (inputs.size() < call.operand_index[i]) {
        inputs[text("input{}", inputs.size())] = nullptr;
      }
      inputs[text("input{}", call.operand_index[i])] = {{"dtype", name_of(call.inputs[i].dtype)},
                                                        {"shape", call.inputs[i].shape}};
    }
    std::string key = text("{} {}", call.op->name, inputs.dump());
    for (const auto& [attribute, value] : call.attributes)
      key += text(" {}={}", attribute, to_string(value));
    if (!seen.insert(std::move(key)).second) continue;

    const Json only{{"inputs", inputs}};
    Case& added =
        cases.emplace_back(parse_cases({{"cases", Json::array({only})}}, file, call.op).front());
    added.name = name;
    added.attributes = call.attributes;
  }
  return cases;
}

std::vector<NamedCall> inner_calls(const NamedCall& outer, const Capabilities& device) {
  std::vector<NamedCall> calls;
  PlanSource noting;
  noting = [&](const Call& call, const Capabilities&) {
    Plan plan = make_plan(call, device, {}, noting);
    calls.emplace_back(text("inside {}", outer.first), call);
    return plan;
  };
  make_plan(outer.second, device, {}, noting);
  return calls;
}

}  // namespace wgk
