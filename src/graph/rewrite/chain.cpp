#include <algorithm>
#include <map>

#include "graph/rewrite/rules.h"
#include "ops/elementwise/fusion.h"
#include "ops/registry.h"

namespace wgk::graph {
namespace {

/// With the output, WebGPU's default number of storage bindings.
constexpr std::size_t kMostInputs = 7;
constexpr std::size_t kMostLinks = 16;

/// The steps of a chain in their order, and how often it reads each value from outside.
struct Chain {
  std::vector<const Step*> steps;
  std::map<ValueId, Int> reads;

  void prepend(const Step& step) {
    steps.insert(steps.begin(), &step);
    reads.erase(step.outputs[0]);
    for (const ValueId input : step.inputs) ++reads[input];
  }
};

/// Each operand as `describe` has it, and empty where it is left out.
template <class T, class Describe>
std::vector<std::optional<T>> described(const Step& step, Describe describe) {
  std::vector<std::optional<T>> operands;
  for (const ValueId operand : step.operands) {
    operands.push_back(operand == kNoValue ? std::nullopt : std::optional<T>(describe(operand)));
  }
  return operands;
}

bool can_fuse(const Editor& editor, const Step& step) {
  const auto dtype_of = [&](ValueId value) { return editor.type(value).dtype; };
  return elementwise::can_fuse(*step.op, step.call.attributes, described<DType>(step, dtype_of));
}

/// The chain with one more step, whose result only it reads.
std::optional<Chain> extended(const Editor& editor, const Chain& chain) {
  const Int size = chain.steps.back()->call.outputs[0].size();
  for (const auto& [value, reads] : chain.reads) {
    const Step* step = editor.maker(value);
    // A result that is broadcast would be computed again for each copy.
    if (step == nullptr || reads != editor.uses(value) || editor.type(value).size() != size ||
        !can_fuse(editor, *step)) {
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
  if (!can_fuse(editor, last)) return;
  Chain chain;
  chain.prepend(last);
  while (chain.steps.size() < kMostLinks) {
    std::optional<Chain> longer = extended(editor, chain);
    if (!longer) break;
    chain = std::move(*longer);
  }
  if (chain.steps.size() == 1) return;

  std::vector<ValueId> inputs;
  std::map<ValueId, std::size_t> numbers;
  for (const auto& [value, reads] : chain.reads) {
    numbers.emplace(value, numbers.size());
    inputs.emplace_back(value);
  }
  std::vector<elementwise::Link> links;
  for (const Step* step : chain.steps) {
    const auto number_of = [&](ValueId value) { return numbers.at(value); };
    links.push_back({step->op, step->call.attributes, described<std::size_t>(*step, number_of)});
    numbers.emplace(step->outputs[0], numbers.size());
  }
  editor.replace(last, op_named("Elementwise"), elementwise::chain_attributes(links), inputs);
}

}  // namespace wgk::graph
