#include "core/call.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "core/dtype.h"
#include "core/op.h"
#include "core/text.h"

namespace wgk {
namespace {

const Attribute& attribute_of(const Call& call, std::string_view name) {
  const auto found = call.attributes.find(name);
  if (found == call.attributes.end()) fail(ErrorKind::internal, "no attribute {}", name);
  return found->second;
}

std::optional<Int> whole_number(const Attribute& value) {
  if (const Int* integer = std::get_if<Int>(&value)) return *integer;
  const double* real = std::get_if<double>(&value);
  if (real != nullptr && std::fabs(*real) < 0x1p53 && *real == std::trunc(*real)) {
    return static_cast<Int>(*real);
  }
  return std::nullopt;
}

/// Rounded to float32, as ONNX stores them.
std::optional<std::vector<double>> real_list(const Attribute& value) {
  std::vector<double> list;
  if (const auto* integers = std::get_if<Shape>(&value)) {
    list.assign(integers->begin(), integers->end());
  } else if (const auto* reals = std::get_if<std::vector<double>>(&value)) {
    list = *reals;
  } else {
    return std::nullopt;
  }
  for (double& real : list) real = static_cast<float>(real);
  return list;
}

/// A plain number stands for a scalar: an integer for an int64, and any other for a float32.
std::optional<Attribute> tensor_from(const Attribute& value) {
  if (const auto* tensor = std::get_if<TensorAttribute>(&value)) {
    return to_attribute(to_array(*tensor));
  }
  const Int* integer = std::get_if<Int>(&value);
  const double* real = std::get_if<double>(&value);
  if (integer == nullptr && real == nullptr) return std::nullopt;
  Array scalar(TensorType{.dtype = integer != nullptr ? DType::int64 : DType::float32});
  if (integer != nullptr) scalar.set_integer(0, *integer);
  if (real != nullptr) scalar.set_real(0, *real);
  return to_attribute(scalar);
}

std::optional<Attribute> converted(AttributeKind kind, const Attribute& value) {
  if (kind == AttributeKind::tensor) return tensor_from(value);
  if (kind == AttributeKind::reals) return real_list(value);
  const std::optional<Int> whole = whole_number(value);
  if (kind == AttributeKind::dtype && (whole || std::holds_alternative<std::string>(value))) {
    return std::string(
        name_of(whole ? dtype_from_onnx(*whole) : parse_dtype(std::get<std::string>(value))));
  }
  if (kind == AttributeKind::integer && whole) return *whole;
  if (kind == AttributeKind::flag && whole && (*whole == 0 || *whole == 1)) return *whole;
  if (kind == AttributeKind::integers && whole) return std::vector{*whole};
  if (kind == AttributeKind::integers && std::holds_alternative<Shape>(value)) return value;
  if (kind == AttributeKind::string && std::holds_alternative<std::string>(value)) return value;
  if (kind == AttributeKind::real && (whole || std::holds_alternative<double>(value))) {
    // ONNX attributes are float32, and kernels get them as such.
    const double real = whole ? static_cast<double>(*whole) : std::get<double>(value);
    if (std::fabs(real) <= std::numeric_limits<float>::max()) return static_cast<float>(real);
  }
  return std::nullopt;
}

void set_attribute(Call& call, const std::string& name, const Attribute& value) {
  const std::vector<AttributeSpec>& specs = call.op->attributes;
  const AttributeSpec* spec = call.op->attribute(name);
  if (spec == nullptr) {
    refuse("unknown attribute \"{}\"; expected {}", name,
           specs.empty() ? "none" : "one of " + join(specs, &AttributeSpec::name));
  }
  // ONNX's number for no dtype.
  if (spec->kind == AttributeKind::dtype && !spec->required && value == Attribute(Int{0})) return;
  std::optional<Attribute> checked = converted(spec->kind, value);
  if (!checked) {
    constexpr std::array expected{"an integer",           "0 or 1",   "a finite float32",
                                  "a list of integers",   "a string", "a list of numbers",
                                  "a tensor or a number", "a dtype"};
    refuse("attribute {} is {}; expected {}", name, to_string(value),
           expected.at(static_cast<std::size_t>(spec->kind)));
  }
  if (!call.attributes.emplace(name, std::move(*checked)).second) {
    refuse("{} is given both as an attribute and as an input; expected one of the two", name);
  }
}

Attribute attribute_in(const AttributeSpec& spec, const Operand& operand) {
  const std::string_view name = spec.name;
  const TensorType& type = *operand.type;
  const bool reals = spec.kind == AttributeKind::reals;
  const bool single = spec.kind == AttributeKind::tensor || spec.kind == AttributeKind::integer;
  if (single && (type.size() != 1 || type.rank() > 1)) {
    refuse("input {} has shape {}; expected a single number", name, type.shape);
  }
  const bool integral = type.dtype == DType::int64 || type.dtype == DType::int32;
  const bool fits = reals ? is_float(type.dtype) || type.size() == 0 : integral;
  if (spec.kind != AttributeKind::tensor && (!fits || type.rank() > 1)) {
    refuse("input {} is {} {}; expected {}{}", name, type.dtype, type.shape,
           single ? "" : "a list of ", reals ? "floats" : "int64 or int32");
  }
  if (operand.values == nullptr) {
    refuse(
        "input {} decides the output's shape, so the host must know it: upload it, with at "
        "most {} elements, or pass it as an attribute",
        name, kMaxHostValues);
  }
  if (spec.kind == AttributeKind::tensor) return to_attribute(*operand.values);
  if (single) return operand.values->integer(0);
  if (reals) {
    std::vector<double> values;
    for (Int i = 0; i < type.size(); ++i) values.push_back(operand.values->real(i));
    return values;
  }
  std::vector<Int> values(static_cast<std::size_t>(type.size()));
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = operand.values->integer(static_cast<Int>(i));
  }
  return values;
}

void take_operands(Call& call, std::span<const Operand> operands) {
  const std::vector<InputSpec>& specs = call.op->inputs;
  const bool variadic = !specs.empty() && specs.back().kind == InputKind::variadic;
  if (operands.size() > specs.size() && !variadic) {
    refuse("{} inputs are too many; expected {}", operands.size(),
           specs.empty() ? "none" : join(specs, &InputSpec::name));
  }
  call.inputs.reserve(operands.size());
  call.operand_index.reserve(operands.size());
  for (std::size_t i = 0; i < std::max(operands.size(), specs.size()); ++i) {
    const InputSpec& spec = specs[std::min(i, specs.size() - 1)];
    if (i >= operands.size() || operands[i].type == nullptr) {
      if (spec.kind == InputKind::optional || spec.kind == InputKind::attribute) continue;
      refuse("input {} ({}) is missing", i, spec.name);
    }
    check_shape(operands[i].type->shape);
    if (spec.kind == InputKind::attribute) {
      set_attribute(call, std::string(spec.name),
                    attribute_in(*call.op->attribute(spec.name), operands[i]));
    } else {
      call.inputs.push_back(*operands[i].type);
      call.operand_index.push_back(i);
    }
  }
}

void infer_outputs(Call& call) {
  std::vector<TensorType> outputs = call.op->infer(call);
  for (const TensorType& output : outputs) check_shape(output.shape);
  call.outputs = std::move(outputs);
}

}  // namespace

bool Call::takes(DType dtype) const {
  const bool as_float = for_reference && dtype == DType::float64;
  return std::ranges::count(op->dtypes, as_float ? DType::float32 : dtype) > 0;
}

bool Call::yields_nothing() const {
  const auto is_empty = [](const TensorType& output) { return output.size() == 0; };
  return std::ranges::all_of(outputs, is_empty) && op->counter.empty();
}

Int Call::integer(std::string_view name) const { return std::get<Int>(attribute_of(*this, name)); }

double Call::real(std::string_view name) const {
  return std::get<double>(attribute_of(*this, name));
}

const std::vector<Int>& Call::integers(std::string_view name) const {
  return std::get<std::vector<Int>>(attribute_of(*this, name));
}

const std::vector<double>& Call::reals(std::string_view name) const {
  return std::get<std::vector<double>>(attribute_of(*this, name));
}

const std::string& Call::string(std::string_view name) const {
  return std::get<std::string>(attribute_of(*this, name));
}

Array Call::tensor(std::string_view name) const {
  return to_array(std::get<TensorAttribute>(attribute_of(*this, name)));
}

std::optional<std::size_t> Call::input_named(std::string_view name) const {
  for (std::size_t i = 0; i < inputs.size() && operand_index[i] < op->inputs.size(); ++i) {
    if (op->inputs[operand_index[i]].name == name) return i;
  }
  return std::nullopt;
}

Call make_call(const Op& op, const Attributes& attributes, std::span<const Operand> operands,
               bool for_reference) {
  return within(op.name, [&] {
    Call call{.op = &op, .for_reference = for_reference};
    for (const auto& [name, value] : attributes) set_attribute(call, name, value);
    take_operands(call, operands);
    for (const AttributeSpec& spec : op.attributes) {
      if (spec.fallback && !call.has(spec.name)) call.attributes.emplace(spec.name, *spec.fallback);
      if (spec.required && !call.has(spec.name)) refuse("{} is required", spec.name);
    }
    if (!call.inputs.empty() && op.inputs[0].kind != InputKind::optional &&
        !call.takes(call.inputs[0].dtype)) {
      refuse("input {} is {}; expected one of {}", op.inputs[0].name, call.inputs[0].dtype,
             join(op.dtypes));
    }
    infer_outputs(call);
    return call;
  });
}

bool resize_call(Call& call, std::span<const Operand> operands) {
  return within(call.op->name, [&] {
    // Outputs are dropped at the first change, so that a refused call is checked again next time.
    std::size_t input = 0;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (operands[i].type == nullptr) continue;
      const Shape& shape = operands[i].type->shape;
      if (input < call.inputs.size() && call.operand_index[input] == i) {
        Shape& own = call.inputs[input++].shape;
        if (own == shape) continue;
        call.outputs.clear();
        check_shape(shape);
        own = shape;
        continue;
      }
      const std::string name(call.op->inputs[i].name);
      const auto earlier = call.attributes.extract(name);
      set_attribute(call, name, attribute_in(*call.op->attribute(name), operands[i]));
      if (!earlier || earlier.mapped() != call.attributes.at(name)) call.outputs.clear();
    }
    if (!call.outputs.empty()) return false;
    infer_outputs(call);
    return true;
  });
}

void check_attributes(const Op& op, const Attributes& attributes) {
  Call call{.op = &op};
  for (const auto& [name, value] : attributes) set_attribute(call, name, value);
}

std::vector<std::size_t> input_positions(const Op& op, std::span<const std::string> names) {
  constexpr std::size_t kUnplaced = std::numeric_limits<std::size_t>::max();
  std::vector<std::size_t> positions(names.size(), kUnplaced);
  std::vector<bool> taken(names.size() + op.inputs.size());
  for (std::size_t i = 0; i < names.size(); ++i) {
    for (std::size_t place = 0; place < op.inputs.size(); ++place) {
      const InputSpec& spec = op.inputs[place];
      if (spec.kind == InputKind::variadic || !equal_ignoring_case(names[i], spec.name)) continue;
      if (taken[place]) refuse("{}: input {} is given twice", op.name, spec.name);
      taken[place] = true;
      positions[i] = place;
    }
  }
  std::size_t next = 0;
  for (std::size_t& position : positions) {
    if (position != kUnplaced) continue;
    while (taken[next]) ++next;
    position = next++;
  }
  return positions;
}

std::string to_string(const Attribute& attribute) {
  if (const auto* words = std::get_if<std::string>(&attribute)) return text("\"{}\"", *words);
  if (const auto* tensor = std::get_if<TensorAttribute>(&attribute)) {
    return text("{} {}", tensor->dtype, tensor->shape);
  }
  if (const auto* reals = std::get_if<std::vector<double>>(&attribute)) {
    return text("[{}]", join(*reals));
  }
  if (const auto* integers = std::get_if<Shape>(&attribute)) return text("{}", *integers);
  if (const Int* integer = std::get_if<Int>(&attribute)) return text("{}", *integer);
  return text("{}", std::get<double>(attribute));
}

}  // namespace wgk
