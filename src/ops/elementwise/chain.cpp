#include "ops/elementwise/chain.h"

#include <numeric>

namespace wgk::elementwise {
namespace {

std::size_t cast(Chain& chain, std::size_t value, DType to) {
  return chain.dtype(value) == to ? value : chain.add("Cast", to, {value});
}

void add_clip(Chain& chain, const Call& call) {
  const DType dtype = chain.inputs[0];
  std::size_t value = 0;
  for (const auto& [bound, function] : {std::pair("min", "Max"), std::pair("max", "Min")}) {
    std::optional<std::size_t> limit = call.input_named(bound);
    if (call.has(bound)) limit = chain.add("Literal", dtype, {}, {call.real(bound)});
    if (limit) value = chain.add(function, dtype, {value, *limit});
  }
}

/// An integer's whole powers stay exact, whatever the dtype of the exponent.
void add_power(Chain& chain) {
  const DType dtype = chain.inputs[0];
  const auto power_in = [&](DType type) {
    return chain.add("Pow", type, {cast(chain, 0, type), cast(chain, 1, type)});
  };
  if (is_real(dtype) && is_real(chain.inputs[1])) {
    chain.add("Pow", dtype, {0, 1});
  } else if (is_real(dtype)) {
    // As a float32, a large odd exponent becomes even.
    const std::size_t power = chain.add("Pow", dtype, {0, cast(chain, 1, DType::float32)});
    const std::size_t odd = chain.add("LowestBit", chain.inputs[1], {1});
    chain.add("Where", dtype, {odd, chain.add("CopySign", dtype, {power, 0}), power});
  } else if (dtype == DType::float64) {
    power_in(dtype);
  } else if (!is_real(chain.inputs[1])) {
    cast(chain, power_in(DType::int64), dtype);
  } else {
    const std::size_t floor = chain.add("Floor", chain.inputs[1], {1});
    chain.add(
        "Where", dtype,
        {chain.add("Equal", DType::boolean, {1, floor}), cast(chain, power_in(DType::int64), dtype),
         cast(chain, power_in(DType::float32), dtype)});
  }
}

void add_biased(Chain& chain, std::string_view activation) {
  const DType dtype = chain.inputs[0];
  chain.add(activation, dtype, {chain.inputs.size() > 1 ? chain.add("Add", dtype, {0, 1}) : 0});
}

void add_plain(Chain& chain, const Call& call) {
  std::string_view name = call.op->name;
  if (name == "Mod" && call.flag("fmod")) name = "Fmod";
  if (name == "BitShift" && call.string("direction") == "RIGHT") name = "ShiftRight";
  if (name == "Gelu" && call.string("approximate") == "tanh") name = "GeluTanh";
  if ((name == "Swish" || name == "QuickGelu") && call.real("alpha") == 1) name = "Silu";
  std::array<double, 2> constants{};
  for (std::size_t i = 0; i < constants.size(); ++i) {
    const std::string_view attribute = function_named(name).constants.at(i).name;
    if (!attribute.empty()) constants.at(i) = call.real(attribute);
  }
  if (name == "IsInf") {
    constants = {double(call.flag("detect_negative")), double(call.flag("detect_positive"))};
  }
  std::vector<std::size_t> operands(chain.inputs.size());
  std::iota(operands.begin(), operands.end(), 0);
  chain.add(name, call.outputs[0].dtype, operands, constants);
}

/// Adds the steps of `other`, whose inputs are the values `own`. Returns its result.
std::size_t splice(Chain& chain, Chain other, std::vector<std::size_t> own) {
  for (Operation& step : other.steps) {
    for (std::size_t& operand : step.operands) operand = own[operand];
    own.push_back(chain.inputs.size() + chain.steps.size());
    chain.steps.push_back(std::move(step));
  }
  return own.back();
}

std::size_t widened(Chain& chain, std::size_t value) {
  return cast(chain, value, computed_as(chain.dtype(value)));
}

/// The float32 call, between casts from and to bfloat16.
void add_widened(Chain& chain, const Call& call) {
  Call wide = call;
  std::vector<std::size_t> inputs;
  for (TensorType& input : wide.inputs) {
    inputs.push_back(widened(chain, inputs.size()));
    input.dtype = computed_as(input.dtype);
  }
  wide.outputs[0].dtype = computed_as(wide.outputs[0].dtype);
  cast(chain, splice(chain, chain_of(wide), std::move(inputs)), call.outputs[0].dtype);
}

void add_links(Chain& chain, const Call& call) {
  // The chain's number for each input and link, and for each of one link's own values.
  std::vector<std::size_t> values(chain.inputs.size());
  std::iota(values.begin(), values.end(), 0);
  for (const CheckedLink& link : checked_links(call)) {
    std::vector<std::size_t> own;
    for (const std::size_t operand : link.operands) own.push_back(values[operand]);
    values.push_back(splice(chain, chain_of(link.call), std::move(own)));
  }
}

}  // namespace

bool Chain::on_reals(const Operation& step) const {
  return step.operands.empty() || is_real(dtype(step.operands.back()));
}

std::size_t Chain::add(std::string_view function, DType result, std::vector<std::size_t> operands,
                       std::array<double, 2> constants) {
  steps.push_back({.function = &function_named(function),
                   .dtype = result,
                   .operands = std::move(operands),
                   .constants = constants});
  return inputs.size() + steps.size() - 1;
}

Chain variadic_chain(const Call& call, std::vector<DType> inputs, bool finish) {
  const std::string_view name = call.op->name;
  const DType dtype = computed_as(call.outputs[0].dtype);
  Chain chain{.inputs = std::move(inputs)};
  std::size_t value = widened(chain, 0);
  for (std::size_t i = 1; i < chain.inputs.size(); ++i) {
    value = chain.add(name == "Sum" || name == "Mean" ? "Add" : name, dtype,
                      {value, widened(chain, i)});
  }
  if (name == "Mean" && finish) {
    const auto count = static_cast<double>(call.inputs.size());
    value = chain.add("Div", dtype, {value, chain.add("Literal", dtype, {}, {count})});
  }
  if (finish && dtype != call.outputs[0].dtype) cast(chain, value, call.outputs[0].dtype);
  return chain;
}

Chain chain_of(const Call& call) {
  Chain chain;
  for (const TensorType& input : call.inputs) chain.inputs.push_back(input.dtype);
  const std::string_view name = call.op->name;
  if (call.op->domain == kWgk) {
    add_links(chain, call);
  } else if (call.op->inputs[0].kind == InputKind::variadic) {
    return variadic_chain(call, chain.inputs, true);
  } else if (name == "Cast" || name == "CastLike") {
    chain.inputs.resize(1);
    const DType to = call.outputs[0].dtype;
    // Even from float16, since an earlier link may hand it on with float32's precision.
    if (to != chain.inputs[0] || to == DType::float16) chain.add("Cast", to, {0});
  } else if (chain.inputs[0] == DType::bfloat16) {
    add_widened(chain, call);
  } else if (name == "Clip") {
    add_clip(chain, call);
  } else if (name == "BiasAdd") {
    const DType dtype = call.outputs[0].dtype;
    chain.add("Add", dtype, {chain.add("Add", dtype, {0, 1}), 2});
  } else if (name == "Pow") {
    add_power(chain);
  } else if (name == "BiasGelu" || name == "FastGelu") {
    add_biased(chain, name == "BiasGelu" ? "Gelu" : "GeluTanh");
  } else {
    add_plain(chain, call);
  }
  return chain;
}

}  // namespace wgk::elementwise
