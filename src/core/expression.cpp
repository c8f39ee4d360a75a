#include "core/expression.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <clocale>
#include <cmath>
#include <cstdlib>
#include <optional>

#include "core/text.h"

namespace wgk {

struct InfixOperator {
  std::string_view spelling;
  int precedence;
  Term (*apply)(const Term&, const Term&);
};

namespace {

using In = const Term&;
using Syntax = Expression::Kind;

template <class T>
const T* shared(In term) {
  const auto* held = std::get_if<std::shared_ptr<const T>>(&term);
  return held != nullptr ? held->get() : nullptr;
}

std::string described(In term) {
  if (const auto* number = std::get_if<double>(&term)) return text("{}", *number);
  if (const auto* words = std::get_if<std::string>(&term)) return *words;
  if (const auto* shape = std::get_if<Shape>(&term)) return text("{}", *shape);
  if (const auto* list = shared<TermList>(term)) return text("[{}]", join(*list, described));
  return shared<TermRecord>(term) != nullptr ? "a record" : "a macro";
}

Term truth(bool value) { return value ? 1.0 : 0.0; }

bool equal(In a, In b) {
  const auto* left = shared<TermList>(a);
  const auto* right = shared<TermList>(b);
  return left != nullptr && right != nullptr ? std::ranges::equal(*left, *right, equal) : a == b;
}

double divisor(In term) {
  if (as_number(term) == 0) refuse("division by zero");
  return as_number(term);
}

Term sum_of(In a, In b) {
  if (shared<TermList>(a) == nullptr) return as_number(a) + as_number(b);
  TermList both = as_list(a);
  both.insert(both.end(), as_list(b).begin(), as_list(b).end());
  return std::make_shared<const TermList>(std::move(both));
}

Term item_of(In whole, In index) {
  if (const auto* path = std::get_if<std::string>(&index)) return field_of(whole, *path);
  const TermList& list = as_list(whole);
  const Int at = as_whole(index) + (as_whole(index) < 0 ? std::ssize(list) : 0);
  if (at < 0 || at >= std::ssize(list))
    refuse("{} has no item {}", described(whole), as_whole(index));
  return list[static_cast<std::size_t>(at)];
}

Term is_within(In item, In whole) {
  if (const auto* fields = shared<TermRecord>(whole)) return truth(fields->contains(as_text(item)));
  return truth(std::ranges::any_of(as_list(whole), [&](In each) { return equal(item, each); }));
}

constexpr int kNotPrecedence = 3;
constexpr int kMinusPrecedence = 8;

// A spelling stands before any other that it starts with.
constexpr std::array<InfixOperator, 16> kOperators{{
    {"or", 1, [](In a, In b) { return truth(is_true(a) || is_true(b)); }},
    {"and", 2, [](In a, In b) { return truth(is_true(a) && is_true(b)); }},
    {"==", 4, [](In a, In b) { return truth(equal(a, b)); }},
    {"!=", 4, [](In a, In b) { return truth(!equal(a, b)); }},
    {"<=", 4, [](In a, In b) { return truth(as_number(a) <= as_number(b)); }},
    {">=", 4, [](In a, In b) { return truth(as_number(a) >= as_number(b)); }},
    {"<", 4, [](In a, In b) { return truth(as_number(a) < as_number(b)); }},
    {">", 4, [](In a, In b) { return truth(as_number(a) > as_number(b)); }},
    {"in", 4, is_within},
    {"~", 5, [](In a, In b) -> Term { return as_text(a) + as_text(b); }},
    {"+", 6, sum_of},
    {"-", 6, [](In a, In b) -> Term { return as_number(a) - as_number(b); }},
    {"*", 7, [](In a, In b) -> Term { return as_number(a) * as_number(b); }},
    {"//", 7, [](In a, In b) -> Term { return std::floor(as_number(a) / divisor(b)); }},
    {"/", 7, [](In a, In b) -> Term { return as_number(a) / divisor(b); }},
    {"%", 7, [](In a, In b) -> Term { return std::fmod(as_number(a), divisor(b)); }},
}};
constexpr InfixOperator kIndex{.spelling = "[", .precedence = 9, .apply = item_of};

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_name_part(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '.';
}

/// Parses by precedence climbing. Operators in a row make one chain, so only nesting adds depth.
class ExpressionParser {
 public:
  explicit ExpressionParser(std::string_view source) : rest_(source) {}

  Expression whole() {
    Expression all = expression(0);
    if (!rest_.empty()) unexpected("an operator");
    return all;
  }

 private:
  Expression expression(int least_precedence) {
    if (++depth_ > kMaxExpressionDepth) refuse("nested more than {} deep", kMaxExpressionDepth);
    Expression chain = around(Syntax::chain, operand());
    while (std::optional<Expression> next = link(least_precedence)) {
      chain.operands.push_back(std::move(*next));
    }
    Expression all = chain.operands.size() == 1 ? std::move(chain.operands[0]) : std::move(chain);
    if (least_precedence == 0 && take("if")) {
      all = around(Syntax::choice, std::move(all));
      all.operands.push_back(expression(1));
      all.operands.push_back(take("else") ? expression(0) : Expression{.constant = ""});
    }
    skip_space();
    --depth_;
    return all;
  }

  /// An operator and its right side.
  std::optional<Expression> link(int least_precedence) {
    const auto joined = [](const InfixOperator& op, Expression right) {
      right.joined_by = &op;
      return right;
    };
    if (take("[")) return joined(kIndex, closed(expression(0), "]"));
    if (rest_.starts_with('.')) return joined(kIndex, {.constant = std::string(word().substr(1))});
    for (const InfixOperator& op : kOperators) {
      if (op.precedence >= least_precedence && take(op.spelling)) {
        return joined(op, expression(op.precedence + 1));
      }
    }
    return std::nullopt;
  }

  Expression operand() {
    if (take("not")) return around(Syntax::opposite, expression(kNotPrecedence));
    if (take("-")) return around(Syntax::negative, expression(kMinusPrecedence));
    if (take("(")) return closed(expression(0), ")");
    if (take("[")) return {.kind = Syntax::list, .operands = items("]")};
    if (take("\"")) return {.constant = quoted()};
    if (rest_.empty() || !is_name_part(rest_[0])) unexpected("a value");
    if (is_digit(rest_[0]) || rest_[0] == '.') return {.constant = number()};
    const std::string name(word());
    if (!take("(")) return {.kind = Syntax::name, .name = name};
    return {.kind = Syntax::call, .name = name, .operands = items(")")};
  }

  std::vector<Expression> items(std::string_view end) {
    std::vector<Expression> all;
    if (take(end)) return all;
    for (bool more = true; more; more = take(",")) {
      Expression item = expression(0);
      if (end == ")" && item.kind == Syntax::name && take("=")) {
        const std::string keyword = item.name;
        item = expression(0);
        item.keyword = keyword;
      }
      all.push_back(std::move(item));
    }
    return closed(std::move(all), end);
  }

  static Expression around(Syntax kind, Expression inner) {
    Expression outer{.kind = kind};
    outer.operands.push_back(std::move(inner));
    return outer;
  }

  template <class T>
  T closed(T inside, std::string_view end) {
    if (!take(end)) unexpected(text("\"{}\"", end));
    return inside;
  }

  std::string quoted() {
    const std::size_t end = rest_.find('"');
    if (end == std::string_view::npos) unexpected("a closing quote");
    return std::string(advance(end + 1).substr(0, end));
  }

  // Not by a stream, whose locales would add a tenth to the size of the WebAssembly module.
  double number() {
    std::string digits(rest_.substr(0, rest_.find_first_not_of("0123456789.eE+-")));
    // NOLINTNEXTLINE(concurrency-mt-unsafe): wgk sets no locale
    std::ranges::replace(digits, '.', *std::localeconv()->decimal_point);
    char* end = nullptr;
    const double value = std::strtod(digits.c_str(), &end);
    if (end == digits.data() || !std::isfinite(value)) unexpected("a number");
    advance(static_cast<std::size_t>(end - digits.data()));
    return value;
  }

  std::string_view word() {
    std::size_t length = 0;
    while (length < rest_.size() && is_name_part(rest_[length])) ++length;
    return advance(length);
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
  int depth_ = 0;
};

Term evaluate_chain(const std::vector<Expression>& links, const Expression::Names& names) {
  Term left = links[0].evaluate(names);
  for (const Expression& right : std::span(links).subspan(1)) {
    const InfixOperator& op = *right.joined_by;
    const bool decided = op.precedence < kNotPrecedence && is_true(left) == (op.spelling == "or");
    left = decided ? truth(is_true(left)) : op.apply(left, right.evaluate(names));
  }
  return left;
}

CallTerms evaluate_each(const std::vector<Expression>& items, const Expression::Names& names) {
  CallTerms all;
  for (const Expression& item : items) {
    if (item.keyword.empty()) {
      all.positional.push_back(item.evaluate(names));
    } else if (!all.named.emplace(item.keyword, item.evaluate(names)).second) {
      refuse("{} is given twice", item.keyword);
    }
  }
  return all;
}

template <class Work>
auto quoting(std::string_view source, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    fail(error.kind(), "in \"{}\": {}", source, error.what());
  }
}

}  // namespace

Expression Expression::parse(std::string_view source) {
  if (source.size() > kMaxExpressionLength) {
    refuse("an expression has {} characters; the limit is {}", source.size(), kMaxExpressionLength);
  }
  return quoting(source, [&] { return ExpressionParser(source).whole(); });
}

Term Expression::evaluate(const Names& names) const {
  switch (kind) {
    case Kind::constant:
      break;
    case Kind::name:
      return names(name, nullptr);
    case Kind::call: {
      const CallTerms call = evaluate_each(operands, names);
      return names(name, &call);
    }
    case Kind::list:
      return std::make_shared<const TermList>(evaluate_each(operands, names).positional);
    case Kind::negative:
      return -as_number(operands[0].evaluate(names));
    case Kind::opposite:
      return truth(!is_true(operands[0].evaluate(names)));
    case Kind::chain:
      return evaluate_chain(operands, names);
    case Kind::choice:
      return operands[is_true(operands[1].evaluate(names)) ? 0 : 2].evaluate(names);
  }
  return constant;
}

Term evaluate_expression(std::string_view source, const Resolver& resolve) {
  const Expression expression = Expression::parse(source);
  const Expression::Names names = [&](std::string_view name, const CallTerms* call) {
    if (call == nullptr) return resolve(name, {});
    if (call->positional.empty() || !call->named.empty()) {
      refuse("{} takes one or more arguments without names", name);
    }
    return resolve(name, call->positional);
  };
  return quoting(source, [&] { return expression.evaluate(names); });
}

double as_number(const Term& term) {
  if (const double* number = std::get_if<double>(&term)) return *number;
  refuse("expected a number, not {}", described(term));
}

Int as_whole(const Term& term) {
  const double number = as_number(term);
  if (number != std::floor(number) || std::fabs(number) > 0x1p53) {
    refuse("{} is not a whole number", number);
  }
  return static_cast<Int>(number);
}

std::string as_text(const Term& term) {
  const auto* words = std::get_if<std::string>(&term);
  return words != nullptr ? *words : std::to_string(as_whole(term));
}

const TermList& as_list(const Term& term) {
  if (const auto* list = shared<TermList>(term)) return *list;
  refuse("expected a list, not {}", described(term));
}

const TermFunction& as_function(const Term& term) {
  if (const auto* function = shared<TermFunction>(term)) return *function;
  refuse("expected a macro, not {}", described(term));
}

bool is_true(const Term& term) {
  if (const auto* words = std::get_if<std::string>(&term)) return !words->empty();
  if (const auto* list = shared<TermList>(term)) return !list->empty();
  return shared<TermRecord>(term) != nullptr || shared<TermFunction>(term) != nullptr ||
         as_number(term) != 0;
}

const Term& field_of(const Term& record, std::string_view path) {
  const std::size_t dot = path.find('.');
  const std::string_view first = path.substr(0, dot);
  const auto* fields = shared<TermRecord>(record);
  if (fields == nullptr || !fields->contains(first)) {
    refuse("{} has no field {}", described(record), first);
  }
  const Term& field = fields->find(first)->second;
  return dot == std::string_view::npos ? field : field_of(field, path.substr(dot + 1));
}

}  // namespace wgk
