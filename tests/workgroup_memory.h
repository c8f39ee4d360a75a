#pragma once

// How much workgroup memory a shader has, read from its WGSL by the language's rules of layout.

#include <algorithm>
#include <cctype>
#include <string>

#include "core/expression.h"
#include "core/numbers.h"
#include "core/text.h"

namespace wgk {

class WorkgroupMemory {
 public:
  explicit WorkgroupMemory(std::string wgsl) : wgsl_(std::move(wgsl) + "\n") {
    for (std::size_t at = wgsl_.find("//"); at != kNowhere; at = wgsl_.find("//", at)) {
      wgsl_.erase(at, wgsl_.find('\n', at) - at);
    }
  }

  /// WebGPU counts the variables that a shader uses, each rounded up to 16 bytes.
  [[nodiscard]] Int bytes() const {
    Int total = 0;
    for (std::size_t at = 0; (at = after("var<workgroup>", at)) != kNowhere;) {
      const std::string name = token(at);
      const bool used = after(name, after(name)) != kNowhere;
      token(at);
      if (used) total += round_up(type(at).size, 16);
    }
    return total;
  }

 private:
  static constexpr std::size_t kNowhere = std::string::npos;

  struct Type {
    Int size;
    Int alignment;
  };

  [[nodiscard]] bool in_word(std::size_t at) const {
    return at < wgsl_.size() && (std::isalnum(wgsl_[at]) != 0 || wgsl_[at] == '_');
  }

  /// Where the next occurrence of these whole words ends.
  [[nodiscard]] std::size_t after(const std::string& words, std::size_t at = 0) const {
    for (; (at = wgsl_.find(words, at)) != kNowhere; ++at) {
      if (!in_word(at - 1) && !in_word(at + words.size())) return at + words.size();
    }
    return kNowhere;
  }

  /// This and the next three read something, and move `at` past it.
  std::string token(std::size_t& at) const {
    const std::size_t start = wgsl_.find_first_not_of(" \n", at);
    for (at = start + 1; in_word(start) && in_word(at);) ++at;
    return wgsl_.substr(start, at - start);
  }

  Int number(std::size_t& at, std::string_view end) const {
    std::string source;
    for (std::string word; (word = token(at)) != end;) {
      if (std::size_t value = after("const " + word); value != kNowhere) {
        value = wgsl_.find('=', value) + 1;
        word = text("{}", number(value, ";"));
      }
      source += word == "/" ? "//" : word.substr(0, word.find('u'));
    }
    return as_whole(evaluate_expression(source, [](std::string_view name, auto) -> Term {
      fail(ErrorKind::internal, "cannot evaluate {} in the size of an array", name);
    }));
  }

  Type members(std::size_t& at) const {
    Type whole{.size = 0, .alignment = 1};
    for (std::string word; (word = token(at)) != "}";) {
      if (word != ":") continue;
      const Type member = type(at);
      whole.size = round_up(whole.size, member.alignment) + member.size;
      whole.alignment = std::max(whole.alignment, member.alignment);
    }
    return {.size = round_up(whole.size, whole.alignment), .alignment = whole.alignment};
  }

  Type type(std::size_t& at) const {
    const std::string name = token(at);
    if (std::size_t other = after("alias " + name + " ="); other != kNowhere) return type(other);
    if (std::size_t body = after("struct " + name); body != kNowhere) return members(body);
    if (name.starts_with("mat")) fail(ErrorKind::internal, "cannot lay out {}", name);
    const Int scalar = name == "f16" || name.ends_with('h') ? 2 : 4;
    Type element{.size = scalar, .alignment = scalar};
    if (wgsl_[at] == '<') {
      element = type(++at);
      if (token(at) == ",")
        element.size = round_up(element.size, element.alignment) * number(at, ">");
    }
    if (!name.starts_with("vec")) return element;
    const Int length = name[3] - '0';
    return {.size = length * element.size, .alignment = ceil_pow2(length) * element.size};
  }

  std::string wgsl_;
};

}  // namespace wgk
