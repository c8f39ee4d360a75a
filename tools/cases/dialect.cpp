#include "cases/dialect.h"

#include <algorithm>
#include <array>

#include "cases/names.h"
#include "cases/workbench.h"
#include "core/dtype.h"
#include "core/text.h"

namespace wgk {
namespace {

/// Whether the case gives it, as an attribute or as an input.
bool gives(const Case& source, std::string_view name) {
  const std::vector<InputSpec>& specs = source.op->inputs;
  const auto at = std::size_t(std::ranges::find(specs, name, &InputSpec::name) - specs.begin());
  return source.attributes.contains(name) ||
         (at < std::min(specs.size(), source.inputs.size()) && source.inputs[at]);
}

/// ONNX's scalar inputs, such as TopK's k, are `args` upstream. The other args only tell upstream's
/// kernels what the tensors say too.
void take_args(Case& into, const Field& field) {
  for (const auto& [name, value] : field.members_of("args")) {
    for (const AttributeSpec& spec : into.op->attributes) {
      if (spec.name == kCount || !same_name(name, spec.name) || gives(into, spec.name)) continue;
      into.attributes.emplace(spec.name, attribute_from(value));
    }
  }
}

/// The attribute `name`, a bare number or list of numbers, as a tensor.
Attribute as_tensor(const Field& field, std::string_view name, DType dtype) {
  const Field written = field.at("attrs").at(name);
  const Json& json = written.json();
  const Json tensor{{"dtype", name_of(dtype)},
                    {"shape", json.is_array() ? Shape{std::ssize(json)} : Shape{}},
                    {"values", json.is_array() ? json : Json::array({json})}};
  return attribute_from(Field(tensor, written.where()));
}

/// Only a tensor attribute may hold NaN and the infinities.
void constant_form(Case& into, const Field& field) {
  if (into.attributes.size() != 1) return;
  const std::string name = into.attributes.begin()->first;
  const bool spelt = field.at("attrs").at(name).json().dump().find('"') != std::string::npos;
  if (spelt && name.starts_with("value_float")) {
    into.attributes = {{"value", as_tensor(field, name, DType::float32)}};
  }
}

void constant_of_shape_form(Case& into, const Field& field) {
  const auto value = into.attributes.find("value");
  if (value == into.attributes.end() || std::holds_alternative<TensorAttribute>(value->second)) {
    return;
  }
  value->second = as_tensor(field, "value", into.outputs[0]->type.dtype);
}

/// Axis `axis` of the first input, where it has one, counted from the start.
std::optional<std::size_t> axis_of(const Case& source, Int axis) {
  const Int rank = source.inputs.empty() || !source.inputs[0] ? 0 : source.inputs[0]->type.rank();
  if (axis < -rank || axis >= rank) return std::nullopt;
  return std::size_t(axis < 0 ? axis + rank : axis);
}

template <class Value>
Value attribute_or(const Case& source, std::string_view name, const Value& fallback) {
  const auto found = source.attributes.find(name);
  const Value* value =
      found == source.attributes.end() ? nullptr : std::get_if<Value>(&found->second);
  return value != nullptr ? *value : fallback;
}

void split_form(Case& into, const Field& /*field*/) {
  const std::optional<std::size_t> axis = axis_of(into, attribute_or(into, "axis", Int{0}));
  if (!axis || gives(into, "split") || gives(into, kOutputCount)) return;
  Shape sizes;
  for (const std::optional<CaseTensor>& output : into.outputs) {
    if (output->type.rank() != into.inputs[0]->type.rank()) return;
    sizes.push_back(output->type.shape[*axis]);
  }
  into.attributes["split"] = sizes;
}

void resize_form(Case& into, const Field& /*field*/) {
  for (const char* list : {"scales", "roi"}) {
    if (attribute_or(into, list, Shape{0}).empty()) into.attributes.erase(list);
  }
  if (gives(into, "scales") || gives(into, "sizes")) return;
  const Shape& shape = into.outputs[0]->type.shape;
  Shape sizes;
  for (const Int axis : attribute_or(into, "axes", Shape{})) {
    const std::optional<std::size_t> at = axis_of(into, axis);
    if (at && *at < shape.size()) sizes.push_back(shape[*at]);
  }
  into.attributes["sizes"] = sizes.empty() ? shape : sizes;
}

/// The grid is [N, spatial..., 2 or 3], and the size [N, C, spatial...] for any C.
void affine_grid_form(Case& into, const Field& /*field*/) {
  Shape size = into.outputs[0]->type.shape;
  if (gives(into, "size") || size.size() < 2) return;
  size.pop_back();
  size.insert(size.begin() + 1, 1);
  into.attributes["size"] = size;
}

void if_form(Case& into, const Field& /*field*/) {
  into.attributes.emplace("shape", into.outputs[0]->type.shape);
}

void loop_form(Case& into, const Field& /*field*/) {
  const Shape& rows = into.outputs.back()->type.shape;
  if (into.outputs.size() > 1 && !rows.empty()) into.attributes.emplace("rows", rows[0]);
}

/// What the stated outputs say of the call, by operator.
constexpr auto kFormsOfOutputs =
    std::to_array<std::pair<std::string_view, void (*)(Case&, const Field&)>>({
        {"AffineGrid", affine_grid_form},
        {"ConstantOfShape", constant_of_shape_form},
        {"If", if_form},
        {"Loop", loop_form},
        {"Resize", resize_form},
        {"Split", split_form},
        {"SplitToSequence", split_form},
    });

bool is_32_bit_integer(const std::optional<CaseTensor>& tensor) {
  return tensor && (tensor->type.dtype == DType::int32 || tensor->type.dtype == DType::uint32);
}

std::optional<Call> accepted_call(const Case& source) {
  try {
    return uncounted_call_of(source);
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// Upstream writes ONNX's int64 shapes, indices and counts with 32 bits. Only the contract knows
/// which tensors those are, so it is asked: of the call as written, then with each such input
/// widened, then with all.
std::optional<Call> widen_inputs(Case& into) {
  std::vector<std::vector<std::size_t>> trials{{}};
  std::vector<std::size_t> all;
  for (std::size_t i = 0; i < std::min(into.inputs.size(), into.op->inputs.size()); ++i) {
    const InputSpec& spec = into.op->inputs[i];
    if (!is_32_bit_integer(into.inputs[i]) || spec.kind == InputKind::variadic) continue;
    if (spec.kind != InputKind::attribute) {
      trials.push_back({i});
      all.push_back(i);
    } else if (into.op->attribute(spec.name)->kind != AttributeKind::tensor) {
      into.inputs[i]->type.dtype = DType::int64;
    }
  }
  if (all.size() > 1) trials.push_back(all);
  const std::vector<std::optional<CaseTensor>> written = into.inputs;
  for (const std::vector<std::size_t>& trial : trials) {
    for (const std::size_t i : trial) into.inputs[i]->type.dtype = DType::int64;
    if (std::optional<Call> call = accepted_call(into)) return call;
    into.inputs = written;
  }
  return std::nullopt;
}

void widen_integers(Case& into) {
  // There, every tensor is data, and has the dtype that the case says.
  if (into.op->family == "elementwise" || into.expect_error) return;
  if (std::ranges::none_of(into.inputs, is_32_bit_integer) &&
      std::ranges::none_of(into.outputs, is_32_bit_integer)) {
    return;
  }
  const std::optional<Call> call = widen_inputs(into);
  for (std::size_t i = 0; call && i < std::min(into.outputs.size(), call->outputs.size()); ++i) {
    if (is_32_bit_integer(into.outputs[i]) && call->outputs[i].dtype == DType::int64) {
      into.outputs[i]->type.dtype = DType::int64;
    }
  }
}

}  // namespace

void translate_dialect(Case& into, const Field& field) {
  take_args(into, field);
  if (into.op->name == "Constant") constant_form(into, field);
  for (const auto& [op, form] : kFormsOfOutputs) {
    if (op == into.op->name && !into.outputs.empty() && into.outputs[0]) form(into, field);
  }
  widen_integers(into);
}

}  // namespace wgk
