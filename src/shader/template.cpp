#include "shader/template.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "core/expression.h"
#include "core/text.h"
#include "shader/sources.h"

namespace wgk {
namespace {

constexpr std::size_t kNone = std::string_view::npos;

/// Literal text ("text"), a {{ value }} ("value"), or a tag by its first word.
struct Piece {
  std::string_view kind;
  std::string_view body;
};

std::string_view trimmed(std::string_view words) {
  const std::size_t first = words.find_first_not_of(' ');
  return first == kNone ? "" : words.substr(first, words.find_last_not_of(' ') - first + 1);
}

std::pair<std::string_view, std::string_view> split_at(std::string_view words,
                                                       std::string_view separator) {
  const std::size_t at = words.find(separator);
  if (at == kNone) return {words, ""};
  return {trimmed(words.substr(0, at)), trimmed(words.substr(at + separator.size()))};
}

void add_line(std::string_view line, std::vector<Piece>& pieces) {
  const std::string_view bare = trimmed(line.substr(0, line.find_first_of("\r\n")));
  if (bare.starts_with("{%") && bare.find("%}") + 2 == bare.size()) line = bare;
  while (!line.empty()) {
    const std::size_t open = std::min(line.find("{{"), line.find("{%"));
    pieces.push_back({.kind = "text", .body = line.substr(0, open)});
    if (open == kNone) return;
    const bool is_tag = line[open + 1] == '%';
    const std::size_t close = line.find(is_tag ? "%}" : "}}", open + 2);
    if (close == kNone) fail(ErrorKind::shader, "unclosed \"{}\"", line.substr(open));
    const std::string_view inside = trimmed(line.substr(open + 2, close - open - 2));
    const auto [word, rest] = split_at(inside, " ");
    pieces.push_back({.kind = is_tag ? word : "value", .body = is_tag ? rest : inside});
    line.remove_prefix(close + 2);
  }
}

std::vector<Piece> split(std::string_view source) {
  std::vector<Piece> pieces;
  while (!source.empty()) {
    const std::size_t length = std::min(source.find('\n'), source.size() - 1) + 1;
    add_line(source.substr(0, length), pieces);
    source.remove_prefix(length);
  }
  return pieces;
}

std::string_view source_at(std::string_view path) {
  const std::span<const ShaderSource> sources = shader_sources();
  const auto found = std::ranges::find(sources, path, &ShaderSource::path);
  if (found == sources.end()) fail(ErrorKind::shader, "no shader \"{}\"", path);
  return found->text;
}

class Renderer {
 public:
  explicit Renderer(const Parameters& parameters) {
    for (const auto& [name, value] : parameters) {
      const Int* number = std::get_if<Int>(&value);
      names_[name] = number != nullptr ? Term(static_cast<double>(*number))
                                       : Term(std::get<std::string>(value));
    }
  }

  void render(std::string_view source) {
    const std::vector<Piece> pieces = split(source);
    std::span<const Piece> rest(pieces);
    block(rest, true);
    if (!rest.empty()) fail(ErrorKind::shader, "unexpected {}", rest.front().kind);
  }

  std::string take() && { return std::move(out_); }

 private:
  using Rest = std::span<const Piece>;

  /// Passes over pieces up to the tag that ends their block, and writes them out if `live`.
  void block(Rest& rest, bool live) {
    while (!rest.empty()) {
      const Piece piece = rest.front();
      if (piece.kind.starts_with("end") || piece.kind == "elif" || piece.kind == "else") return;
      rest = rest.subspan(1);
      if (piece.kind == "if") {
        branches(piece, rest, live);
      } else if (piece.kind == "for") {
        loop(piece, rest, live);
      } else if (live) {
        simple(piece);
      }
    }
  }

  void branches(Piece head, Rest& rest, bool live) {
    while (head.kind != "endif") {
      if (head.kind == "endfor") fail(ErrorKind::shader, "an if lacks its endif");
      const bool taken = live && (head.kind == "else" || is_true(value_of(head.body)));
      block(rest, taken);
      live = live && !taken;
      head = closing_tag(rest);
    }
  }

  void loop(const Piece& head, Rest& rest, bool live) {
    const auto [name, range] = split_at(head.body, " in range");
    const Int turns = live ? whole(value_of(range)) : 0;
    for (Int turn = 0; turn < turns; ++turn) {
      names_[std::string(name)] = static_cast<double>(turn);
      Rest body = rest;
      block(body, true);
    }
    block(rest, false);
    if (closing_tag(rest).kind != "endfor") fail(ErrorKind::shader, "a for lacks its endfor");
  }

  void simple(const Piece& piece) {
    if (piece.kind == "text") {
      out_ += piece.body;
    } else if (piece.kind == "value") {
      out_ += spelled(value_of(piece.body));
    } else if (piece.kind == "set") {
      const auto [name, expression] = split_at(piece.body, "=");
      names_.insert_or_assign(std::string(name), value_of(expression));
    } else if (piece.kind == "include") {
      render(source_at(spelled(value_of(piece.body))));
    } else {
      fail(ErrorKind::shader, "unknown tag \"{}\"", piece.kind);
    }
  }

  static Piece closing_tag(Rest& rest) {
    if (rest.empty()) fail(ErrorKind::shader, "a block is never closed");
    const Piece tag = rest.front();
    rest = rest.subspan(1);
    return tag;
  }

  [[nodiscard]] Term value_of(std::string_view expression) const {
    return evaluate_expression(expression, [&](std::string_view name, std::span<const Term> args) {
      if (name == "min" && args.size() == 2) return std::min(args[0], args[1]);
      if (name == "max" && args.size() == 2) return std::max(args[0], args[1]);
      const auto found = names_.find(name);
      if (found == names_.end() || !args.empty()) fail(ErrorKind::shader, "unknown {}", name);
      return found->second;
    });
  }

  static Int whole(const Term& term) {
    const double number = as_number(term);
    if (number != std::floor(number) || std::fabs(number) > 0x1p53) {
      fail(ErrorKind::shader, "{} is not a whole number", number);
    }
    return static_cast<Int>(number);
  }

  static std::string spelled(const Term& term) {
    const auto* words = std::get_if<std::string>(&term);
    return words != nullptr ? *words : std::to_string(whole(term));
  }

  std::map<std::string, Term, std::less<>> names_;
  std::string out_;
};

}  // namespace

std::string render_text(std::string_view source, const Parameters& parameters) {
  Renderer renderer(parameters);
  renderer.render(source);
  return std::move(renderer).take();
}

std::string render(std::string_view path, const Parameters& parameters) {
  return within(path, [&] { return render_text(source_at(path), parameters); });
}

}  // namespace wgk
