#include "wgk/generator.h"

#include <mutex>

#include "api/access.h"
#include "core/text.h"
#include "generate/conversation.h"

namespace wgk {

struct Generator::State {
  State(const onnx::Session& model, std::optional<Int> context) : conversation(model, context) {}

  /// Runs `work` under the lock.
  template <class Work>
  static auto with(const std::shared_ptr<State>& state, const Work& work) {
    if (!state) refuse("this Generator was moved from");
    const std::scoped_lock lock(state->mutex);
    return work(state->conversation);
  }

  std::mutex mutex;
  generate::Conversation conversation;
};

Generator::Generator(const Model& model, std::optional<std::int64_t> context)
    : state_(std::make_shared<State>(ModelAccess::session(model), context)) {}

void Generator::start(std::span<const std::int64_t> prompt, const Sampling& sampling) {
  State::with(state_, [&](generate::Conversation& it) { it.start(prompt, sampling); });
}

std::optional<std::int64_t> Generator::next(const std::function<void()>& poll) {
  // The lock is free while `poll` runs.
  const auto ready = [](generate::Conversation& it) {
    if (!it.must_compute()) return true;
    if (const Value drawn = it.compute()) it.accept(drawn->engine->download(*drawn));
    return false;
  };
  while (!State::with(state_, ready)) {
    if (poll) poll();
  }
  return State::with(state_, [](generate::Conversation& it) { return it.take(); });
}

std::vector<std::int64_t> Generator::tokens() const {
  return State::with(state_, [](const generate::Conversation& it) { return it.tokens(); });
}

std::int64_t Generator::context() const {
  return State::with(state_, [](const generate::Conversation& it) { return it.context(); });
}

void Generator::rewind(std::int64_t length) {
  State::with(state_, [&](generate::Conversation& it) { it.rewind(length); });
}

}  // namespace wgk
