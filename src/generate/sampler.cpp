#include "generate/sampler.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/text.h"
#include "onnx/node_writer.h"

namespace wgk::generate {
namespace {

using graph::ValueId;
using onnx::NodeWriter;

/// So that a draw times any float32 stays below it.
constexpr unsigned kDrawBits = 22;

void check(const Sampling& sampling) {
  if (!(sampling.temperature >= 0) || std::isinf(sampling.temperature)) {
    refuse("temperature is {}; expected a number of 0 or more", sampling.temperature);
  }
  if (sampling.top_k < 0) refuse("top_k is {}; expected 1 or more, or 0 for all", sampling.top_k);
  if (std::isnan(sampling.top_p) || sampling.top_p <= 0 || sampling.top_p > 1) {
    refuse("top_p is {}; expected more than 0 and at most 1", sampling.top_p);
  }
}

ValueId first_largest(NodeWriter& writer, ValueId row) {
  return writer.call("ArgMax", {row}, {{"axis", Int{1}}});
}

ValueId element_at(NodeWriter& writer, ValueId row, ValueId index) {
  return writer.call("GatherElements", {row, index}, {{"axis", Int{1}}});
}

/// The first place where the running sum of the probabilities passes `draw` of what may be drawn.
ValueId drawn_place(NodeWriter& writer, ValueId logits, ValueId draw, const Sampling& sampling) {
  const auto number = [&](double value) { return writer.scalar(DType::float32, value); };
  const ValueId wide = writer.call("Cast", {logits}, {{"to", "float32"}});
  // With the largest at 0, no temperature can make it overflow.
  const ValueId shifted = writer.call("Sub", {wide, writer.call("ReduceMax", {wide})});
  const double temperature = std::clamp(sampling.temperature, 1e-30, 1e30);
  const ValueId weights = writer.call("Exp", {writer.call("Div", {shifted, number(temperature)})});
  const ValueId sums = writer.call("CumSum", {weights, writer.scalar(DType::int64, 1)});
  ValueId mass = writer.call("ReduceMax", {sums});
  if (sampling.top_p < 1) {
    const ValueId enough =
        writer.call("GreaterOrEqual", {sums, writer.call("Mul", {mass, number(sampling.top_p)})});
    mass = writer.call("ReduceMin", {writer.call("Where", {enough, sums, mass})});
  }
  const ValueId passed = writer.call("Greater", {sums, writer.call("Mul", {mass, draw})});
  // A parallel sum may rise by a rounding at a token that has no chance.
  const ValueId possible =
      writer.call("And", {passed, writer.call("Greater", {weights, number(0)})});
  return first_largest(writer, writer.call("Cast", {possible}, {{"to", "float32"}}));
}

ValueId drawn_token(NodeWriter& writer, ValueId logits, ValueId draw, const Sampling& sampling) {
  if (sampling.temperature == 0 || sampling.top_k == 1) return first_largest(writer, logits);
  if (sampling.top_k == 0 && sampling.top_p == 1)
    return drawn_place(writer, logits, draw, sampling);
  ValueId count = writer.call("Shape", {logits}, {{"start", Int{1}}});
  if (sampling.top_k > 0) {
    const auto most = static_cast<double>(std::min(sampling.top_k, kMaxElements));
    count = writer.call("Min", {count, writer.scalar(DType::int64, most)});
  }
  const std::vector<ValueId> best = writer.call_giving(2, "TopK", {logits, count});
  return element_at(writer, best[1], drawn_place(writer, best[0], draw, sampling));
}

}  // namespace

Sampler::Sampler(const std::shared_ptr<graph::Context>& context, const Sampling& sampling)
    : seed_(sampling.seed) {
  check(sampling);
  graph::Graph graph;
  NodeWriter writer(graph, graph.main, "sampler");
  const ValueId logits = graph.add_value();
  const ValueId draw = graph.add_value();
  const ValueId token = drawn_token(writer, logits, draw, sampling);
  // A NaN anywhere makes the maximum one.
  const ValueId largest = writer.call("ReduceMax", {logits});
  const ValueId broken =
      writer.call("Or", {writer.call("IsNaN", {largest}), writer.call("IsInf", {largest})});
  const ValueId checked = writer.call("Where", {broken, writer.scalar(DType::int64, -1), token});
  routine_ = std::make_shared<graph::Routine>(context, graph, std::vector{logits, draw},
                                              std::vector{token, checked});
}

Sampler::Drawn Sampler::draw(const Value& logits, Int position) const {
  Array share({.dtype = DType::float32});
  const std::uint64_t bits = random_bits(seed_, static_cast<std::uint64_t>(position));
  share.set_real(0, std::ldexp(static_cast<double>(bits >> (64 - kDrawBits)), -int{kDrawBits}));
  std::vector<Value> results =
      graph::Run(routine_, {{.tensor = logits}, graph::on_host(std::move(share))})
          .finish()
          .results();
  return {std::move(results[0]), std::move(results[1])};
}

}  // namespace wgk::generate
