#include "tuning/table.h"

#include <cstdlib>

#include "core/planner.h"
#include "core/text.h"
#include "io/json.h"
#include "shader/sources.h"

namespace wgk {
namespace {

constexpr Int kVersion = 1;

/// Of every shader, since a plan may use another family's kernels or call its operators.
const std::string& shader_hash() {
  static const std::string digits = [] {
    std::uint64_t hash = stable_hash("");
    for (const ShaderSource& source : shader_sources()) hash = stable_hash(source.text, hash);
    return text("{:016x}", hash);
  }();
  return digits;
}

/// The next power of two, marked where the size rules out wide loads.
std::string size_bucket(Int size) {
  return text("{}{}", size == 0 ? 0 : ceil_pow2(size), size % 8 == 0 || size == 1 ? "" : "~");
}

std::string environment(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): wgk sets none
  return value == nullptr ? "" : value;
}

}  // namespace

TuningTable::Key tuning_key(const Call& call, const Capabilities& device) {
  std::string bucket = join(
      call.inputs,
      [](const TensorType& input) {
        return text("{}[{}]", input.dtype, join(input.shape, size_bucket, ","));
      },
      " ");
  for (const auto& [name, value] : call.attributes) {
    if (std::holds_alternative<double>(value) || std::holds_alternative<std::vector<double>>(value))
      continue;
    bucket += text(" {}={}", name, to_string(value));
  }
  return {.device = text("{}; {}; {}; {} threads, {} bytes", device.name, device.implementation,
                         join(device.features()), device.limits.workgroup_size,
                         device.limits.workgroup_bytes),
          .op = std::string(call.op->name),
          .bucket = bucket};
}

TuningTable TuningTable::load(const Path& path) {
  TuningTable table;
  std::error_code ignored;
  if (!std::filesystem::exists(path, ignored)) return table;
  within(path.string(), [&] {
    const Json json = read_json(path);
    const Field file(json);
    check_version(file, kVersion);
    for (const Field& entry : file.at("entries").items()) {
      const Key key{.device = entry.at("device").string(),
                    .op = entry.at("op").string(),
                    .bucket = entry.at("bucket").string()};
      table.entries_[key] = {.driver = entry.at("driver").string(),
                             .shader_hash = entry.at("shader_hash").string(),
                             .choice = get_choice(entry),
                             .microseconds = entry.at("gpu_us").number()};
    }
  });
  return table;
}

void TuningTable::save(const Path& path) const {
  Json entries = Json::array();
  for (const auto& [key, entry] : entries_) {
    Json object{{"device", key.device}, {"driver", entry.driver},
                {"op", key.op},         {"shader_hash", entry.shader_hash},
                {"bucket", key.bucket}, {"gpu_us", entry.microseconds}};
    put_choice(object, entry.choice);
    entries.push_back(std::move(object));
  }
  write_json(path, {{"version", kVersion}, {"entries", entries}});
}

void TuningTable::put(const Call& call, const Capabilities& device, const Choice& choice,
                      double microseconds) {
  entries_[tuning_key(call, device)] = {.driver = device.driver,
                                        .shader_hash = shader_hash(),
                                        .choice = choice,
                                        .microseconds = microseconds};
}

Plan TuningTable::plan(const Call& call, const Capabilities& device) const {
  if (entries_.empty()) return make_plan(call, device);
  const PlanSource tuned = std::bind_front(&TuningTable::plan, this);
  const auto found = entries_.find(tuning_key(call, device));
  if (found == entries_.end()) return make_plan(call, device, {}, tuned);
  const Entry& entry = found->second;
  if (entry.driver != device.driver || entry.shader_hash != shader_hash()) {
    warn(
        "the tuning file is from another driver or another wgk, so the built-in rules are used "
        "in its place; run `wgk tune` again");
    return make_plan(call, device, {}, tuned);
  }
  try {
    return make_plan(call, device, entry.choice, tuned);
  } catch (const Error& error) {
    // The shape that was tuned may differ from this one in what a variant requires.
    if (error.kind() != ErrorKind::unsupported) throw;
    return make_plan(call, device, {}, tuned);
  }
}

Path tuning_path() {
  if (const std::string named = environment("WGK_TUNING"); !named.empty()) {
    return named == "off" ? "" : named;
  }
  Path cache = environment("XDG_CACHE_HOME");
  if (cache.empty()) cache = environment("LOCALAPPDATA");
  if (const Path home = environment("HOME"); cache.empty() && !home.empty()) {
    std::error_code ignored;
    const bool macos = std::filesystem::is_directory(home / "Library/Caches", ignored);
    cache = home / (macos ? "Library/Caches" : ".cache");
  }
  return cache.empty() ? cache : cache / "wgk" / "tuning.json";
}

PlanSource tuned_plans(const Path& path) {
  try {
    return [table = TuningTable::load(path)](const Call& call, const Capabilities& device) {
      return table.plan(call, device);
    };
  } catch (const Error& error) {
    warn(text("the tuning file is ignored, which costs only speed: {}", error.what()));
    return {};
  }
}

}  // namespace wgk
