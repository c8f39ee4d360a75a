#include "cases/keys.h"

#include "core/text.h"

namespace wgk {
namespace {

/// A kind of object, and its keys with a space on both sides of each.
struct Keys {
  std::string_view of;
  std::string_view known;
};

constexpr Keys kFileKeys{"the file", " op cases fixtureArrays tunableSpace usageCase "};
constexpr Keys kCaseKeys{
    "a case",
    " name preset provenance inputs outputs attrs args vars tolerance relTolerance allowNaN "
    "tunables tunableSpace requires skipGpu bench expectError wgkVariant "};
constexpr Keys kInputKeys{
    "an input",
    " dtype shape data dist seed scale offset min max signed step mod value wgkSpecials "};
constexpr Keys kOutputKeys{"an output", " dtype shape data dist tolerance relTolerance allowNaN "};
constexpr Keys kAttributeKeys{
    "a tensor attribute",
    " dtype shape values data dist seed scale offset min max signed step mod value "};
constexpr Keys kDataKeys{"data",
                         " kind values value start end sinStep cosStep scale offset thetaStart "
                         "thetaStep nanStart nanCount "};
constexpr Keys kRequiresKeys{"requires", " features "};
constexpr Keys kBenchKeys{"bench", " primary metrics "};
constexpr Keys kMetricKeys{"a metric", " type value name provenance "};

/// Null where there is none. What is of the wrong type is left for the reader to refuse.
const Json& member_or_null(const Json& object, const char* key) {
  static const Json null;
  return object.contains(key) ? object[key] : null;
}

void warn_of_keys(const Json& object, const Keys& keys, const std::string& file) {
  if (!object.is_object()) return;
  for (const auto& member : object.items()) {
    const std::string& key = member.key();
    if (key.find(' ') == std::string::npos &&
        keys.known.find(text(" {} ", key)) != std::string_view::npos) {
      continue;
    }
    warn(text("{}: the key \"{}\" of {} is unknown, so it is ignored. The known ones are:{}", file,
              key.substr(0, 60), keys.of, keys.known.substr(0, keys.known.size() - 1)));
  }
}

void warn_of_tensor_keys(const Json& tensors, const Keys& keys, const std::string& file) {
  for (const Json& tensor : tensors) {
    warn_of_keys(tensor, keys, file);
    warn_of_keys(member_or_null(tensor, "data"), kDataKeys, file);
  }
}

}  // namespace

void warn_of_file_keys(const Json& root, const std::string& file) {
  warn_of_keys(root, kFileKeys, file);
}

void warn_of_case_keys(const Json& one_case, const std::string& file) {
  warn_of_keys(one_case, kCaseKeys, file);
  warn_of_tensor_keys(member_or_null(one_case, "inputs"), kInputKeys, file);
  warn_of_tensor_keys(member_or_null(one_case, "outputs"), kOutputKeys, file);
  warn_of_tensor_keys(member_or_null(one_case, "attrs"), kAttributeKeys, file);
  warn_of_keys(member_or_null(one_case, "requires"), kRequiresKeys, file);
  const Json& bench = member_or_null(one_case, "bench");
  warn_of_keys(bench, kBenchKeys, file);
  for (const Json& metric : member_or_null(bench, "metrics")) {
    warn_of_keys(metric, kMetricKeys, file);
  }
}

}  // namespace wgk
