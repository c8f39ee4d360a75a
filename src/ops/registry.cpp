#include "ops/registry.h"

#include <algorithm>
#include <array>
#include <map>
#include <unordered_map>

#include "core/text.h"
#include "ops/bfloat16.h"

namespace wgk {

/// Written by the build.
std::vector<std::vector<Op>> op_families();

namespace {

/// The domains that models may use.
constexpr std::array<std::pair<std::string_view, Opsets>, 2> kModelDomains{{
    // Older sets broadcast by other rules, and a newer one may change any operator.
    {kOnnx, {.first = 7, .last = 29}},
    {kMicrosoft, {.first = 1, .last = 1}},
}};

/// These are one word in a function's name, for all their capitals.
constexpr std::array<std::string_view, 5> kWholeWords{"QLinear", "MatMul", "NBits", "NaN", "PRelu"};

bool is_capital(char letter) { return letter >= 'A' && letter <= 'Z'; }
bool is_small(char letter) { return letter >= 'a' && letter <= 'z'; }
char to_small(char letter) { return is_capital(letter) ? char(letter - 'A' + 'a') : letter; }

/// The last capital of a run starts a word where a small letter follows it.
bool starts_word(std::string_view name, std::size_t i) {
  return i > 0 && is_capital(name[i]) && name[i - 1] != '_' &&
         (!is_capital(name[i - 1]) || (i + 1 < name.size() && is_small(name[i + 1])));
}

/// "argMax" for ArgMax, and "rmsNormalization" for RMSNormalization.
std::string camel_case(std::string_view name) {
  std::string camel(name);
  for (std::size_t i = 0; i < name.size() && is_capital(name[i]) && !starts_word(name, i); ++i) {
    camel[i] = to_small(name[i]);
  }
  return camel;
}

void complete_spelling(Op& op) {
  // com.microsoft.Attention is spelled as MicrosoftAttention would be.
  const std::string_view maker =
      op.name.starts_with(op.domain) ? op.domain.substr(op.domain.rfind('.') + 1) : "";
  const std::string words = text("{}{}", maker, op.node_type());
  auto& [python, cpp, javascript] = op.spelling;
  if (python.empty()) python = snake_case(words);
  if (cpp.empty()) cpp = python;
  if (javascript.empty()) javascript = camel_case(words);
}

struct Registry {
  std::vector<Op> ops;
  std::unordered_map<std::string_view, const Op*> by_name;
  std::multimap<std::string_view, const Op*> by_node_type;
};

const Registry& registry() {
  static const Registry all = [] {
    Registry made;
    for (std::vector<Op>& family : op_families()) {
      std::ranges::move(family, std::back_inserter(made.ops));
    }
    add_bfloat16(made.ops);
    std::ranges::sort(made.ops, {}, &Op::name);
    for (Op& op : made.ops) {
      complete_spelling(op);
      made.by_node_type.emplace(op.node_type(), &op);
      if (!made.by_name.emplace(op.name, &op).second) {
        fail(ErrorKind::internal, "two operators are named {}", op.name);
      }
    }
    return made;
  }();
  return all;
}

bool serves(Opsets opsets, Int opset) { return opsets.first <= opset && opset <= opsets.last; }

}  // namespace

const std::vector<Op>& all_ops() { return registry().ops; }

const Op* find_op(std::string_view name) {
  const auto& by_name = registry().by_name;
  if (const auto found = by_name.find(name); found != by_name.end()) return found->second;
  const std::size_t dot = name.rfind('.');
  if (dot == std::string_view::npos) return nullptr;
  const std::string_view domain = name.substr(0, dot);
  const Op* op = find_op(name.substr(dot + 1));
  return op != nullptr && dot > 0 && (op->domain == domain || op->also_in == domain) ? op : nullptr;
}

const Op& op_named(std::string_view name) {
  if (const Op* op = find_op(name)) return *op;
  refuse("unknown operator \"{}\"; expected one of {}", name, join(all_ops(), &Op::name));
}

const Op* find_op(std::string_view domain, std::string_view type, Int opset) {
  if (domain.empty()) domain = kOnnx;
  if (domain == kWgk) return nullptr;
  for (auto [each, end] = registry().by_node_type.equal_range(type); each != end; ++each) {
    const Op& op = *each->second;
    if (op.domain == domain ? serves(op.opsets, opset) : op.also_in == domain) return &op;
  }
  return nullptr;
}

void check_opset(std::string_view domain, Int opset) {
  if (domain.empty()) domain = kOnnx;
  for (const auto& [known, opsets] : kModelDomains) {
    if (known != domain || serves(opsets, opset)) continue;
    fail(ErrorKind::unsupported, "it uses operator set {} of {}; expected {} to {}", opset, domain,
         opsets.first, opsets.last);
  }
}

std::size_t adapt_node(const Op& op, Int opset, std::span<const std::string_view> inputs,
                       std::span<const std::string_view> outputs, Attributes& attributes) {
  if (op.attribute(kOpset) != nullptr) attributes.emplace(kOpset, opset);
  const AttributeSpec* count = op.attribute(kOutputCount);
  // Where there may be any number of outputs, the unnamed ones still take their share.
  if (count == nullptr || count->fallback) {
    while (outputs.size() > 1 && outputs.back().empty())
      outputs = outputs.first(outputs.size() - 1);
  }
  bool listed = attributes.contains(op.lists_outputs);
  for (std::size_t i = 0; i < std::min(inputs.size(), op.inputs.size()); ++i) {
    listed = listed || (op.inputs[i].name == op.lists_outputs && !inputs[i].empty());
  }
  if (count != nullptr && !listed) attributes.emplace(kOutputCount, Int(outputs.size()));
  return outputs.size();
}

std::string snake_case(std::string_view name) {
  std::string joined(name);
  for (const std::string_view word : kWholeWords) {
    const std::size_t at = joined.find(word);
    for (std::size_t i = 1; at != std::string::npos && i < word.size(); ++i) {
      joined[at + i] = to_small(word[i]);
    }
  }
  std::string snake;
  for (std::size_t i = 0; i < joined.size(); ++i) {
    if (starts_word(joined, i)) snake += '_';
    snake += to_small(joined[i]);
  }
  return snake;
}

}  // namespace wgk
