#pragma once

// The part of Jinja that shaders use.
//
//   {{ value }}   {# comment #}   {% set NAME = value %}   {% include "path" %}
//   {% if a %} {% elif b %} {% else %} {% endif %}
//   {% for NAME in list %} {% endfor %}, with loop.index0, loop.first and loop.last
//   {% macro name(a, b=1) %} {% endmacro %}, used as {{ name(1, b=2) }}
//   {% call(x) name(1) %} {% endcall %}, whose body the macro renders with {{ caller(x) }}
//   {% import "path" as NAME %}   {% from "path" import a, b %}
//
// Expressions are those of core/expression.h, with true, false, min, max, len, range and
// dict(name=value). Parameters named "a.x" and "a.y" make one record, `a`. Macros are values.
//
// A macro sees its arguments, the names of the file that defines it, and the parameters; what it
// sets stays inside it. An imported file sees only the parameters, and its text is dropped.
// Unlike in Jinja, a `set` outlives the loop or included file that it stands in.
//
// A line that holds only a tag, a comment or an empty value leaves no trace. A macro's text loses
// its own indentation and last newline, and takes the indentation of the line that uses it.

#include <map>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/plan.h"
#include "shader/sources.h"
#include "shader/template_syntax.h"

namespace wgk {

/// Files that may include and import each other. Each is parsed once. Safe to share among threads.
class Templates {
 public:
  explicit Templates(std::span<const ShaderSource> sources) : sources_(sources) {}

  /// An error names the file and line, after those of each include and macro that led there.
  std::string render(std::string_view path, const Parameters& parameters);
  const std::vector<Statement>& parsed(std::string_view path);

 private:
  std::span<const ShaderSource> sources_;
  std::mutex mutex_;
  std::map<std::string_view, std::vector<Statement>> parsed_;
};

/// Renders one of shader_sources().
std::string render(std::string_view path, const Parameters& parameters);

}  // namespace wgk
