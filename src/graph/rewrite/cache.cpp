#include "graph/rewrite/attention_operand.h"
#include "graph/rewrite/rules.h"
#include "ops/registry.h"

namespace wgk::graph {

void fuse_caches(Editor& editor, Step& last) {
  if (!last.is("FusedAttention")) return;
  const Shape in_order{0, 1, 2, 3};
  Attributes attributes = last.call.attributes;
  std::vector<ValueId> operands = last.operands;
  operands.resize(4, kNoValue);
  std::vector<ValueId> starts;
  for (const auto& [i, axes] : {std::pair(1U, "k_axes"), {2U, "v_axes"}}) {
    // Not `sole_maker`, which would assume that the start stays.
    const Step* append = editor.maker(operands[i]);
    if (append == nullptr || !append->is("AppendToCache") || editor.uses(operands[i]) != 1 ||
        last.call.integers(axes) != in_order) {
      return;
    }
    const std::optional<AttentionOperand> added =
        source_of(editor, {append->inputs[1], in_order}, {.dtype = last.call.outputs[0].dtype});
    if (!added) return;
    operands[i] = added->value;
    attributes[axes] = added->axes;
    operands.push_back(append->inputs[0]);
    starts.push_back(append->operands[2]);
  }
  if (starts[0] != starts[1]) return;
  operands.push_back(starts[0]);
  editor.replace(last, op_named("AppendingAttention"), attributes, operands);
}

}  // namespace wgk::graph
