// The attributes of Elementwise: its links as text. Names in the text only select rows of the
// family's table, so none of it reaches a shader.

#include <algorithm>
#include <charconv>

#include "core/text.h"
#include "ops/elementwise/chain.h"
#include "ops/elementwise/fusion.h"
#include "ops/registry.h"

namespace wgk::elementwise {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool is_word_letter(char letter) {
  return is_digit(letter) || letter == '_' || (letter >= 'a' && letter <= 'z') ||
         (letter >= 'A' && letter <= 'Z');
}

bool is_word(std::string_view word) {
  return !word.empty() && !is_digit(word[0]) && std::ranges::all_of(word, is_word_letter);
}

class LinkReader {
 public:
  explicit LinkReader(const Call& call)
      : text_(call.string("links")), constants_(call.reals("constants")) {}

  bool done() {
    skip_spaces();
    return at_ == text_.size();
  }

  /// `values` counts the chain's inputs and the links so far.
  Link next(std::size_t values) {
    Link link{.op = find_op(word())};
    if (link.op == nullptr || !is_link(*link.op)) expected("an elementwise operator");
    if (!take('(')) expected("(");
    for (bool more = true; more; more = take(',')) read_argument(link, values);
    if (!take(')')) expected(", or )");
    return link;
  }

 private:
  void skip_spaces() { start_ = at_ = std::min(text_.find_first_not_of(' ', at_), text_.size()); }

  [[noreturn]] void expected(std::string_view what) const {
    refuse(R"(attribute links has "{}" at character {}; expected {})", text_.substr(start_, 20),
           start_, what);
  }

  bool take(char sign) {
    const bool found = !done() && text_[at_] == sign;
    if (found) ++at_;
    return found;
  }

  bool at_number() { return !done() && (is_digit(text_[at_]) || text_[at_] == '-'); }

  std::string_view word() {
    skip_spaces();
    while (at_ < text_.size() && is_word_letter(text_[at_])) ++at_;
    if (at_ == start_) expected("a name or a number");
    return text_.substr(start_, at_ - start_);
  }

  Int integer() {
    skip_spaces();
    Int value = 0;
    const auto [end, error] =
        std::from_chars(text_.data() + at_, text_.data() + text_.size(), value);
    if (error != std::errc()) expected("an integer");
    at_ = static_cast<std::size_t>(end - text_.data());
    return value;
  }

  std::size_t index(std::size_t end, std::string_view of) {
    const Int value = integer();
    if (value < 0 || value >= Int(end)) expected(text("the number of one of the {} {}", end, of));
    return static_cast<std::size_t>(value);
  }

  Attribute value() {
    if (take('$')) return constants_[index(constants_.size(), "constants")];
    return at_number() ? Attribute(integer()) : Attribute(std::string(word()));
  }

  void read_argument(Link& link, std::size_t values) {
    if (at_number()) {
      link.operands.emplace_back(index(values, "inputs and earlier links"));
    } else if (const std::string_view name = word(); name == "_") {
      link.operands.emplace_back();
    } else if (!take('=')) {
      expected("=");
    } else if (!link.attributes.emplace(name, value()).second) {
      refuse("attribute links gives {} twice in one link", name);
    }
    if (link.operands.size() > kMostChainInputs) expected("fewer operands");
  }

  std::string_view text_;
  std::span<const double> constants_;
  /// Of the latest token, and of what follows it.
  std::size_t start_ = 0;
  std::size_t at_ = 0;
};

std::string value_text(const Attribute& value, std::vector<double>& constants) {
  if (const auto* word = std::get_if<std::string>(&value)) return *word;
  const auto* real = std::get_if<double>(&value);
  if (real == nullptr) return to_string(value);
  constants.push_back(*real);
  return text("${}", constants.size() - 1);
}

}  // namespace

bool is_link(const Op& op) {
  return op.family == "elementwise" && op.domain != kWgk && op.name != "CastLike";
}

bool can_fuse(const Op& op, const Attributes& attributes,
              std::span<const std::optional<DType>> dtypes) {
  const bool writable = std::ranges::all_of(attributes, [](const auto& attribute) {
    const auto* word = std::get_if<std::string>(&attribute.second);
    return word == nullptr || is_word(*word);
  });
  if (!is_link(op) || !writable || dtypes.size() > kMostChainInputs) return false;
  std::vector<TensorType> scalars(dtypes.size());
  std::vector<Operand> operands(dtypes.size());
  for (std::size_t i = 0; i < dtypes.size(); ++i) {
    scalars[i].dtype = dtypes[i].value_or(DType::float32);
    if (dtypes[i]) operands[i].type = &scalars[i];
  }
  try {
    make_call(op, attributes, operands);
    return true;
  } catch (const Error&) {
    // Left alone, the call is refused under its own name.
    return false;
  }
}

Attributes chain_attributes(std::span<const Link> links) {
  std::vector<double> constants;
  const auto link_text = [&](const Link& link) {
    std::string arguments = join(link.operands, [](const std::optional<std::size_t>& operand) {
      return operand ? text("{}", *operand) : "_";
    });
    for (const auto& [name, value] : link.attributes) {
      arguments += text(", {}={}", name, value_text(value, constants));
    }
    return text("{}({})", link.op->name, arguments);
  };
  const std::string all = join(links, link_text, " ");
  return {{"links", all}, {"constants", constants}};
}

std::vector<CheckedLink> checked_links(const Call& call) {
  const std::size_t inputs = call.inputs.size();
  if (inputs > kMostChainInputs)
    refuse("{} inputs are too many; expected at most {}", inputs, kMostChainInputs);
  std::vector<CheckedLink> links;
  std::vector<bool> used(inputs);
  for (LinkReader reader(call); links.empty() || !reader.done(); used.push_back(false)) {
    if (links.size() == kMostChainLinks) refuse("it has over {} links", kMostChainLinks);
    const Link link = reader.next(used.size());
    std::vector<Operand> operands;
    std::vector<std::size_t> values;
    for (const std::optional<std::size_t>& value : link.operands) {
      Operand& operand = operands.emplace_back();
      if (!value) continue;
      operand.type =
          *value < inputs ? &call.inputs[*value] : links[*value - inputs].call.outputs.data();
      values.push_back(*value);
      used[*value] = true;
    }
    links.push_back({make_call(*link.op, link.attributes, operands), std::move(values)});
  }
  used.back() = true;
  if (const auto idle = std::find(used.begin(), used.end(), false); idle != used.end()) {
    refuse("no link reads value {}; expected every input and link to count", idle - used.begin());
  }
  return links;
}

}  // namespace wgk::elementwise
