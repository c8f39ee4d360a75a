#include "cases/metrics.h"

#include <algorithm>
#include <cmath>

#include "core/dtype.h"
#include "core/expression.h"
#include "core/text.h"

namespace wgk {
namespace {

Shape shape_named(const Field& bench_case, std::string_view name) {
  for (const std::string_view group : {"inputs", "outputs"}) {
    const std::optional<Field> tensors = bench_case.find(group);
    const std::optional<Field> tensor = tensors ? tensors->find(name) : std::nullopt;
    if (tensor) return tensor->at("shape").integers();
  }
  refuse("the case has no tensor {}", name);
}

Term term_from(const Field& value) {
  if (value.json().is_string()) return value.string();
  return value.json().is_array() ? Term(value.integers()) : Term(value.number());
}

Term attribute_term(const Field& bench_case, const Op& op, std::string_view name) {
  const std::optional<Field> given = bench_case.find("attrs");
  if (given && given->find(name)) return term_from(given->at(name));
  const AttributeSpec* spec = op.attribute(name);
  if (spec == nullptr || !spec->fallback) refuse("attrs has no {}", name);
  return term_from(Field(to_json(*spec->fallback)));
}

Term variable(const Field& bench_case, const Op& op, std::string_view name) {
  const std::string_view scope = name.substr(0, name.find('.'));
  const std::string_view key = name.substr(std::min(scope.size() + 1, name.size()));
  if (scope == "shapes") return shape_named(bench_case, key);
  if (scope == "ranks") return static_cast<double>(shape_named(bench_case, key).size());
  if (scope == "attrs") return attribute_term(bench_case, op, key);
  if (scope != "args") refuse("{} is unknown; expected args.X, attrs.X, shapes.X or ranks.X", name);
  for (const std::string_view group : {"vars", "args"}) {
    const std::optional<Field> values = bench_case.find(group);
    const std::optional<Field> value = values ? values->find(key) : std::nullopt;
    if (value) return term_from(*value);
  }
  refuse("vars has no {}", key);
}

/// Empty where there is no such function of numbers.
std::optional<double> arithmetic(std::string_view name, std::span<const Term> arguments) {
  if (name == "min") return as_number(std::ranges::min(arguments, {}, as_number));
  if (name == "max") return as_number(std::ranges::max(arguments, {}, as_number));
  if (name == "ceilDiv" && arguments.size() == 2) {
    return std::ceil(as_number(arguments[0]) / as_number(arguments[1]));
  }
  if (arguments.size() != 1) return std::nullopt;
  if (name == "ceil") return std::ceil(as_number(arguments[0]));
  if (name == "floor") return std::floor(as_number(arguments[0]));
  if (name != "pow2ceil") return std::nullopt;
  return std::exp2(std::ceil(std::log2(std::max(as_number(arguments[0]), 1.0))));
}

double function(std::string_view name, std::span<const Term> arguments) {
  if (const std::optional<double> result = arithmetic(name, arguments)) return *result;
  const Shape* shape = std::get_if<Shape>(arguments.data());
  const std::string* words = std::get_if<std::string>(arguments.data());
  if (name == "dtypeBytes" && words != nullptr && arguments.size() == 1) {
    return static_cast<double>(size_of(parse_dtype(*words)));
  }
  if (name == "numel" && shape != nullptr && arguments.size() == 1) {
    check_shape(*shape);
    return static_cast<double>(count(*shape));
  }
  if (name == "dim" && shape != nullptr && arguments.size() == 2) {
    const double axis = as_number(arguments[1]);
    if (axis != std::trunc(axis) || std::fabs(axis) > 1e9) refuse("{} is not an axis", axis);
    return static_cast<double>((*shape)[normalize_axis(static_cast<Int>(axis), *shape)]);
  }
  refuse(
      "cannot call {} so; expected numel(shape), dim(shape, axis), dtypeBytes(dtype), min, max, "
      "ceil, floor, ceilDiv or pow2ceil",
      name);
}

double amount_of(const Field& value, const Field& bench_case, const Op& op) {
  if (value.json().is_number()) return value.number();
  const std::string source = value.string();
  const auto resolve = [&](std::string_view name, std::span<const Term> arguments) -> Term {
    return arguments.empty() ? variable(bench_case, op, name) : function(name, arguments);
  };
  return within(value.where(), [&] { return as_number(evaluate_expression(source, resolve)); });
}

}  // namespace

std::vector<Metric> read_metrics(const Field& bench_case, const Op& op) {
  const std::optional<Field> bench = bench_case.find("bench");
  const std::optional<Field> list = bench ? bench->find("metrics") : std::nullopt;
  std::vector<Metric> metrics;
  for (const Field& metric : list ? list->items() : std::vector<Field>{}) {
    const std::string type = metric.at("type").string();
    if (type != "gflops" && type != "bandwidth") {
      warn(text("metrics of type \"{}\" are ignored; wgk knows gflops and bandwidth", type));
      continue;
    }
    const Field value = metric.at("value");
    metrics.push_back({.type = type, .amount = amount_of(value, bench_case, op)});
    if (!std::isfinite(metrics.back().amount)) value.unexpected("a finite result");
  }
  return metrics;
}

}  // namespace wgk
