#include "onnx/dialect.h"

#include <map>

#include "core/text.h"
#include "ops/registry.h"

namespace wgk::onnx {

const Op* op_for(const Outline& outline, const Node& node) {
  const auto opset = outline.opsets.find(node.domain);
  return find_op(node.domain, node.op, opset == outline.opsets.end() ? 1 : opset->second);
}

void check_support(const Outline& outline) {
  std::map<std::string, Int> missing;
  for (const Node& node : outline.nodes) {
    if (op_for(outline, node) != nullptr) continue;
    ++missing[text("{}{}{}", node.domain, node.domain.empty() ? "" : ".", node.op)];
  }
  if (!missing.empty()) {
    fail(ErrorKind::unsupported,
         "it uses operators that wgk lacks: {}. `wgk ops` lists those it has",
         join(missing, [](const auto& op) {
           return text("{} ({} node{})", op.first, op.second, op.second == 1 ? "" : "s");
         }));
  }
  for (const Node& node : outline.nodes) {
    const auto opset = outline.opsets.find(node.domain);
    if (opset == outline.opsets.end()) {
      refuse("the file is cut short or damaged (it imports no operator set for {})",
             node.domain.empty() ? kOnnx : node.domain);
    }
    check_opset(node.domain, opset->second);
  }
}

}  // namespace wgk::onnx
