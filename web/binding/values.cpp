#include "binding/values.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/dtype.h"

namespace wgk::web {
namespace {

val string_of(std::string_view words) { return val(std::string(words)); }

bool is_bigint(const val& value) { return value.typeOf().strictlyEquals(val("bigint")); }

bool is_whole(const val& value) {
  if (!value.isNumber()) return true;
  const auto number = value.as<double>();
  return std::fabs(number) <= 0x1p53 && number == std::trunc(number);
}

Int whole_of(const val& value) { return is_bigint(value) ? value.as<Int>() : integer_of(value); }

double real_of(const val& value) {
  return is_bigint(value) ? static_cast<double>(value.as<Int>()) : value.as<double>();
}

template <class T>
std::vector<T> list_of(const std::vector<val>& items, T (*convert)(const val&)) {
  std::vector<T> list;
  for (const val& item : items) list.push_back(convert(item));
  return list;
}

Attribute attribute_of(const val& value) {
  if (value.isString()) return value.as<std::string>();
  if (value.isNumber() || is_bigint(value)) {
    return is_whole(value) ? Attribute(whole_of(value)) : Attribute(real_of(value));
  }
  if (!value.isArray()) return to_attribute(array_of(value));
  const std::vector<val> items = emscripten::vecFromJSArray<val>(value);
  if (std::ranges::all_of(items, is_whole)) return list_of(items, whole_of);
  return list_of(items, real_of);
}

const char* typescript_type(AttributeKind kind) {
  switch (kind) {
    case AttributeKind::integer:
      return "number | bigint";
    case AttributeKind::flag:
      return "boolean | 0 | 1";
    case AttributeKind::real:
      return "number";
    case AttributeKind::integers:
      return "number | readonly (number | bigint)[]";
    case AttributeKind::string:
      return "string";
    case AttributeKind::reals:
      return "readonly number[]";
    case AttributeKind::tensor:
      return "number | bigint | ArrayBufferView";
    case AttributeKind::dtype:
      return "DType | number";
  }
  return "unknown";
}

val input_to_js(const InputSpec& spec) {
  constexpr std::array kKinds{"required", "optional", "variadic", "attribute"};
  val input = val::object();
  input.set("name", string_of(spec.name));
  input.set("kind", val(kKinds.at(static_cast<std::size_t>(spec.kind))));
  return input;
}

val attribute_to_js(const AttributeSpec& spec) {
  val attribute = val::object();
  attribute.set("name", string_of(spec.name));
  attribute.set("type", val(typescript_type(spec.kind)));
  attribute.set("required", spec.required);
  if (spec.fallback) attribute.set("fallback", to_string(*spec.fallback));
  return attribute;
}

}  // namespace

TensorType type_of(const val& object) {
  TensorType type{.dtype = parse_dtype(object["dtype"].as<std::string>()),
                  .shape = list_of(emscripten::vecFromJSArray<val>(object["shape"]), integer_of)};
  check_shape(type.shape);
  return type;
}

Array array_of(const val& object) {
  Array array(type_of(object));
  view_of(array.bytes()).call<void>("set", object["bytes"]);
  return array;
}

Attributes attributes_of(const val& entries) {
  Attributes attributes;
  for (const val& entry : emscripten::vecFromJSArray<val>(entries)) {
    attributes[entry[0].as<std::string>()] = attribute_of(entry[1]);
  }
  return attributes;
}

val to_js(const Shape& shape) {
  return array_from(shape, [](Int size) { return static_cast<double>(size); });
}

val to_js(const TensorType& type) {
  val object = val::object();
  object.set("dtype", string_of(name_of(type.dtype)));
  object.set("shape", to_js(type.shape));
  return object;
}

val to_js(const Op& op) {
  val object = val::object();
  object.set("name", string_of(op.name));
  object.set("method", op.spelling.javascript);
  object.set("inputs", array_from(op.inputs, input_to_js));
  object.set("attributes", array_from(op.attributes, attribute_to_js));
  object.set("dtypes",
             array_from(op.dtypes, [](DType dtype) { return string_of(name_of(dtype)); }));
  object.set("givesList", op.gives_list());
  return object;
}

}  // namespace wgk::web
