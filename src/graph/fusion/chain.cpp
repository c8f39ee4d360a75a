#include <algorithm>
#include <map>

#include "graph/fusion/rules.h"
#include "ops/elementwise/fusion.h"
#include "ops/registry.h"

namespace wgk::graph {
namespace {

/// With the output, WebGPU's default number of storage bindings.
constexpr std::size_t kMostInputs = 7;
constexpr std::size_t kMostLinks = 16;

/// The steps of a chain in their order, and how often it reads each wire from outside.
struct Chain {
  std::vector<const Step*> steps;
  std::map<Wire, Int> reads;

  void prepend(const Step& step) {
    steps.insert(steps.begin(), &step);
    reads.erase(step.outputs[0]);
    for (const Wire input : step.inputs) ++reads[input];
  }
};

/// The call's inputs in their operator's order, each as `value_of(its index)`.
template <class T, class ValueOf>
std::vector<std::optional<T>> in_places(const Call& call, ValueOf value_of) {
  std::vector<std::optional<T>> places;
  for (std::size_t i = 0; i < call.inputs.size(); ++i) {
    places.resize(call.operand_index[i]);
    places.emplace_back(value_of(i));
  }
  return places;
}

bool can_fuse(const Call& call) {
  const auto dtype_of = [&](std::size_t i) { return call.inputs[i].dtype; };
  return elementwise::can_fuse(*call.op, call.attributes, in_places<DType>(call, dtype_of));
}

/// The chain with one more step, whose result only it reads.
std::optional<Chain> extended(const Editor& editor, const Chain& chain) {
  const Int size = chain.steps.back()->call.outputs[0].size();
  for (const auto& [wire, reads] : chain.reads) {
    const Step* step = editor.maker(wire);
    // A result that is broadcast would be computed again for each copy.
    if (step == nullptr || reads != editor.uses(wire) || editor.type(wire).size() != size ||
        !can_fuse(step->call)) {
      continue;
    }
    Chain longer = chain;
    longer.prepend(*step);
    if (longer.reads.size() <= kMostInputs) return longer;
  }
  return std::nullopt;
}

}  // namespace

void fuse_chain(Editor& editor, Step& last) {
  if (!can_fuse(last.call)) return;
  Chain chain;
  chain.prepend(last);
  while (chain.steps.size() < kMostLinks) {
    std::optional<Chain> longer = extended(editor, chain);
    if (!longer) break;
    chain = std::move(*longer);
  }
  if (chain.steps.size() == 1) return;

  Operands inputs;
  std::map<Wire, std::size_t> numbers;
  for (const auto& [wire, reads] : chain.reads) {
    numbers.emplace(wire, numbers.size());
    inputs.emplace_back(wire);
  }
  std::vector<elementwise::Link> links;
  for (const Step* step : chain.steps) {
    const auto number_of = [&](std::size_t i) { return numbers.at(step->inputs[i]); };
    links.push_back(
        {step->call.op, step->call.attributes, in_places<std::size_t>(step->call, number_of)});
    numbers.emplace(step->outputs[0], numbers.size());
  }
  editor.replace(last, op_named("Elementwise"), elementwise::chain_attributes(links), inputs);
}

}  // namespace wgk::graph
