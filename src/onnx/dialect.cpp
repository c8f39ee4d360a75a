#include "onnx/dialect.h"

#include <algorithm>
#include <array>
#include <map>

#include "core/text.h"
#include "ops/registry.h"

namespace wgk::onnx {
namespace {

/// Older sets broadcast by other rules, and a newer one may change any operator.
constexpr Int kFirstOpset = 7;
constexpr Int kLastOpset = 29;

constexpr std::string_view kMicrosoft = "com.microsoft";
/// These exist only in ONNX Runtime's domain, which also has a Gelu like ONNX's.
constexpr std::array<std::string_view, 4> kMicrosoftOps{
    "FusedMatMul", "MatMulNBits", "SkipLayerNormalization", "TransposeMatMul"};

void check_opset(const Outline& outline, std::string_view domain) {
  const std::string_view name = domain.empty() ? "ai.onnx" : domain;
  const auto found = outline.opsets.find(domain);
  if (found == outline.opsets.end()) {
    refuse("the file is cut short or damaged (it imports no operator set for {})", name);
  }
  const Int first = domain.empty() ? kFirstOpset : 1;
  const Int last = domain.empty() ? kLastOpset : 1;
  if (found->second < first || found->second > last) {
    fail(ErrorKind::unsupported, "it uses operator set {} of {}; expected {} to {}", found->second,
         name, first, last);
  }
}

}  // namespace

const Op* op_for(const Node& node) {
  const bool microsoft = std::ranges::count(kMicrosoftOps, node.op) > 0;
  const bool in_domain = node.domain.empty()
                             ? !microsoft
                             : node.domain == kMicrosoft && (microsoft || node.op == "Gelu");
  return in_domain ? find_op(node.op) : nullptr;
}

void check_support(const Outline& outline) {
  std::map<std::string, Int> missing;
  for (const Node& node : outline.nodes) {
    if (op_for(node) != nullptr) continue;
    ++missing[text("{}{}{}", node.domain, node.domain.empty() ? "" : ".", node.op)];
  }
  if (!missing.empty()) {
    fail(ErrorKind::unsupported,
         "it uses operators that wgk lacks: {}. `wgk ops` lists those it has",
         join(missing, [](const auto& op) {
           return text("{} ({} node{})", op.first, op.second, op.second == 1 ? "" : "s");
         }));
  }
  for (const Node& node : outline.nodes) check_opset(outline, node.domain);
}

void adapt(Network::Operation& operation, Int opset) {
  const Op& op = *operation.op;
  if (op.attribute(kOpset) != nullptr) operation.attributes.emplace(kOpset, opset);
  auto& outputs = operation.outputs;
  // Split's unnamed outputs still take their share.
  while (op.name != "Split" && outputs.size() > 1 && !outputs.back()) outputs.pop_back();
  const bool sizes_given =
      op.name == "Split" && (operation.attributes.contains("split") ||
                             (operation.inputs.size() > 1 && operation.inputs[1]));
  if (op.attribute(kOutputCount) != nullptr && !sizes_given) {
    operation.attributes.emplace(kOutputCount, std::ssize(outputs));
  }
}

}  // namespace wgk::onnx
