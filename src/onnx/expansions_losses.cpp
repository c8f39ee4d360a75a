#include "core/text.h"
#include "onnx/expansions.h"

namespace wgk::onnx {
namespace {

/// Inputs 1 and 2 are the labels and the weights of the classes.
ValueId negative_log_likelihood(Expander& e, ValueId log_probabilities) {
  const std::string& reduction = e.settings().string("reduction");
  if (reduction != "none" && reduction != "sum" && reduction != "mean") {
    refuse("reduction is \"{}\"; expected none, sum or mean", reduction);
  }
  const ValueId given = e.call("Cast", {e.input(1)}, {{"to", "int64"}});
  const ValueId ignored =
      e.settings().has("ignore_index")
          ? e.call("Equal", {given, e.integer(e.settings().integer("ignore_index"))})
          : kNoValue;
  const auto or_zero = [&](ValueId x) {
    if (ignored == kNoValue) return x;
    return e.call("Where", {ignored, e.call("CastLike", {e.integer(0), x}), x});
  };
  // A gather would count a negative label from the end. This one it reports as out of range.
  const ValueId classes = e.call("Squeeze", {e.size(log_probabilities, 1)});
  const ValueId labels = or_zero(e.call(
      "Where", {e.call("Less", {given, e.integer(0)}), e.call("Sub", {given, classes}), given}));

  const ValueId indices = e.reshaped(
      labels, {e.size(log_probabilities, 0), e.integers({1}), e.sizes(log_probabilities, 2)});
  const ValueId picked = e.call("GatherElements", {log_probabilities, indices}, {{"axis", Int{1}}});
  const ValueId weights = e.has_input(2)
                              ? e.widened(e.call("Gather", {e.input(2), labels}))
                              : e.call("Expand", {e.scalar(DType::float32, 1), e.sizes(labels)});
  ValueId loss = e.widened(e.call("Neg", {e.reshaped(picked, {e.sizes(labels)})}));
  loss = or_zero(e.has_input(2) ? e.call("Mul", {loss, weights}) : loss);

  const auto sum = [&](ValueId x) { return e.call("ReduceSum", {x}, {{"keepdims", Int{0}}}); };
  if (reduction != "none") loss = sum(loss);
  if (reduction == "mean") loss = e.call("Div", {loss, sum(or_zero(weights))});
  return e.call("CastLike", {loss, log_probabilities});
}

}  // namespace

std::vector<Expansion> loss_expansions() {
  const std::vector<AttributeSpec> attributes{
      {"ignore_index"}, {"reduction", AttributeKind::string, std::string("mean")}};
  return {{"NegativeLogLikelihoodLoss",
           {{"input"}, {"target"}, {"weight", InputKind::optional}},
           attributes,
           [](Expander& e) { return std::vector{negative_log_likelihood(e, e.input(0))}; }},
          {"SoftmaxCrossEntropyLoss",
           {{"scores"}, {"labels"}, {"weights", InputKind::optional}},
           attributes,
           [](Expander& e) {
             const ValueId logs = e.call("LogSoftmax", {e.input(0)}, {{"axis", Int{1}}});
             return std::vector{negative_log_likelihood(e, logs), logs};
           }}};
}

}  // namespace wgk::onnx
