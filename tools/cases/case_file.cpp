#include "cases/case_file.h"

#include <algorithm>

#include "cases/data.h"
#include "cases/dialect.h"
#include "cases/flat_forms.h"
#include "cases/keys.h"
#include "cases/metrics.h"
#include "cases/names.h"
#include "core/dtype.h"
#include "core/text.h"

namespace wgk {
namespace {

namespace fs = std::filesystem;

/// Drops what comes before the last dot, unless it is a domain that tells two operators apart.
std::string op_name_in(const std::string& dotted) {
  std::string name = dotted.substr(std::min(dotted.find(kMicrosoft), dotted.rfind('.') + 1));
  const Op* op = find_case_op(name);
  return op != nullptr ? std::string(op->name) : name;
}

bool is_case_file_name(const std::string& name) {
  return name.ends_with("test.json") || name.ends_with("bench.json");
}

CaseTensor tensor_from(const Field& field) {
  const std::string dtype = field.at("dtype").string();
  return {.type = {.dtype = within(field.where(), [&] { return parse_dtype(dtype); }),
                   .shape = field.at("shape").integers()},
          .field = field};
}

/// The tensors under `key`, each at the position that `places_of` gives its name.
template <class PlacesOf>
std::vector<std::optional<CaseTensor>> placed_tensors(const Case& source, std::string_view key,
                                                      const PlacesOf& places_of) {
  const std::vector<std::pair<std::string, Field>> members = source.field->members_of(key);
  std::vector<std::string> names;
  for (const auto& member : members) names.push_back(member.first);
  const Places places = places_of(names);
  for (const std::string& guess : places.guesses) warn(text("{}: {}", source.file, guess));
  std::vector<std::optional<CaseTensor>> tensors;
  for (std::size_t i = 0; i < members.size(); ++i) {
    const Field& member = members[i].second;
    tensors.resize(std::max(tensors.size(), places.positions[i] + 1));
    if (key == "inputs" && member.json().is_null()) continue;
    tensors[places.positions[i]] = tensor_from(member);
  }
  return tensors;
}

void read_tensors(Case& into, const Field& field) {
  const Op& op = *into.op;
  if (!op.inputs.empty()) (void)field.at("inputs");
  into.inputs = placed_tensors(
      into, "inputs", [&](const auto& names) { return input_places(op, into.attributes, names); });
  into.outputs =
      placed_tensors(into, "outputs", [&](const auto& names) { return output_places(op, names); });
  const AttributeSpec* count = op.attribute(kOutputCount);
  if (count != nullptr && count->fallback && !into.outputs.empty()) {
    into.attributes.emplace(kOutputCount, std::ssize(into.outputs));
  }
}

bool is_known_tunable(const Op& op, const std::string& name) {
  const bool known = std::ranges::any_of(op.variants, [&](const Variant& variant) {
    return std::ranges::count(variant.tunables, name, &Tunable::name) > 0;
  });
  if (!known) warn(text("{} has no tunable {}, so it is ignored", op.name, name));
  return known;
}

void read_tuning(Case& into, const Field& field, const Field& file) {
  if (const std::optional<Field> variant = field.find("wgkVariant")) {
    into.choice.variant = variant->string();
  }
  for (const auto& [name, value] : field.members_of("tunables")) {
    if (is_known_tunable(*into.op, name)) into.choice.tunables[name] = value.integer();
  }
  for (const Field* scope : {&file, &field}) {
    for (const auto& [name, values] : scope->members_of("tunableSpace")) {
      if (is_known_tunable(*into.op, name)) into.tunable_space[name] = values.integers();
    }
  }
}

void read_case(Case& into, const Field& field, const Field& file) {
  into.field = field;
  warn_of_case_keys(field.json(), into.file);
  if (const std::optional<Field> name = field.find("name")) {
    if (name->string().size() > kMaxNameBytes)
      name->unexpected(text("at most {} bytes", kMaxNameBytes));
    into.name = name->string();
  }
  if (const std::optional<Field> preset = field.find("preset")) into.preset = preset->string();
  for (const auto& [name, value] : field.members_of("attrs")) {
    if (!value.json().is_null()) into.attributes[name] = attribute_from(value);
  }
  read_tensors(into, field);
  const std::optional<Field> skip = field.find("skipGpu");
  into.skip_gpu = skip && skip->json() != false;
  if (const std::optional<Field> error = field.find("expectError")) {
    into.expect_error = error->boolean();
  }
  for (const auto& [kind, needed] : field.members_of("requires")) {
    if (kind != "features") continue;
    for (const Field& feature : needed.items()) into.required_features.push_back(feature.string());
  }
  read_tuning(into, field, file);
  into.metrics = read_metrics(field, *into.op);
  translate_dialect(into, field);
}

Attribute list_from(const Field& field) {
  const Json& json = field.json();
  const auto is_real = [](const Json& item) { return item.is_number_float() || non_finite(item); };
  if (std::none_of(json.begin(), json.end(), is_real)) {
    if (json.empty() || !json[0].is_string()) return field.integers();
    return join(field.items(), &Field::string, ",");
  }
  std::vector<double> reals;
  for (const Field& item : field.items()) reals.push_back(real_from(item));
  return reals;
}

/// Written like an input, or with bare `values`. Its values are made at once, so their number is
/// bounded.
TensorAttribute tensor_attribute_from(const Field& field) {
  constexpr Int kMostValues = 4096;
  const CaseTensor tensor = tensor_from(field);
  within(field.where(), [&] { check_shape(tensor.type.shape); });
  if (tensor.type.size() > kMostValues) {
    field.at("shape").unexpected(text("at most {} elements", kMostValues));
  }
  if (field.find("values")) return to_attribute(listed_values(field, tensor, Json::object()));
  return to_attribute(input_values(tensor, Json::object(), {}, 0));
}

/// Only for finite values.
Json value_to_json(const TensorAttribute& tensor) {
  const Array array = to_array(tensor);
  Json values = Json::array();
  for (Int i = 0; i < array.size(); ++i) {
    values.push_back(is_float(tensor.dtype) ? Json(array.real(i)) : Json(array.integer(i)));
  }
  return {{"dtype", name_of(tensor.dtype)},
          {"shape", tensor.shape},
          {"data", {{"kind", "values"}, {"values", values}}}};
}

template <class Plain>
Json value_to_json(const Plain& value) {
  return value;
}

const Op& op_of(const Field& root, const Path& file) {
  if (const std::optional<Field> key = root.find("op")) {
    return case_op_named(op_name_in(key->string()));
  }
  const std::string name = op_name_from(file);
  if (name.empty()) {
    refuse(
        "nothing names its operator; add an \"op\" key, call it like Gemm.test.json, or pass "
        "--op");
  }
  return case_op_named(name);
}

}  // namespace

bool is_report(const Json& json) {
  return json.contains("version") && json.contains("device") && json.contains("cases");
}

std::vector<Case> parse_cases(Json json, const Path& file, const Op* op) {
  return within(file.string(), [&] {
    if (is_report(json)) refuse("it is a report, which can be compared; expected a case file");
    const auto shared = std::make_shared<const Json>(std::move(json));
    const Field root(*shared);
    const std::vector<Field> items = root.at("cases").items();
    if (items.size() > kMaxCases)
      refuse("it has {} cases; the limit is {}", items.size(), kMaxCases);
    if (op == nullptr) op = &op_of(root, file);
    warn_of_file_keys(root.json(), file.string());
    std::vector<Case> cases;
    for (const Field& item : items) {
      Case& added = cases.emplace_back(
          Case{.json = shared, .file = file.string(), .name = item.where(), .op = op});
      try {
        read_case(added, Field(item.json()), root);
      } catch (const Error& error) {
        added.problem = error.what();
      }
    }
    return cases;
  });
}

std::vector<Case> read_cases(const Path& file, const Op* op) {
  return parse_cases(within(file.string(), [&] { return read_json(file); }), file, op);
}

std::vector<Path> case_files(const Path& path) {
  std::error_code error;
  if (!fs::is_directory(path, error)) return {path};
  std::vector<Path> files;
  for (fs::recursive_directory_iterator entry(path, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename().string();
    if (is_case_file_name(name) && !name.starts_with('.')) files.push_back(entry->path());
  }
  if (error) refuse("{}: {}", path.string(), error.message());
  if (files.empty()) refuse("{}: it holds no *test.json or *bench.json file", path.string());
  std::ranges::sort(files);
  return files;
}

std::string op_name_from(const Path& file) {
  const std::string name = file.filename().string();
  std::string stem = op_name_in(file.stem().stem().string());
  if (find_case_op(stem) != nullptr) return stem;
  std::error_code ignored;
  Path folder = fs::absolute(file, ignored).lexically_normal().parent_path();
  for (; folder.has_relative_path(); folder = folder.parent_path()) {
    const std::string own = folder.filename().string();
    const bool has_domain = own.starts_with("ai.onnx.") || own.starts_with("com.microsoft.");
    if (has_domain || find_case_op(own) != nullptr) return op_name_in(own);
  }
  return name.ends_with(".test.json") || name.ends_with(".bench.json") ? stem : "";
}

Attribute attribute_from(const Field& field) {
  const Json& json = field.json();
  if (json.is_boolean()) return Int{field.boolean()};
  if (json.is_number_float() || non_finite(json)) return real_from(field);
  if (json.is_number()) return field.integer();
  if (json.is_array()) return list_from(field);
  if (json.is_object()) return tensor_attribute_from(field);
  if (!json.is_string()) field.unexpected("a number, a list, a string or a tensor");
  return field.string();
}

Json to_json(const Attribute& attribute) {
  return std::visit([](const auto& value) { return value_to_json(value); }, attribute);
}

}  // namespace wgk
