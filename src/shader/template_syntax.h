#pragma once

// Parses the templates that shader/template.h describes.

#include <string>
#include <string_view>
#include <vector>

#include "core/expression.h"

namespace wgk {

/// Literal text, a {{ value }}, or a tag with all up to its end. Views point into the source.
struct Statement {
  enum class Kind : std::uint8_t { text, value, set, branch, loop, macro, call, include, import };
  Kind kind = Kind::text;
  std::string_view file;
  Int line = 0;
  /// For a value or a call: nothing else is on its line, whose newline it stands for.
  bool alone = false;
  /// The text, or the name that a set, for or import binds.
  std::string_view words;
  Expression expression;
  /// Of a macro, or of the body of a call.
  Expression signature;
  /// What `from` imports.
  std::vector<std::string_view> names;
  std::vector<Statement> body;
  std::vector<Statement> otherwise;
};

std::vector<Statement> parse_template(std::string_view file, std::string_view source);

}  // namespace wgk
