#include "shader/prune.h"

#include <algorithm>
#include <unordered_map>
#include <utility>
#include <vector>

namespace wgk {
namespace {

bool is_in_name(char letter) {
  return letter == '_' || (letter >= '0' && letter <= '9') || (letter >= 'a' && letter <= 'z') ||
         (letter >= 'A' && letter <= 'Z');
}

/// Takes a name or a sign off the front, or nothing at the end. The shaders have only line
/// comments.
std::string_view take_token(std::string_view& rest) {
  const auto skip = [&](std::size_t count) { rest.remove_prefix(std::min(count, rest.size())); };
  const auto skip_spaces = [&] { skip(rest.find_first_not_of(" \t\r\n")); };
  for (skip_spaces(); rest.starts_with("//"); skip_spaces()) skip(rest.find('\n'));
  const auto name = std::ranges::find_if_not(rest, is_in_name) - rest.begin();
  const std::string_view token = rest.substr(0, std::max<std::size_t>(name, 1));
  skip(token.size());
  return token;
}

struct Definition {
  std::string_view name;
  std::size_t begin = 0;
  std::size_t end = 0;
  std::vector<std::string_view> callees;
  /// An entry point has attributes.
  bool is_reached = false;
};

std::vector<Definition> functions_in(std::string_view wgsl) {
  std::vector<Definition> functions;
  std::string_view rest = wgsl;
  for (std::string_view last = ";"; !rest.empty();) {
    const std::string_view before = std::exchange(last, take_token(rest));
    if (last != "fn") continue;
    Definition& function = functions.emplace_back();
    function.begin = wgsl.size() - rest.size() - last.size();
    function.name = take_token(rest);
    function.is_reached = before != ";" && before != "}";
    for (int depth = 0; !rest.empty() && (last != "}" || depth > 0);) {
      const std::string_view callee = std::exchange(last, take_token(rest));
      if (last == "(") function.callees.push_back(callee);
      depth += int{last == "{"} - int{last == "}"};
    }
    function.end = wgsl.size() - rest.size();
  }
  return functions;
}

void mark_reached(std::vector<Definition>& functions) {
  std::unordered_multimap<std::string_view, Definition*> unreached;
  std::vector<const Definition*> callers;
  for (Definition& function : functions) {
    if (function.is_reached) callers.push_back(&function);
    if (!function.is_reached) unreached.emplace(function.name, &function);
  }
  for (std::size_t i = 0; i < callers.size(); ++i) {
    for (const std::string_view callee : callers[i]->callees) {
      while (const auto found = unreached.extract(callee)) {
        found.mapped()->is_reached = true;
        callers.push_back(found.mapped());
      }
    }
  }
}

}  // namespace

std::string pruned(std::string_view wgsl) {
  std::vector<Definition> functions = functions_in(wgsl);
  mark_reached(functions);
  std::string kept;
  std::size_t at = 0;
  for (const Definition& function : functions) {
    if (function.is_reached) continue;
    const std::string_view dropped = wgsl.substr(function.begin, function.end - function.begin);
    kept.append(wgsl.substr(at, function.begin - at));
    kept.append(static_cast<std::size_t>(std::ranges::count(dropped, '\n')), '\n');
    at = function.end;
  }
  return kept.append(wgsl.substr(at));
}

}  // namespace wgk
