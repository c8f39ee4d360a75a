// x * cos + rotate_half(x) * sin, as Hugging Face's decoders rotate their heads.

#include "graph/rewrite/attention_operand.h"
#include "graph/rewrite/rules.h"
#include "ops/registry.h"
#include "ops/strided/strided.h"

namespace wgk::graph {
namespace {

/// Whether `part` is the first half of the features of `x`, or the `second`, in the traced run.
bool is_half(Editor& editor, ValueId part, ValueId x, bool second) {
  const Step* slice = editor.maker(part, "Slice");
  if (slice == nullptr || slice->inputs[0] != x) return false;
  const std::vector<strided::Range> ranges = strided::ranges(slice->call);
  const Int start = second ? editor.type(x).shape[3] / 2 : 0;
  return ranges[3].start == start &&
         std::ranges::all_of(ranges, [](const strided::Range& range) { return range.step == 1; });
}

bool are_halves(Editor& editor, ValueId low, ValueId high, ValueId x) {
  const Step* split = editor.maker(low, "Split");
  const bool parts = split != nullptr
                         ? split->inputs[0] == x && split->outputs == std::vector{low, high}
                         : is_half(editor, low, x, false) && is_half(editor, high, x, true);
  const auto halve = [](const Assumption::Facts& it) {
    const Shape& whole = it.now[2].type.shape;
    return whole[3] == it.traced[2].type.shape[3] && it.now[0].type == it.now[1].type &&
           has_shape(it.now[0], {whole[0], whole[1], whole[2], whole[3] / 2});
  };
  return parts && editor.assume({{low, high, x}, halve});
}

/// Whether `turned` is the second half of each head of `x`, negated, and then the first.
bool turns_halves(Editor& editor, ValueId turned, ValueId x) {
  const Step* join = editor.maker(turned, "Concat");
  if (join == nullptr || join->inputs.size() != 2 || editor.type(x).rank() != 4) return false;
  const Step* negation = editor.maker(join->inputs[0], "Neg");
  return negation != nullptr && editor.type(turned) == editor.type(x) &&
         are_halves(editor, join->inputs[1], negation->inputs[0], x);
}

}  // namespace

void fuse_rotation(Editor& editor, Step& last) {
  if (!last.is("Add")) return;
  for (const auto& [straight, across] : either_way(&last)) {
    for (const auto& [x, cos] : either_way(editor.maker(straight, "Mul"))) {
      for (const auto& [turned, sin] : either_way(editor.maker(across, "Mul"))) {
        if (!turns_halves(editor, turned, x)) continue;
        const Step* transpose = editor.maker(x, "Transpose");
        const bool swaps = swaps_heads(transpose);
        editor.replace(last, op_named("FusedRotation"), {{"transposed", Int{swaps}}},
                       {swaps ? transpose->inputs[0] : x, cos, sin});
        return;
      }
    }
  }
}

}  // namespace wgk::graph
