#include "onnx/obstacles.h"

#include <ranges>

namespace wgk::onnx {
namespace {

constexpr std::ptrdiff_t kMostListed = 20;

}  // namespace

void Obstacles::add(std::string_view where, const Error& error) {
  Seen& seen = errors_[error.what()];
  if (seen.count++ == 0) seen.first = where;
  if (error.kind() == ErrorKind::unsupported) kind_ = ErrorKind::unsupported;
}

void Obstacles::throw_if_any() const {
  std::vector<std::string> lines;
  if (!missing_.empty()) {
    const auto counted = [](const auto& op) {
      return text("{} ({} node{})", op.first, op.second, op.second == 1 ? "" : "s");
    };
    lines.push_back(text("it uses operators that wgk lacks: {}. `wgk ops` lists those it has",
                         join(missing_, counted)));
  }
  for (const auto& [message, seen] : errors_ | std::views::take(kMostListed)) {
    const std::string others = seen.count > 1 ? text(" and {} more", seen.count - 1) : "";
    lines.push_back(text("{}{}: {}", seen.first, others, message));
  }
  if (std::ssize(errors_) > kMostListed) {
    lines.push_back(text("and {} other problems", std::ssize(errors_) - kMostListed));
  }
  if (lines.empty()) return;
  fail(missing_.empty() ? kind_ : ErrorKind::unsupported, "{}", join(lines, {}, "\n"));
}

}  // namespace wgk::onnx
