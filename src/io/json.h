#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "core/plan.h"
#include "io/files.h"

namespace wgk {

/// Keeps keys in written order, which is the order of a case's inputs.
using Json = nlohmann::ordered_json;

constexpr Int kMaxJsonBytes = 16 * kMiB;
constexpr std::size_t kMaxJsonDepth = 32;
constexpr std::size_t kMaxJsonKeys = 4096;

/// Refuses text past the limits above, and a key that stands twice in one object.
Json parse_json(std::string_view source);
Json read_json(const Path& path);
void write_json(const Path& path, const Json& json);

/// A value, and the keys that lead to it, for messages that say where a file is wrong.
class Field {
 public:
  explicit Field(const Json& json, std::string where = "")
      : json_(&json), where_(std::move(where)) {}

  [[nodiscard]] const Json& json() const { return *json_; }
  [[nodiscard]] const std::string& where() const { return where_; }

  /// Null counts as absent.
  [[nodiscard]] std::optional<Field> find(std::string_view key) const;
  [[nodiscard]] Field at(std::string_view key) const;
  [[nodiscard]] std::vector<Field> items() const;
  [[nodiscard]] std::vector<std::pair<std::string, Field>> members() const;
  /// The members under `key`, or none where it is absent.
  [[nodiscard]] std::vector<std::pair<std::string, Field>> members_of(std::string_view key) const;

  [[nodiscard]] std::string string() const;
  [[nodiscard]] bool boolean() const;
  [[nodiscard]] Int integer() const;
  [[nodiscard]] double number() const;
  [[nodiscard]] std::vector<Int> integers() const;
  [[nodiscard]] double number_or(std::string_view key, double fallback) const;

  [[noreturn]] void unexpected(std::string_view expected) const;

 private:
  [[nodiscard]] Field child(const Json& json, std::string_view key) const;

  const Json* json_;
  std::string where_;
};

/// Refuses a stored file that a later wgk wrote.
void check_version(const Field& file, Int newest);

/// As "variant" and "tunables" members of `object`.
void put_choice(Json& object, const Choice& choice);
Choice get_choice(const Field& object);

}  // namespace wgk
