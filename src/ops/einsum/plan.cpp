#include <algorithm>

#include "core/dtype.h"
#include "core/text.h"
#include "ops/compose.h"
#include "ops/einsum/einsum.h"

namespace wgk::einsum {
namespace {

/// The result of a call that is not planned yet, so that the last one can write the output.
struct Pending {
  Labels labels;
  /// Empty where the operand is its one input.
  std::string_view op;
  Attributes attributes;
  std::vector<std::optional<ShapedSlot>> inputs;
};

class Composer {
 public:
  explicit Composer(Planner& planner)
      : planner_(&planner), equation_(equation_of(planner.call())) {}

  void run() {
    const Call& call = planner_->call();
    const bool widens = call.inputs[0].dtype == DType::float16 && rounds_twice();
    std::vector<Pending> operands;
    for (std::size_t i = 0; i < call.inputs.size(); ++i) {
      Pending& operand = operands.emplace_back(
          diagonal({.labels = equation_.inputs[i], .inputs = {planner_->shaped_input(i)}}));
      if (widens) operand = cast(operand, "float32");
    }
    for (const auto& [a, b, needed, products] : contractions(equation_)) {
      const Pending left = summed(operands[a], needed + operands[b].labels);
      operands.push_back(product(left, summed(operands[b], needed + left.labels), needed));
      for (const std::size_t gone : {b, a}) {
        operands.erase(operands.begin() + static_cast<std::ptrdiff_t>(gone));
      }
    }
    Pending result = ordered(summed(operands[0], equation_.output), equation_.output);
    if (widens) result = cast(result, "float16");
    if (result.op.empty()) result = {{}, "Expand", {{"shape", Shape{}}}, result.inputs};
    compose(*planner_, result.op, result.attributes, result.inputs, {planner_->output()});
  }

 private:
  [[nodiscard]] bool rounds_twice() const {
    const std::vector<Labels>& inputs = equation_.inputs;
    if (inputs.size() != 2) return inputs.size() > 2;
    return !without(inputs[0] + inputs[1], equation_.output + common(inputs[0], inputs[1])).empty();
  }

  /// With an axis for each group of labels.
  ShapedSlot planned(const Pending& x, const std::vector<Labels>& groups) {
    Shape shape;
    for (const Labels& group : groups) shape.push_back(count(equation_.shape_of(group)));
    return slot_of(x).shaped(shape);
  }

  Slot slot_of(const Pending& x) {
    return x.op.empty() ? x.inputs[0]->slot
                        : compose(*planner_, x.op, x.attributes, x.inputs)[0].slot;
  }

  Pending cast(const Pending& x, const std::string& dtype) {
    return {x.labels, "Cast", {{"to", dtype}}, {planned(x, {x.labels})}};
  }

  /// Labels that stay neighbours move as one axis.
  Pending ordered(const Pending& x, const Labels& labels) {
    if (x.labels == labels) return x;
    Labels unused = x.labels;
    // For each run: where it starts, and its place in the result.
    std::vector<std::pair<std::size_t, std::size_t>> runs;
    std::size_t next = Labels::npos;
    for (const char label : labels) {
      const std::size_t at = unused.find(label);
      unused[at] = 0;
      if (at != next) runs.emplace_back(at, runs.size());
      next = at + 1;
    }
    std::ranges::sort(runs);
    std::vector<Labels> groups;
    Shape perm(runs.size());
    for (std::size_t i = 0; i < runs.size(); ++i) {
      const std::size_t end = i + 1 < runs.size() ? runs[i + 1].first : labels.size();
      groups.push_back(x.labels.substr(runs[i].first, end - runs[i].first));
      perm[runs[i].second] = static_cast<Int>(i);
    }
    return {labels, "Transpose", {{"perm", perm}}, {planned(x, groups)}};
  }

  /// Where two axes of size n are neighbours, their diagonal is every (n + 1)th element.
  Pending diagonal(Pending x) {
    for (const char label : without(x.labels, "")) {
      const Labels twice(2, label);
      while (x.labels.find(label) != x.labels.rfind(label)) {
        Labels rest = x.labels;
        for (int i = 0; i < 2; ++i) rest.erase(rest.rfind(label), 1);
        const Int size = equation_.size_of(label);
        x = {rest + label,
             "Slice",
             {{"starts", Shape{0}},
              {"ends", Shape{size * size}},
              {"axes", Shape{1}},
              {"steps", Shape{size + 1}}},
             {planned(ordered(x, rest + twice), {rest, twice})}};
      }
    }
    return x;
  }

  /// Over the labels that are not `needed`.
  Pending summed(const Pending& x, const Labels& needed) {
    const Labels kept = common(x.labels, needed);
    if (kept == x.labels) return x;
    Shape axes;
    for (const char label : without(x.labels, needed)) {
      axes.push_back(static_cast<Int>(x.labels.find(label)));
    }
    return {kept, "ReduceSum", {{"axes", axes}}, {slot_of(x).shaped(equation_.shape_of(x.labels))}};
  }

  /// As [batch, rows, columns], or transposed where that spares a copy.
  ShapedSlot matrices(const Pending& x, const std::vector<Labels>& groups, std::string_view flag,
                      Attributes& attributes) {
    const bool real = is_float(planner_->output().dtype);
    if (real && x.labels == groups[0] + groups[2] + groups[1]) {
      attributes.emplace(flag, Int{1});
      return planned(x, {groups[0], groups[2], groups[1]});
    }
    return planned(ordered(x, join(groups, {}, "")), groups);
  }

  Pending product(const Pending& a, const Pending& b, const Labels& needed) {
    const Labels batch = common(common(a.labels, b.labels), needed);
    const Labels m = without(a.labels, b.labels);
    const Labels n = without(b.labels, a.labels);
    if (!m.empty() && !n.empty() && equation_.output == batch + n + m) return product(b, a, needed);
    const Labels k = without(a.labels, batch + m);
    if (k.empty()) {
      return {batch + m + n,
              "Mul",
              {},
              {planned(ordered(a, batch + m), {batch, m, ""}),
               planned(ordered(b, batch + n), {batch, "", n})}};
    }
    Pending result{batch + m + n, is_float(planner_->output().dtype) ? "FusedMatMul" : "MatMul"};
    result.inputs = {matrices(a, {batch, m, k}, "transA", result.attributes),
                     matrices(b, {batch, k, n}, "transB", result.attributes)};
    return result;
  }

  Planner* planner_;
  Equation equation_;
};

}  // namespace

void plan(Planner& planner) {
  const Call& call = planner.call();
  if (std::ranges::any_of(call.inputs, [](const TensorType& x) { return x.size() == 0; })) {
    const Attribute zero = to_attribute(Array({.dtype = planner.output().dtype}));
    compose(planner, "ConstantOfShape", {{"input", call.outputs[0].shape}, {"value", zero}}, {},
            {planner.output()});
    return;
  }
  Composer(planner).run();
}

}  // namespace wgk::einsum
