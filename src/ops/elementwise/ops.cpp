#include <algorithm>

#include "core/dtype.h"
#include "core/magnitudes.h"
#include "ops/elementwise/chain.h"

namespace wgk::elementwise {
namespace {

bool is_taken(Takes takes, DType dtype) {
  const bool integer = !is_float(dtype) && dtype != DType::boolean;
  const bool number = integer || is_real(dtype);
  // In the order of Takes.
  const std::array taken{is_real(dtype),
                         number,
                         is_real(dtype) || is_signed_integer(dtype),
                         integer,
                         dtype == DType::boolean,
                         number || dtype == DType::boolean,
                         true};
  return taken.at(static_cast<std::size_t>(takes));
}

/// Those that are not among the function's constants.
std::vector<AttributeSpec> other_attributes(std::string_view op) {
  using enum AttributeKind;
  if (op == "Mod") return {{"fmod", flag, Int{0}}};
  if (op == "BitShift") return {{.name = "direction", .kind = string, .required = true}};
  if (op == "Gelu") return {{"approximate", string, "none"}};
  if (op == "IsInf") return {{"detect_negative", flag, Int{1}}, {"detect_positive", flag, Int{1}}};
  if (op == "Clip") return {{"min", real}, {"max", real}};
  // These two only bear on 8-bit floats.
  std::vector<AttributeSpec> cast{{"saturate", flag}, {"round_mode", string}};
  if (op == "Cast") cast.push_back({.name = "to", .kind = dtype, .required = true});
  return op.starts_with("Cast") ? cast : std::vector<AttributeSpec>{};
}

bool is_sum(const Call& call) {
  return call.op->name == "Sum" || call.op->name == "Mean" || call.op->name == "BiasAdd";
}

Tolerance rounding(const Call& call, Arrays inputs) {
  Tolerance total;
  for (const Operation& step : chain_of(call).steps) {
    total.absolute += step.function->error.value_or(Tolerance{}).absolute;
    total.relative += step.function->error.value_or(Tolerance{}).relative;
  }
  if (is_sum(call) && inputs.size() > 2) {
    for (const Array* input : inputs) {
      total.absolute += 0x1p-24 * static_cast<double>(inputs.size()) * largest_finite(*input);
    }
  }
  return total;
}

/// A long sum of very large numbers may overflow in float32 only on the way.
Distribution distribution(const Call& call, std::size_t /*input*/) {
  return {.kind = is_sum(call) ? Distribution::Kind::numbers : Distribution::Kind::varied};
}

Op family_op(std::string_view name) {
  return {.name = name,
          .family = "elementwise",
          .infer = infer,
          .reference = reference,
          .rounding = rounding,
          .sample = sample,
          .distribution = distribution,
          .variants = {chain_variant()}};
}

/// The plain names are keywords, or would hide a language's own functions.
constexpr std::array<std::pair<std::string_view, std::string_view>, 6> kSpellings{
    {{"And", "logical_and"},
     {"Or", "logical_or"},
     {"Xor", "logical_xor"},
     {"Not", "logical_not"},
     {"Min", "minimum"},
     {"Max", "maximum"}}};

constexpr std::array<std::string_view, 4> kOfMicrosoft{"BiasAdd", "BiasGelu", "FastGelu",
                                                       "QuickGelu"};

Op op_of(const Function& function) {
  const Signature& signature = *function.signature;
  Op op = family_op(function.name);
  for (const std::string_view input : signature.inputs) {
    if (input.empty()) break;
    const bool first = op.inputs.empty() && signature.rest != InputKind::variadic;
    op.inputs.push_back({.name = input, .kind = first ? InputKind::required : signature.rest});
  }
  op.outputs = {signature.output};
  op.attributes = other_attributes(function.name);
  for (const auto& [name, fallback] : function.constants) {
    const AttributeSpec spec{name, AttributeKind::real, fallback};
    if (!name.empty()) op.attributes.push_back(spec);
  }
  for (const DType dtype : all_dtypes()) {
    if (is_taken(function.takes, dtype)) op.dtypes.push_back(dtype);
  }
  if (op.name.starts_with("Cast")) op.dtypes = dtypes_of_any_width();
  if (!function.error) op.rounding = nullptr;
  if (op.name == "Gelu") op.also_in = kMicrosoft;
  if (std::ranges::count(kOfMicrosoft, op.name) > 0) op.domain = kMicrosoft;
  for (const auto& [name, spelling] : kSpellings) {
    if (name == op.name) op.spelling.python = spelling;
  }
  return op;
}

/// What graphs fuse their calls into. fusion.h describes its attributes.
Op chain_op() {
  Op op = family_op("Elementwise");
  op.domain = kWgk;
  op.inputs = {{.name = "inputs", .kind = InputKind::variadic}};
  op.outputs = {"output"};
  op.attributes = {{.name = "links", .kind = AttributeKind::string, .required = true},
                   {"constants", AttributeKind::reals, std::vector<double>{}}};
  op.dtypes = dtypes_of_any_width();
  op.infer = [](const Call& call) { return checked_links(call).back().call.outputs; };
  op.rounding = chain_rounding;
  op.sample = sample_chain;
  op.distribution = [](const Call&, std::size_t) {
    return Distribution{Distribution::Kind::numbers};
  };
  return op;
}

}  // namespace

std::vector<Op> ops() {
  std::vector<Op> all{chain_op()};
  for (const Function& function : functions()) {
    if (function.signature != nullptr) all.push_back(op_of(function));
  }
  return all;
}

}  // namespace wgk::elementwise
