#pragma once

// The small expression language of shader templates and of bench metrics, spelled as in Jinja:
// numbers, "strings", [lists], dotted names, calls with positional and named arguments, indexing,
// parentheses, * / // % + -, ~ to join as text, comparisons, in, not, and, or, and A if B else C.
// Truth is 1 or 0.

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/numbers.h"
#include "wgk/types.h"

namespace wgk {

struct Term;
struct CallTerms;
using TermList = std::vector<Term>;
using TermRecord = std::map<std::string, Term, std::less<>>;
using TermFunction = std::function<Term(const CallTerms&)>;

struct Term : std::variant<double, std::string, Shape, std::shared_ptr<const TermList>,
                           std::shared_ptr<const TermRecord>, std::shared_ptr<const TermFunction>> {
  using variant::variant;
};

/// The arguments of a call.
struct CallTerms {
  TermList positional;
  TermRecord named;
};

constexpr std::size_t kMaxExpressionLength = 4096;
constexpr int kMaxExpressionDepth = 64;

/// An expression as a tree, so that it is parsed once and evaluated often.
struct Expression {
  enum class Kind : std::uint8_t { constant, name, call, list, negative, opposite, chain, choice };
  /// Gives the value of a name, or with `call`, of a call. Throws for one it does not know.
  using Names = std::function<Term(std::string_view name, const CallTerms* call)>;

  static Expression parse(std::string_view source);
  [[nodiscard]] Term evaluate(const Names& names) const;

  Kind kind = Kind::constant;
  Term constant;
  std::string name;
  std::vector<Expression> operands;
  /// As an argument: its name, if it has one.
  std::string keyword;
  /// In a chain: the operator that joins it to all that comes before.
  const struct InfixOperator* joined_by = nullptr;
};

/// Like Expression::Names, where every call has one or more positional arguments and no others.
using Resolver = std::function<Term(std::string_view name, std::span<const Term> arguments)>;

Term evaluate_expression(std::string_view source, const Resolver& resolve);

double as_number(const Term& term);
Int as_whole(const Term& term);
/// A string, or a whole number in digits.
std::string as_text(const Term& term);
const TermList& as_list(const Term& term);
const TermFunction& as_function(const Term& term);
bool is_true(const Term& term);
/// Follows a `path` such as "tile.rows" through records.
const Term& field_of(const Term& record, std::string_view path);

}  // namespace wgk
