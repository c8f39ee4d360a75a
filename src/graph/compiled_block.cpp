#include "graph/compiled_block.h"

#include <cstdlib>
#include <string_view>
#include <utility>

#include "core/text.h"
#include "graph/rewrite/rewrite.h"

namespace wgk::graph {
namespace {

constexpr std::size_t kMostSpecializations = 8;

}  // namespace

Context::Context(std::shared_ptr<Engine> device) : engine(std::move(device)) {
  const char* fusion = std::getenv("WGK_FUSION");  // NOLINT(concurrency-mt-unsafe): wgk sets none
  fuses = fusion == nullptr || std::string_view(fusion) != "off";
}

Specialization& CompiledBlock::specialization_for(std::span<const Variable> inputs) {
  for (Specialization& each : specializations_) {
    if (each.is_ready_for(inputs)) return each;
  }
  for (auto each = specializations_.begin(); each != specializations_.end();) {
    std::vector<ValueId> broken;
    try {
      if (each->prepare(inputs, broken)) return *each;
    } catch (const Error& error) {
      // Past a limit of the device, the nodes may still run one by one.
      if (error.kind() != ErrorKind::unsupported) throw;
    }
    unstable_.insert(broken.begin(), broken.end());
    each = broken.empty() ? std::next(each) : specializations_.erase(each);
  }

  Trace traced = trace(block_, inputs, unstable_);
  rewrite(traced, *context_->engine, unstable_, context_->fuses, context_->owns_weights);
  std::list<Specialization> added;
  std::vector<ValueId> broken;
  if (!added
           .emplace_back(*context_->engine, context_->workspace, std::move(traced),
                         context_->owns_weights)
           .prepare(inputs, broken)) {
    fail(ErrorKind::internal, "a graph does not fit the inputs that it was traced with");
  }
  if (specializations_.size() == kMostSpecializations) specializations_.pop_front();
  specializations_.splice(specializations_.end(), added);
  return specializations_.back();
}

std::vector<Variable> CompiledBlock::run(std::span<const Variable> inputs,
                                         const BlockOptions& options) {
  const std::scoped_lock lock(context_->workspace.mutex);
  return specialization_for(inputs).run(inputs, options);
}

}  // namespace wgk::graph
