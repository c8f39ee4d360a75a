#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "graph/rewrite/rules.h"
#include "ops/registry.h"

namespace wgk::graph {
namespace {

bool gives_halves(const Step& step) { return step.call.outputs[0].dtype == DType::float16; }

bool is_arithmetic(const Step& step) {
  return gives_halves(step) && step.op->family == "elementwise" && !step.is("Cast") &&
         !step.is("CastLike");
}

bool is_statistic(const Step& step) {
  return gives_halves(step) && step.op->family == "reduce" && !step.is("ReduceMax") &&
         !step.is("ReduceMin");
}

/// Whether ordinary inputs may give a result past 65504.
bool grows(const Step* step) {
  return step != nullptr && gives_halves(*step) &&
         (step->is("Pow") || step->is("Exp") ||
          (step->is("Mul") && step->inputs[0] == step->inputs[1]));
}

class Widener {
 public:
  explicit Widener(Editor& editor) : editor_(&editor) {
    editor.apply(
        [&](Editor&, const Step& step) {
          if (is_arithmetic(step) || (step.is_view() && computed_on_.contains(step.outputs[0]))) {
            computed_on_.insert(step.inputs.begin(), step.inputs.end());
          }
        },
        true);
  }

  void visit(Step& step) {
    Int widest = -1;
    for (const ValueId input : step.inputs) {
      if (wide_.contains(input)) widest = std::max(widest, editor_->type(input).size());
    }
    const ValueId output = step.outputs[0];
    const bool starts = is_statistic(step) &&
                        (computed_on_.contains(output) || grows(editor_->maker(step.inputs[0])));
    const bool goes_on =
        widest >= 0 && (is_arithmetic(step) || is_statistic(step) || step.is_view());
    if (!starts && !goes_on) return;
    const ValueId wide = twin_of(step, step, true);
    // Once it is applied to the data, a statistic has done its work.
    const bool applied = !starts && editor_->type(output).size() > widest && is_scaling(step);
    if (editor_->replace(step, op_named("Cast"), {{"to", "float16"}}, {wide}) && !applied) {
      wide_.emplace(output, wide);
    }
  }

 private:
  static bool is_scaling(const Step& step) { return step.is("Mul") || step.is("Div"); }

  /// The same call in float32, just before `next`.
  ValueId twin_of(const Step& step, const Step& next, bool with_makers) {
    std::vector<ValueId> operands = step.operands;
    for (const std::size_t i : step.call.operand_index) {
      ValueId& operand = operands[i];
      const Step* maker = editor_->maker(operand);
      if (const auto found = wide_.find(operand); found != wide_.end()) {
        operand = found->second;
      } else if (with_makers && grows(maker)) {
        operand = twin_of(*maker, next, false);
      } else if (editor_->type(operand).dtype == DType::float16) {
        operand = editor_->insert(next, op_named("Cast"), {{"to", "float32"}}, {operand});
      }
    }
    return editor_->insert(next, *step.op, step.attributes, std::move(operands));
  }

  Editor* editor_;
  /// The values that arithmetic reads, perhaps through a view.
  std::unordered_set<ValueId> computed_on_;
  /// The float32 twin of each statistic.
  std::unordered_map<ValueId, ValueId> wide_;
};

}  // namespace

void widen_statistics(Editor& editor) {
  Widener widener(editor);
  editor.apply([&](Editor&, Step& step) { widener.visit(step); });
}

}  // namespace wgk::graph
