#include "output.h"

#include <algorithm>
#include <cctype>
#include <cstdio>

namespace wgk::cli {
namespace {

void write_line(std::string_view line, std::FILE* stream) noexcept {
  for (const char c : line) {
    const bool control = std::iscntrl(static_cast<unsigned char>(c)) != 0 && c != '\n';
    (void)std::fputc(control ? '?' : c, stream);
  }
  (void)std::fputc('\n', stream);
  (void)std::fflush(stream);
}

}  // namespace

void print_line(const std::string& line) { write_line(line, stdout); }

void complain(const char* message) noexcept {
  (void)std::fputs("wgk: ", stderr);
  write_line(message, stderr);
}

Exit exit_for(const Error& error) {
  const ErrorKind kind = error.kind();
  const bool users = kind == ErrorKind::invalid_argument || kind == ErrorKind::unsupported ||
                     kind == ErrorKind::no_device;
  return users ? Exit::bad_input : Exit::case_failed;
}

std::string progress(std::size_t number, std::size_t total) {
  return text("[{:>{}}/{}]", number, std::to_string(total).size(), total);
}

std::string duration_text(double microseconds) {
  return microseconds < 1e4 ? text("{:.2f} us", microseconds)
                            : text("{:.1f} ms", microseconds / 1e3);
}

std::string shell_word(std::string_view word) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("_-./=,").find(char(c)) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, plain)) return std::string(word);
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? R"('\'')" : std::string(1, c);
  return quoted + "'";
}

}  // namespace wgk::cli
