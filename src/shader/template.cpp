#include "shader/template.h"

#include <algorithm>
#include <utility>

#include "core/text.h"

namespace wgk {
namespace {

/// Of includes, imports and macros within each other.
constexpr int kMaxTemplateDepth = 32;

struct Scope {
  TermRecord names;
  Scope* outer = nullptr;
  /// Holds only a loop's own variables.
  bool of_loop = false;

  /// Where `set` and `macro` put their names.
  Scope& home() { return of_loop ? outer->home() : *this; }

  [[nodiscard]] const Term* find(std::string_view name) const {
    const auto found = names.find(name);
    if (found != names.end()) return &found->second;
    return outer != nullptr ? outer->find(name) : nullptr;
  }
};

Term record_term(TermRecord fields) {
  return std::make_shared<const TermRecord>(std::move(fields));
}

Term parameter_term(const Parameter& value) {
  if (const Int* number = std::get_if<Int>(&value)) return static_cast<double>(*number);
  if (const auto* words = std::get_if<std::string>(&value)) return *words;
  TermList items;
  for (const Int item : std::get<std::vector<Int>>(value)) items.push_back(parameter_term(item));
  return std::make_shared<const TermList>(std::move(items));
}

/// Gathers the dotted names among `flat` into records.
TermRecord nested(const TermRecord& flat) {
  TermRecord fields;
  std::map<std::string, TermRecord> groups;
  for (const auto& [name, value] : flat) {
    const std::size_t dot = name.find('.');
    (dot == std::string::npos ? fields : groups[name.substr(0, dot)])[name.substr(dot + 1)] = value;
  }
  for (const auto& [name, group] : groups) fields[name] = record_term(nested(group));
  return fields;
}

Term call_built_in(std::string_view name, const CallTerms& call) {
  const TermList& given = call.positional;
  const std::size_t count = call.named.empty() ? given.size() : 0;
  if (name == "dict" && given.empty()) return record_term(call.named);
  if (name == "len" && count == 1) return static_cast<double>(as_list(given[0]).size());
  if (name == "min" && count > 1) return std::ranges::min(given, {}, as_number);
  if (name == "max" && count > 1) return std::ranges::max(given, {}, as_number);
  if (name != "range" || count < 1 || count > 2) {
    refuse("there is no {}() that takes {} arguments", name, given.size() + call.named.size());
  }
  TermList numbers;
  for (Int i = count == 2 ? as_whole(given[0]) : 0; i < as_whole(given.back()); ++i) {
    numbers.emplace_back(static_cast<double>(i));
  }
  return std::make_shared<const TermList>(std::move(numbers));
}

Term value_in(const Scope& scope, const Expression& expression) {
  return expression.evaluate([&scope](std::string_view name, const CallTerms* call) {
    const std::size_t dot = name.find('.');
    const Term* found = scope.find(name.substr(0, dot));
    if (found == nullptr && call != nullptr) return call_built_in(name, *call);
    if (found == nullptr) refuse("unknown name {}", name);
    const Term& value = dot == std::string::npos ? *found : field_of(*found, name.substr(dot + 1));
    return call != nullptr ? as_function(value)(*call) : value;
  });
}

void bind_arguments(const Expression& signature, const CallTerms& call, Scope& scope) {
  const std::vector<Expression>& declared = signature.operands;
  if (call.positional.size() > declared.size()) {
    refuse("{}() takes {} arguments, not {}", signature.name, declared.size(),
           call.positional.size());
  }
  TermRecord named = call.named;
  for (std::size_t i = 0; i < declared.size(); ++i) {
    const bool has_default = !declared[i].keyword.empty();
    const std::string& name = has_default ? declared[i].keyword : declared[i].name;
    if (i < call.positional.size()) {
      scope.names[name] = call.positional[i];
    } else if (named.contains(name)) {
      scope.names.insert(named.extract(name));
    } else if (has_default) {
      scope.names.emplace(name, value_in(scope, declared[i]));
    } else {
      refuse("{}() lacks its argument {}", signature.name, name);
    }
  }
  scope.names.insert(named.extract("caller"));
  if (!named.empty()) refuse("{}() has no use for {}=", signature.name, named.begin()->first);
}

/// Appends `lines`, with up to `remove` spaces after each newline replaced by `add` spaces.
void append_shifted(std::string& out, std::string_view lines, std::size_t remove, std::size_t add) {
  for (std::size_t end = lines.find('\n'); end != std::string::npos; end = lines.find('\n')) {
    out += lines.substr(0, end + 1);
    lines.remove_prefix(end + 1);
    lines.remove_prefix(std::min({remove, lines.find_first_not_of(' '), lines.size()}));
    if (!lines.starts_with('\n')) out.append(add, ' ');
  }
  out += lines;
}

std::size_t indentation(std::string_view line) {
  return std::min(line.find_first_not_of(' '), line.size());
}

/// Further lines of `value` take the indentation of the line that `out` ends in.
void append_value(std::string& out, std::string_view value, bool alone) {
  if (!alone && value.find('\n') == std::string::npos) {
    out += value;
    return;
  }
  const std::size_t line = out.rfind('\n') + 1;
  append_shifted(out, value, 0, indentation(std::string_view(out).substr(line)));
  if (alone && value.empty()) out.erase(std::max(line, out.find_last_not_of(' ') + 1));
  if (alone && !value.empty()) out += '\n';
}

class Renderer {
 public:
  Renderer(Templates& templates, const Parameters& parameters) : templates_(&templates) {
    TermRecord flat{{"true", 1.0}, {"false", 0.0}};
    for (const auto& [name, value] : parameters) flat[name] = parameter_term(value);
    parameters_.names = nested(flat);
  }

  std::string render(std::string_view path) {
    Scope scope{.outer = &parameters_};
    return text_of(templates_->parsed(path), scope);
  }

 private:
  using Kind = Statement::Kind;
  using Block = std::vector<Statement>;

  std::string text_of(const Block& block, Scope& scope) {
    if (++depth_ > kMaxTemplateDepth) refuse("nested more than {} deep", kMaxTemplateDepth);
    std::string out;
    run(block, scope, out);
    --depth_;
    return out;
  }

  /// Runs `work`, which is all of a statement but its body, so that an error has one line per file.
  template <class Work>
  static auto at(const Statement& statement, const Work& work) {
    try {
      return work();
    } catch (const Error& error) {
      fail(ErrorKind::shader, "{}:{}: {}", statement.file, statement.line, error.what());
    }
  }

  void run(const Block& block, Scope& scope, std::string& out) {
    for (const Statement& each : block) {
      if (each.kind == Kind::text) {
        out += each.words;
      } else if (each.kind == Kind::branch) {
        const bool taken = at(each, [&] { return is_true(value_in(scope, each.expression)); });
        run(taken ? each.body : each.otherwise, scope, out);
      } else if (each.kind == Kind::loop) {
        loop(each, scope, out);
      } else {
        at(each, [&] { simple(each, scope, out); });
      }
    }
  }

  void loop(const Statement& head, Scope& scope, std::string& out) {
    const TermList items = at(head, [&] { return as_list(value_in(scope, head.expression)); });
    const auto progress = std::make_shared<TermRecord>();
    Scope inner{.names = {{"loop", progress}}, .outer = &scope, .of_loop = true};
    for (std::size_t i = 0; i < items.size(); ++i) {
      (*progress)["index0"] = static_cast<double>(i);
      (*progress)["first"] = i == 0 ? 1.0 : 0.0;
      (*progress)["last"] = i + 1 == items.size() ? 1.0 : 0.0;
      inner.names[std::string(head.words)] = items[i];
      run(head.body, inner, out);
    }
  }

  void simple(const Statement& each, Scope& scope, std::string& out) {
    TermRecord& home = scope.home().names;
    if (each.kind == Kind::macro) {
      home[each.signature.name] = macro(each, scope.home());
      return;
    }
    if (each.kind == Kind::call) {
      const Scope inner{.names = {{"(body)", macro(each, scope)}}, .outer = &scope};
      append_value(out, as_text(value_in(inner, each.expression)), each.alone);
      return;
    }
    const Term value = value_in(scope, each.expression);
    if (each.kind == Kind::value) {
      append_value(out, as_text(value), each.alone);
    } else if (each.kind == Kind::set) {
      home[std::string(each.words)] = value;
    } else if (each.kind == Kind::include) {
      out += text_of(templates_->parsed(as_text(value)), scope);
    } else {
      const Term module = imported(as_text(value));
      if (each.names.empty()) home[std::string(each.words)] = module;
      for (const std::string_view name : each.names)
        home[std::string(name)] = field_of(module, name);
    }
  }

  /// No macro outlives `scope`, since only text leaves one.
  Term macro(const Statement& definition, Scope& scope) {
    return std::make_shared<const TermFunction>([this, &definition, &scope](const CallTerms& call) {
      Scope inner{.outer = &scope};
      bind_arguments(definition.signature, call, inner);
      std::string lines = text_of(definition.body, inner);
      if (lines.ends_with('\n')) lines.erase(lines.find_last_not_of("\r\n") + 1);
      const std::size_t margin = indentation(lines);
      std::string shifted;
      append_shifted(shifted, std::string_view(lines).substr(margin), margin, 0);
      return Term(std::move(shifted));
    });
  }

  Term imported(const std::string& path) {
    const auto [module, is_new] = modules_.try_emplace(path, Scope{.outer = &parameters_});
    if (is_new) text_of(templates_->parsed(path), module->second);
    return record_term(module->second.names);
  }

  Templates* templates_;
  Scope parameters_;
  std::map<std::string, Scope> modules_;
  int depth_ = 0;
};

}  // namespace

std::string Templates::render(std::string_view path, const Parameters& parameters) {
  return Renderer(*this, parameters).render(path);
}

const std::vector<Statement>& Templates::parsed(std::string_view path) {
  const std::scoped_lock lock(mutex_);
  if (const auto known = parsed_.find(path); known != parsed_.end()) return known->second;
  const auto source = std::ranges::find(sources_, path, &ShaderSource::path);
  if (source == sources_.end()) fail(ErrorKind::shader, "no shader \"{}\"", path);
  return parsed_[source->path] = parse_template(source->path, source->text);
}

std::string render(std::string_view path, const Parameters& parameters) {
  static Templates templates(shader_sources());
  return templates.render(path, parameters);
}

}  // namespace wgk
