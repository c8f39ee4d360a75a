#include "generate/conversation.h"

#include <algorithm>
#include <limits>
#include <tuple>
#include <utility>

#include "core/text.h"
#include "ops/registry.h"

namespace wgk::generate {
namespace {

/// Enough rows to fill a GPU. It bounds the memory that a long prompt takes.
constexpr Int kChunk = 512;
/// Each read leaves the GPU idle for a moment, so several tokens share one, for as long as the
/// text still seems to flow.
constexpr Int kMostBatch = 16;
constexpr std::chrono::milliseconds kBatchTime(30);

bool draw_alike(const Sampling& a, const Sampling& b) {
  return std::tie(a.temperature, a.top_k, a.top_p, a.seed) ==
         std::tie(b.temperature, b.top_k, b.top_p, b.seed);
}

[[noreturn]] void refuse_full(Int context, std::string_view why) {
  fail(ErrorKind::unsupported,
       "the context of {} tokens is full: {}. Rewind the conversation, or give the generator a "
       "larger context",
       context, why);
}

}  // namespace

void Conversation::start(std::span<const Int> prompt, const Sampling& sampling) {
  if (prompt.empty() && tokens_.empty()) refuse("the prompt is empty; expected at least one token");
  if (sampling.max_tokens && *sampling.max_tokens < 0) {
    refuse("max_tokens is {}; expected 0 or more", *sampling.max_tokens);
  }
  const Int vocabulary = decoder_.vocabulary().value_or(kMaxElements);
  for (const Int token : prompt) {
    if (token < 0 || token >= vocabulary)
      refuse("token {} is unknown; expected 0 to {}", token, vocabulary - 1);
  }
  if (std::ssize(prompt) > context() - std::ssize(tokens_)) {
    refuse_full(context(),
                text("it holds {}, and the prompt has {}", tokens_.size(), prompt.size()));
  }
  if (!sampler_ || !draw_alike(sampling, sampling_))
    sampler_ = Sampler(decoder_.context(), sampling);
  rewind(std::ssize(tokens_));
  tokens_.insert(tokens_.end(), prompt.begin(), prompt.end());
  sampling_ = sampling;
  left_ = sampling.max_tokens.value_or(std::numeric_limits<Int>::max());
}

void Conversation::rewind(Int length) {
  if (length < 0 || length > std::ssize(tokens_)) {
    refuse("length is {}; expected 0 to {}, the tokens so far", length, tokens_.size());
  }
  tokens_.resize(static_cast<std::size_t>(length));
  enqueued_ = confirmed_ = std::min(confirmed_, length);
  ahead_.clear();
  left_ = 0;
  batch_ = 1;
}

Value Conversation::uploaded(Int first, Int count) const {
  const auto part =
      std::span(tokens_).subspan(static_cast<std::size_t>(first), static_cast<std::size_t>(count));
  return decoder_.context()->engine->upload({DType::int64, {1, count}}, std::as_bytes(part));
}

Value Conversation::compute() {
  const Int length = std::ssize(tokens_);
  if (length == context()) refuse_full(context(), "the reply has no room to go on");
  // The last token is always read, since its logits are not kept.
  const Int first = std::min(enqueued_, length - 1);
  confirmed_ = enqueued_ = std::min(confirmed_, first);
  decoder_.truncate(first);
  batch_began_ = Clock::now();
  if (length - first <= kChunk) return run_ahead(uploaded(first, length - first));
  decoder_.step(uploaded(first, kChunk));
  enqueued_ = decoder_.length();
  return nullptr;
}

Value Conversation::run_ahead(Value input) {
  const Int steps = std::min({batch_, left_, context() - std::ssize(tokens_)});
  std::vector<Value> drawn;
  while (std::ssize(drawn) < steps) {
    const Value logits = decoder_.step(input);
    Sampler::Drawn next = sampler_->draw(logits, decoder_.length());
    input = std::move(next.token);
    drawn.push_back(std::move(next.checked));
  }
  if (steps == 1) return drawn[0];
  return decoder_.context()->engine->call(op_named("Concat"), {{"axis", Int{1}}}, drawn)[0];
}

void Conversation::accept(const Array& drawn) {
  for (Int i = 0; i < drawn.size() && drawn.integer(i) >= 0; ++i)
    ahead_.push_back(drawn.integer(i));
  if (ahead_.empty()) {
    refuse(
        "the model's logits after {} tokens hold a NaN or an infinity; in float16, it may have "
        "overflowed",
        tokens_.size());
  }
  enqueued_ = confirmed_ = std::ssize(tokens_) + std::ssize(ahead_) - 1;
  const bool quick = Clock::now() - batch_began_ < kBatchTime / 2;
  batch_ = quick ? std::min(2 * batch_, kMostBatch) : batch_;
}

std::optional<Int> Conversation::take() {
  if (left_ == 0 || ahead_.empty()) return std::nullopt;
  tokens_.push_back(ahead_.front());
  ahead_.pop_front();
  left_ = std::ranges::count(sampling_.stop, tokens_.back()) > 0 ? 0 : left_ - 1;
  return tokens_.back();
}

}  // namespace wgk::generate
