#include "core/expression.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <clocale>
#include <cmath>
#include <cstdlib>

#include "core/text.h"

namespace wgk {
namespace {

struct Operator {
  std::string_view spelling;
  int precedence;
  Term (*apply)(const Term&, const Term&);
};

Term truth(bool value) { return value ? 1.0 : 0.0; }

double divisor(const Term& term) {
  if (as_number(term) == 0) refuse("division by zero");
  return as_number(term);
}

using In = const Term&;
constexpr int kNotPrecedence = 3;
constexpr int kMinusPrecedence = 7;

// A spelling stands before any other that it starts with.
constexpr std::array<Operator, 14> kOperators{{
    {"or", 1, [](In a, In b) { return truth(is_true(a) || is_true(b)); }},
    {"and", 2, [](In a, In b) { return truth(is_true(a) && is_true(b)); }},
    {"==", 4, [](In a, In b) { return truth(a == b); }},
    {"!=", 4, [](In a, In b) { return truth(a != b); }},
    {"<=", 4, [](In a, In b) { return truth(as_number(a) <= as_number(b)); }},
    {">=", 4, [](In a, In b) { return truth(as_number(a) >= as_number(b)); }},
    {"<", 4, [](In a, In b) { return truth(as_number(a) < as_number(b)); }},
    {">", 4, [](In a, In b) { return truth(as_number(a) > as_number(b)); }},
    {"+", 5, [](In a, In b) -> Term { return as_number(a) + as_number(b); }},
    {"-", 5, [](In a, In b) -> Term { return as_number(a) - as_number(b); }},
    {"*", 6, [](In a, In b) -> Term { return as_number(a) * as_number(b); }},
    {"//", 6, [](In a, In b) -> Term { return std::floor(as_number(a) / divisor(b)); }},
    {"/", 6, [](In a, In b) -> Term { return as_number(a) / divisor(b); }},
    {"%", 6, [](In a, In b) -> Term { return std::fmod(as_number(a), divisor(b)); }},
}};

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_name_part(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '.';
}

/// Evaluates as it parses, by precedence climbing.
class Evaluator {
 public:
  Evaluator(std::string_view source, const Resolver& resolve) : rest_(source), resolve_(&resolve) {}

  Term whole() {
    Term value = expression(0);
    if (!rest_.empty()) unexpected("an operator");
    return value;
  }

 private:
  Term expression(int least_precedence) {
    if (++depth_ > kMaxExpressionDepth) refuse("nested more than {} deep", kMaxExpressionDepth);
    Term left = operand();
    for (bool extended = true; extended;) {
      extended = false;
      for (const Operator& op : kOperators) {
        if (op.precedence < least_precedence || !take(op.spelling)) continue;
        left = op.apply(left, expression(op.precedence + 1));
        extended = true;
        break;
      }
    }
    skip_space();
    --depth_;
    return left;
  }

  Term operand() {
    if (take("not")) return truth(!is_true(expression(kNotPrecedence)));
    if (take("-")) return -as_number(expression(kMinusPrecedence));
    if (take("(")) return closed(expression(0));
    if (take("\"")) return quoted();
    if (rest_.empty() || !is_name_part(rest_[0])) unexpected("a value");
    return is_digit(rest_[0]) || rest_[0] == '.' ? number() : name_or_call();
  }

  Term closed(Term value) {
    if (!take(")")) unexpected("\")\"");
    return value;
  }

  Term quoted() {
    const std::size_t end = rest_.find('"');
    if (end == std::string_view::npos) unexpected("a closing quote");
    return std::string(advance(end + 1).substr(0, end));
  }

  // Not by a stream, whose locales would add a tenth to the size of the WebAssembly module.
  Term number() {
    std::string digits(rest_.substr(0, rest_.find_first_not_of("0123456789.eE+-")));
    // NOLINTNEXTLINE(concurrency-mt-unsafe): wgk sets no locale
    std::ranges::replace(digits, '.', *std::localeconv()->decimal_point);
    char* end = nullptr;
    const double value = std::strtod(digits.c_str(), &end);
    if (end == digits.data() || !std::isfinite(value)) unexpected("a number");
    advance(static_cast<std::size_t>(end - digits.data()));
    return value;
  }

  Term name_or_call() {
    std::size_t length = 0;
    while (length < rest_.size() && is_name_part(rest_[length])) ++length;
    const std::string_view name = advance(length);
    if (!take("(")) return (*resolve_)(name, {});
    std::vector<Term> arguments{expression(0)};
    while (take(",")) arguments.push_back(expression(0));
    return closed((*resolve_)(name, arguments));
  }

  bool take(std::string_view token) {
    skip_space();
    if (!rest_.starts_with(token)) return false;
    const bool inside_name = is_name_part(token.back()) && rest_.size() > token.size() &&
                             is_name_part(rest_[token.size()]);
    if (!inside_name) advance(token.size());
    return !inside_name;
  }

  void skip_space() { advance(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  std::string_view advance(std::size_t length) {
    const std::string_view passed = rest_.substr(0, length);
    rest_.remove_prefix(length);
    return passed;
  }

  [[noreturn]] void unexpected(std::string_view expected) const {
    refuse("expected {} at {}", expected,
           rest_.empty() ? "the end" : text("\"{}\"", rest_.substr(0, 20)));
  }

  std::string_view rest_;
  const Resolver* resolve_;
  int depth_ = 0;
};

}  // namespace

Term evaluate_expression(std::string_view source, const Resolver& resolve) {
  if (source.size() > kMaxExpressionLength) {
    refuse("an expression has {} characters; the limit is {}", source.size(), kMaxExpressionLength);
  }
  try {
    return Evaluator(source, resolve).whole();
  } catch (const Error& error) {
    fail(error.kind(), "in \"{}\": {}", source, error.what());
  }
}

double as_number(const Term& term) {
  if (const double* number = std::get_if<double>(&term)) return *number;
  refuse("expected a number, not {}",
         std::visit([](const auto& x) { return text("{}", x); }, term));
}

bool is_true(const Term& term) {
  if (const auto* words = std::get_if<std::string>(&term)) return !words->empty();
  return as_number(term) != 0;
}

}  // namespace wgk
