#pragma once

#include <string>
#include <string_view>

#include "commands.h"
#include "core/text.h"

namespace wgk::cli {

/// One line to standard output, at once. Control characters from users' files are shown as "?".
void print_line(const std::string& line);

template <class... Args>
void say(Format<Args...> pattern, const Args&... arguments) {
  print_line(text<Args...>(pattern, arguments...));
}

/// Likewise, to standard error.
void complain(const char* message) noexcept;

Exit exit_for(const Error& error);

/// "[  7/191]"
std::string progress(std::size_t number, std::size_t total);

/// "12.3 us", "4.56 ms"
std::string duration_text(double microseconds);

/// One word for a POSIX shell, whatever it holds.
std::string shell_word(std::string_view word);

}  // namespace wgk::cli
