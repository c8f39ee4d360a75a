#include "io/json.h"

#include <cmath>
#include <limits>
#include <set>

#include "core/text.h"

namespace wgk {
namespace {

/// Reads the text once without keeping it, so that a hostile file is refused before it is built.
class LimitCheck final : public nlohmann::json_sax<Json> {
 public:
  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(number_integer_t /*value*/) override { return true; }
  bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
  bool number_float(number_float_t /*value*/, const string_t& /*spelled*/) override { return true; }
  bool string(string_t& /*value*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool start_object(std::size_t /*size*/) override { return enter(); }
  bool start_array(std::size_t /*size*/) override { return enter(); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }

  bool key(string_t& name) override {
    if (!open_.back().insert(name).second) refuse("key \"{}\" stands twice in one object", name);
    if (open_.back().size() > kMaxJsonKeys) refuse("an object has over {} keys", kMaxJsonKeys);
    return true;
  }

  bool parse_error(std::size_t /*at*/, const std::string& /*token*/,
                   const Json::exception& error) override {
    const std::string_view message = error.what();
    refuse("it is not JSON in UTF-8: {}", message.substr(message.find("] ") + 2, 300));
  }

 private:
  bool enter() {
    constexpr Int kMaxContainers = 1'000'000;
    if (open_.size() == kMaxJsonDepth) refuse("it nests more than {} deep", kMaxJsonDepth);
    if (++containers_ > kMaxContainers) refuse("it has over {} lists and objects", kMaxContainers);
    open_.emplace_back();
    return true;
  }

  bool leave() {
    open_.pop_back();
    return true;
  }

  std::vector<std::set<std::string>> open_;
  Int containers_ = 0;
};

std::string dump(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

Json parse_json(std::string_view source) {
  LimitCheck check;
  Json::sax_parse(source, &check);
  return Json::parse(source);
}

Json read_json(const Path& path) { return parse_json(read_file(path, kMaxJsonBytes)); }

void write_json(const Path& path, const Json& json) { write_file(path, dump(json, 1) + "\n"); }

Field Field::child(const Json& json, std::string_view key) const {
  return Field(json, text("{}{}{}", where_, where_.empty() ? "" : ".", key));
}

std::optional<Field> Field::find(std::string_view key) const {
  if (!json_->is_object()) unexpected("an object");
  const auto found = json_->find(std::string(key));
  if (found == json_->end() || found->is_null()) return std::nullopt;
  return child(*found, key);
}

Field Field::at(std::string_view key) const {
  if (std::optional<Field> field = find(key)) return *std::move(field);
  refuse("{} is missing", child(*json_, key).where());
}

std::vector<Field> Field::items() const {
  if (!json_->is_array()) unexpected("a list");
  constexpr std::size_t kMaxItems = 1'000'000;
  if (json_->size() > kMaxItems) unexpected(text("at most {} items", kMaxItems));
  std::vector<Field> fields;
  for (const Json& item : *json_) fields.emplace_back(item, text("{}[{}]", where_, fields.size()));
  return fields;
}

std::vector<std::pair<std::string, Field>> Field::members() const {
  if (!json_->is_object()) unexpected("an object");
  std::vector<std::pair<std::string, Field>> fields;
  for (const auto& member : json_->items()) {
    fields.emplace_back(member.key(), child(member.value(), member.key()));
  }
  return fields;
}

std::vector<std::pair<std::string, Field>> Field::members_of(std::string_view key) const {
  const std::optional<Field> object = find(key);
  return object ? object->members() : std::vector<std::pair<std::string, Field>>{};
}

std::string Field::string() const {
  if (!json_->is_string()) unexpected("a string");
  return json_->get<std::string>();
}

bool Field::boolean() const {
  if (!json_->is_boolean()) unexpected("true or false");
  return json_->get<bool>();
}

Int Field::integer() const {
  if (json_->is_number_float()) {
    const double value = number();
    if (value != std::trunc(value) || std::fabs(value) > 0x1p53) unexpected("an integer");
    return static_cast<Int>(value);
  }
  if (!json_->is_number_integer() ||
      (json_->is_number_unsigned() && !std::in_range<Int>(json_->get<std::uint64_t>()))) {
    unexpected("an integer that fits int64");
  }
  return json_->get<Int>();
}

double Field::number() const {
  if (!json_->is_number()) unexpected("a number");
  return json_->get<double>();
}

std::vector<Int> Field::integers() const {
  std::vector<Int> values;
  for (const Field& item : items()) values.push_back(item.integer());
  return values;
}

double Field::number_or(std::string_view key, double fallback) const {
  const std::optional<Field> field = find(key);
  return field ? field->number() : fallback;
}

void Field::unexpected(std::string_view expected) const {
  constexpr std::size_t kShown = 60;
  const std::string found =
      json_->is_structured() && json_->size() > 8
          ? text("{} of {}", json_->is_array() ? "a list" : "an object", json_->size())
          : dump(*json_, -1);
  refuse("{} is {}{}; expected {}", where_.empty() ? "the top level" : where_,
         found.substr(0, kShown), found.size() > kShown ? "..." : "", expected);
}

void check_version(const Field& file, Int newest) {
  const Int version = file.at("version").integer();
  if (version < 1 || version > newest) {
    refuse("it has format version {}; this wgk reads up to version {}", version, newest);
  }
}

void put_choice(Json& object, const Choice& choice) {
  object["variant"] = choice.variant;
  Json& tunables = object["tunables"] = Json::object();
  for (const auto& [name, value] : choice.tunables) tunables[name] = value;
}

Choice get_choice(const Field& object) {
  Choice choice{.variant = object.at("variant").string()};
  for (const auto& [name, value] : object.members_of("tunables")) {
    choice.tunables[name] = value.integer();
  }
  return choice;
}

}  // namespace wgk
