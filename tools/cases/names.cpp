#include "cases/names.h"

#include <algorithm>
#include <array>
#include <optional>

#include "core/text.h"

namespace wgk {
namespace {

/// Upstream's names that no rule gives, and ONNX's. The first that an operator has counts.
constexpr auto kAliases = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"bias", "C"},
    {"bias", "B"},
    {"z_residual", "Z"},
    {"inv_std", "inv_std_var"},
    {"inv_std", "InvStdDev"},
    {"residual", "input_skip_bias_sum"},
    {"cos", "cos_cache"},
    {"sin", "sin_cache"},
    {"router", "router_probs"},
    {"fc1", "fc1_experts_weights"},
    {"fc1_bias", "fc1_experts_bias"},
    {"fc2", "fc2_experts_weights"},
    {"fc2_bias", "fc2_experts_bias"},
    {"fc3", "fc3_experts_weights"},
    {"fc3_bias", "fc3_experts_bias"},
    // Upstream updates these in place, and lists them again as outputs.
    {"past_key", "present_key"},
    {"past_value", "present_value"},
    {"key_cache", "key_cache_out"},
    {"value_cache", "value_cache_out"},
});

struct Place {
  std::string_view name;
  bool required = false;
  /// An attribute stands in for it.
  bool given = false;
  bool taken = false;
};

std::string without_underscores(std::string_view name) {
  std::string letters(name);
  std::erase(letters, '_');
  return letters;
}

bool is_alias(std::string_view written, std::string_view known) {
  return std::ranges::any_of(kAliases, [&](const auto& alias) {
    return alias.second == known && same_name(written, alias.first);
  });
}

bool is_free(const Place& place) { return !place.taken && !place.given; }

std::vector<std::string_view> free_names(std::span<const Place> places, bool required) {
  std::vector<std::string_view> names;
  for (const Place& place : places) {
    if (is_free(place) && place.required == required) names.push_back(place.name);
  }
  return names;
}

/// Each rule gets all the names before a looser one gets any.
std::vector<std::optional<std::size_t>> take_known(std::vector<Place>& places,
                                                   std::span<const std::string> names,
                                                   const std::string& kind) {
  std::vector<std::optional<std::size_t>> known(names.size());
  for (const auto matches : {equal_ignoring_case, same_name, is_alias}) {
    for (std::size_t i = 0; i < names.size(); ++i) {
      for (std::size_t at = 0; at < places.size() && !known[i]; ++at) {
        if (!matches(names[i], places[at].name)) continue;
        if (places[at].taken && matches == is_alias) continue;
        if (places[at].taken) refuse("{} {} is given twice", kind, places[at].name);
        places[at].taken = true;
        known[i] = at;
      }
    }
  }
  return known;
}

/// `kind` is "input" or "output".
Places place_names(const Op& op, std::vector<Place> places, std::span<const std::string> names,
                   const std::string& kind) {
  const auto known = take_known(places, names, text("{}: {}", op.name, kind));
  const std::vector<std::string_view> optional = free_names(places, false);
  // Unknown names go to optional places only as far as the required ones leave some over.
  Int spare = std::ranges::count(known, std::optional<std::size_t>()) -
              std::ssize(free_names(places, true));
  const auto can_take = [&](const Place& place) {
    return is_free(place) && (place.required || spare > 0);
  };
  Places found;
  std::size_t next = 0;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (known[i]) {
      found.positions.push_back(*known[i]);
      continue;
    }
    // input3 says its position, as in the files that `wgk fuzz` writes.
    const bool numbered = names[i] == text("{}{}", kind, next);
    while (!numbered && next < places.size() && !can_take(places[next])) ++next;
    while (next < places.size() && places[next].taken) ++next;
    if (next < places.size() && !places[next].required) {
      --spare;
      if (!numbered && optional.size() > 1) {
        found.guesses.push_back(text("{} has no {} \"{}\". Of {}, it is taken as {}", op.name, kind,
                                     names[i], join(optional), places[next].name));
      }
    }
    found.positions.push_back(next++);
  }
  return found;
}

}  // namespace

bool same_name(std::string_view written, std::string_view known) {
  const std::string letters = without_underscores(known);
  if (equal_ignoring_case(without_underscores(written), letters)) return true;
  return written.ends_with('T') &&
         equal_ignoring_case(without_underscores(written.substr(0, written.size() - 1)), letters);
}

Places input_places(const Op& op, const Attributes& attributes,
                    std::span<const std::string> names) {
  std::vector<Place> places;
  for (const InputSpec& spec : op.inputs) {
    if (spec.kind == InputKind::variadic) break;
    const bool decides = spec.kind == InputKind::attribute;
    places.push_back(
        {.name = spec.name,
         .required = decides ? op.attribute(spec.name)->required : spec.kind == InputKind::required,
         .given = decides && attributes.contains(spec.name)});
  }
  return place_names(op, std::move(places), names, "input");
}

Places output_places(const Op& op, std::span<const std::string> names) {
  std::vector<Place> places;
  for (const std::string_view name : op.outputs) {
    places.push_back({.name = name, .required = places.empty()});
  }
  // A lone name may stand for any number of outputs.
  if (places.size() == 1) places.clear();
  return place_names(op, std::move(places), names, "output");
}

}  // namespace wgk
