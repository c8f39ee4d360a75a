#define FMT_HEADER_ONLY
#include "core/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdio>
#include <mutex>
#include <set>

namespace wgk {

std::string format_erased(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

void fail_erased(ErrorKind kind, fmt::string_view pattern, fmt::format_args arguments) {
  throw Error(kind, format_erased(pattern, arguments));
}

std::string printable(const Shape& shape) { return "[" + join(shape) + "]"; }

bool equal_ignoring_case(std::string_view a, std::string_view b) {
  return std::ranges::equal(
      a, b, [](unsigned char x, unsigned char y) { return std::tolower(x) == std::tolower(y); });
}

std::string byte_size(std::uint64_t bytes) {
  constexpr std::array units{"bytes", "KiB", "MiB", "GiB", "TiB"};
  auto amount = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < units.size(); ++unit) amount /= 1024;
  return text("{:.5g} {}", amount, units.at(unit));
}

void warn(const std::string& message) {
  static std::mutex mutex;
  static std::set<std::string> said;
  const std::scoped_lock lock(mutex);
  if (said.insert(message).second) (void)std::fputs(("wgk: " + message + "\n").c_str(), stderr);
}

}  // namespace wgk
