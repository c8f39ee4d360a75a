#pragma once

// The small expression language of shader templates and of bench metrics: numbers, "strings",
// dotted names, calls, parentheses, * / // % + -, comparisons, not, and, or.

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "wgk/types.h"

namespace wgk {

using Term = std::variant<double, std::string, Shape>;

/// Gives the value of a name, or with `arguments`, of a call. Throws for one it does not know.
using Resolver = std::function<Term(std::string_view name, std::span<const Term> arguments)>;

constexpr std::size_t kMaxExpressionLength = 4096;
constexpr int kMaxExpressionDepth = 64;

Term evaluate_expression(std::string_view source, const Resolver& resolve);

double as_number(const Term& term);
bool is_true(const Term& term);

}  // namespace wgk
