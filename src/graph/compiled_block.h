#pragma once

#include <list>
#include <memory>

#include "graph/specialization.h"

namespace wgk::graph {

/// What the blocks of one model share.
struct Context {
  explicit Context(std::shared_ptr<Engine> device);

  std::shared_ptr<Engine> engine;
  Workspace workspace;
  /// False where WGK_FUSION is "off".
  bool fuses = true;
  /// Whether weights never change. A recording's are its caller's tensors, which may.
  bool owns_weights = true;
};

/// A block with its specializations. It seldom needs more than one.
class CompiledBlock {
 public:
  CompiledBlock(Context& context, Block block) : context_(&context), block_(std::move(block)) {}

  /// Does not wait. Any number of threads may call it.
  std::vector<Variable> run(std::span<const Variable> inputs, const BlockOptions& options);

 private:
  Specialization& specialization_for(std::span<const Variable> inputs);

  Context* context_;
  Block block_;
  Unstable unstable_;
  /// Oldest first, so that one odd run does not leave later ones with fewer fusions.
  std::list<Specialization> specializations_;
};

}  // namespace wgk::graph
