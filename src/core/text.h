#pragma once

// Formatting and errors. Only text.cpp compiles fmt's implementation, which keeps builds short.

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <type_traits>

#include "wgk/error.h"
#include "wgk/types.h"

namespace wgk {

std::string printable(const Shape& shape);
inline std::string_view printable(DType dtype) { return name_of(dtype); }
template <class T>
const T& printable(const T& value) {
  return value;
}

template <class... Args>
using Format = fmt::format_string<decltype(printable(std::declval<const Args&>()))...>;

std::string format_erased(fmt::string_view pattern, fmt::format_args arguments);
[[noreturn]] void fail_erased(ErrorKind kind, fmt::string_view pattern, fmt::format_args arguments);

/// fmt::make_format_args, which in newer versions takes no temporaries.
template <class... Args>
auto erased(const Args&... arguments) {
  return fmt::make_format_args(arguments...);
}

/// fmt::format that also takes a Shape or a DType.
template <class... Args>
std::string text(Format<Args...> pattern, const Args&... arguments) {
  return format_erased(pattern, erased(printable(arguments)...));
}

template <class... Args>
[[noreturn]] void fail(ErrorKind kind, Format<Args...> pattern, const Args&... arguments) {
  fail_erased(kind, pattern, erased(printable(arguments)...));
}

/// The caller's input is wrong.
template <class... Args>
[[noreturn]] void refuse(Format<Args...> pattern, const Args&... arguments) {
  fail_erased(ErrorKind::invalid_argument, pattern, erased(printable(arguments)...));
}

/// Runs `work`, and puts "`where`: " before the message of any Error from it.
template <class Work>
decltype(auto) within(std::string_view where, Work&& work) {
  try {
    return std::forward<Work>(work)();
  } catch (const Error& error) {
    fail(error.kind(), "{}: {}", where, error.what());
  }
}

template <class Items, class Name = std::identity>
std::string join(const Items& items, Name name = {}, std::string_view separator = ", ") {
  std::string joined;
  bool first = true;
  for (const auto& item : items) {
    joined += text("{}{}", first ? "" : separator, std::invoke(name, item));
    first = false;
  }
  return joined;
}

bool equal_ignoring_case(std::string_view a, std::string_view b);

/// "256 MiB"
std::string byte_size(std::uint64_t bytes);

/// Writes to standard error, once for each message.
void warn(const std::string& message);

}  // namespace wgk
