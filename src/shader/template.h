#pragma once

// The part of Jinja that shaders use: {{ value }}, and the tags if, elif, else, endif,
// for NAME in range(N), endfor, set and include. A line that holds only a tag leaves no trace.
// Expressions are those of core/expression.h, with min and max.

#include <string>
#include <string_view>

#include "core/plan.h"

namespace wgk {

std::string render_text(std::string_view source, const Parameters& parameters);

/// Renders one of shader_sources().
std::string render(std::string_view path, const Parameters& parameters);

}  // namespace wgk
