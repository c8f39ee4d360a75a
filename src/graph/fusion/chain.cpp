#include <algorithm>
#include <map>

#include "graph/fusion/rules.h"
#include "ops/elementwise/fusion.h"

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

/// The chain with one more step, whose result only it reads.
std::optional<Chain> extended(const Editor& editor, const Chain& chain) {
  const Int size = chain.steps.back()->call.outputs[0].size();
  for (const auto& [wire, reads] : chain.reads) {
    const Step* step = editor.maker(wire);
    // A result that is broadcast would be computed again for each copy.
    if (step == nullptr || reads != editor.uses(wire) || editor.type(wire).size() != size ||
        !elementwise::can_fuse(step->call)) {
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
  if (!elementwise::can_fuse(last.call)) return;
  Chain chain;
  chain.prepend(last);
  while (chain.steps.size() < kMostLinks) {
    std::optional<Chain> longer = extended(editor, chain);
    if (!longer) break;
    chain = std::move(*longer);
  }
  if (chain.steps.size() == 1) return;

  Step fused;
  std::vector<TensorType> types;
  std::map<Wire, std::size_t> numbers;
  for (const auto& [wire, reads] : chain.reads) {
    numbers.emplace(wire, numbers.size());
    fused.inputs.push_back(wire);
    types.push_back(editor.type(wire));
  }
  std::vector<elementwise::Link> links;
  for (const Step* step : chain.steps) {
    links.push_back({.call = &step->call});
    for (const Wire input : step->inputs) links.back().operands.push_back(numbers.at(input));
    numbers.emplace(step->outputs[0], numbers.size());
  }
  fused.call = elementwise::fuse(types, links);
  editor.replace(last, std::move(fused));
}

}  // namespace wgk::graph
