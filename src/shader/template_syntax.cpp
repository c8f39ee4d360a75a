#include "shader/template_syntax.h"

#include <algorithm>
#include <utility>

#include "core/text.h"

namespace wgk {
namespace {

constexpr std::size_t kNone = std::string_view::npos;

std::string_view trimmed(std::string_view words) {
  const std::size_t first = words.find_first_not_of(" \r\n");
  return first == kNone ? "" : words.substr(first, words.find_last_not_of(" \r\n") - first + 1);
}

std::pair<std::string_view, std::string_view> split_at(std::string_view words,
                                                       std::string_view separator) {
  const std::size_t at = words.find(separator);
  if (at == kNone) refuse("expected \"{}\" in \"{}\"", trimmed(separator), words);
  return {trimmed(words.substr(0, at)), trimmed(words.substr(at + separator.size()))};
}

Expression parse_call(std::string_view source) {
  Expression call = Expression::parse(source);
  if (call.kind != Expression::Kind::call) refuse("expected NAME(...), not \"{}\"", source);
  return call;
}

Expression parse_signature(std::string_view source) {
  Expression signature = parse_call(source);
  for (const Expression& argument : signature.operands) {
    if (argument.keyword.empty() && argument.kind != Expression::Kind::name) {
      refuse("expected NAME or NAME=DEFAULT for each argument in \"{}\"", source);
    }
  }
  return signature;
}

class TemplateParser {
 public:
  TemplateParser(std::string_view file, std::string_view source) : file_(file), source_(source) {}

  std::vector<Statement> whole() {
    try {
      std::vector<Statement> all = block();
      if (!tag_.word.empty()) refuse("unexpected {}", tag_.word);
      return all;
    } catch (const Error& error) {
      fail(ErrorKind::shader, "{}:{}: {}", file_, line_, error.what());
    }
  }

 private:
  using Kind = Statement::Kind;

  struct Tag {
    std::string_view word;
    std::string_view rest;
  };

  /// Reads up to the source's end or a tag that ends a block, which it leaves in `tag_`.
  std::vector<Statement> block() {
    std::vector<Statement> all;
    while (at_ < source_.size()) {
      const std::size_t open = next_opening();
      if (open == kNone) {
        all.push_back({.words = source_.substr(std::exchange(at_, source_.size()))});
        break;
      }
      const char mark = source_[open + 1];
      const std::string_view inside = pass_markup(open, all);
      if (mark == '{') all.push_back(starting(Kind::value, inside));
      if (mark != '%') continue;
      const std::size_t space = std::min(inside.find_first_of(" (\r\n"), inside.size());
      tag_ = {.word = inside.substr(0, space), .rest = trimmed(inside.substr(space))};
      if (tag_.word.starts_with("end") || tag_.word == "elif" || tag_.word == "else") return all;
      all.push_back(statement(tag_));
    }
    tag_ = {};
    return all;
  }

  [[nodiscard]] std::size_t next_opening() const {
    std::size_t open = source_.find('{', at_);
    while (open != kNone && source_.substr(open + 1, 1).find_first_of("{%#") == kNone) {
      open = source_.find('{', open + 1);
    }
    return open;
  }

  /// Adds the text before `open` to `all`, moves past the markup there, and returns its inside.
  std::string_view pass_markup(std::size_t open, std::vector<Statement>& all) {
    line_ += std::ranges::count(source_.substr(counted_, open - counted_), '\n');
    counted_ = open;
    const char mark = source_[open + 1];
    const std::size_t close = source_.find(std::string{mark == '{' ? '}' : mark, '}'}, open + 2);
    if (close == kNone) refuse("\"{}\" is never closed", source_.substr(open, 2));

    const std::size_t line_start = source_.substr(0, open).find_last_not_of(' ') + 1;
    const std::size_t line_end =
        std::min(source_.find_first_not_of(" \r", close + 2), source_.size());
    const std::string_view inside = trimmed(source_.substr(open + 2, close - open - 2));
    alone_ = (line_start == 0 || source_[line_start - 1] == '\n') && line_end < source_.size() &&
             source_[line_end] == '\n';
    const bool writes = mark == '{' || (mark == '%' && inside.starts_with("call"));
    const std::size_t text_end = alone_ && !writes ? line_start : open;
    if (text_end > at_) all.push_back({.words = source_.substr(at_, text_end - at_)});
    at_ = alone_ ? line_end + 1 : close + 2;
    return inside;
  }

  [[nodiscard]] Statement starting(Kind kind, std::string_view expression = "0",
                                   std::string_view name = {}) const {
    return {.kind = kind,
            .file = file_,
            .line = line_,
            .alone = alone_,
            .words = name,
            .expression = Expression::parse(expression)};
  }

  Statement statement(Tag tag) {
    if (tag.word == "if") return branch(tag.rest);
    if (tag.word == "call") return call(tag.rest);
    if (tag.word == "from") return import_names(tag.rest);
    if (tag.word == "include") return starting(Kind::include, tag.rest);
    if (tag.word == "import") {
      const auto [path, name] = split_at(tag.rest, " as ");
      return starting(Kind::import, path, name);
    }
    if (tag.word == "set") {
      const auto [name, value] = split_at(tag.rest, "=");
      return starting(Kind::set, value, name);
    }
    if (tag.word == "for") {
      const auto [name, list] = split_at(tag.rest, " in ");
      return with_body(starting(Kind::loop, list, name), "endfor");
    }
    if (tag.word != "macro") refuse("unknown tag \"{}\"", tag.word);
    Statement macro = starting(Kind::macro);
    macro.signature = parse_signature(tag.rest);
    return with_body(std::move(macro), "endmacro");
  }

  Statement branch(std::string_view condition) {
    Statement made = starting(Kind::branch, condition);
    made.body = block();
    if (tag_.word == "elif") made.otherwise.push_back(branch(tag_.rest));
    if (tag_.word == "else") made.otherwise = block();
    expect_end(made, "endif");
    return made;
  }

  Statement call(std::string_view rest) {
    const std::size_t length = rest.starts_with('(') ? rest.find(')') + 1 : 0;
    Statement made = starting(Kind::call);
    made.signature = parse_signature(text("caller{}", length > 0 ? rest.substr(0, length) : "()"));
    made.expression = parse_call(rest.substr(length));
    made.expression.operands.push_back(
        {.kind = Expression::Kind::name, .name = "(body)", .keyword = "caller"});
    return with_body(std::move(made), "endcall");
  }

  [[nodiscard]] Statement import_names(std::string_view rest) const {
    auto [path, names] = split_at(rest, " import ");
    Statement made = starting(Kind::import, path);
    for (std::size_t comma = 0; comma != kNone; names.remove_prefix(comma + 1)) {
      comma = names.find(',');
      made.names.push_back(trimmed(names.substr(0, comma)));
    }
    return made;
  }

  Statement with_body(Statement head, std::string_view end) {
    head.body = block();
    expect_end(head, end);
    return head;
  }

  void expect_end(const Statement& head, std::string_view end) {
    if (tag_.word == end) return;
    line_ = head.line;
    refuse("this block lacks its {}", end);
  }

  std::string_view file_;
  std::string_view source_;
  std::size_t at_ = 0;
  /// `line_` is the line at this offset.
  std::size_t counted_ = 0;
  Int line_ = 1;
  /// Whether the last markup had its line to itself.
  bool alone_ = false;
  Tag tag_;
};

}  // namespace

std::vector<Statement> parse_template(std::string_view file, std::string_view source) {
  return TemplateParser(file, source).whole();
}

}  // namespace wgk
