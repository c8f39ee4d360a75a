#pragma once

#include <chrono>
#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "generate/decoder.h"
#include "generate/sampler.h"

namespace wgk::generate {

/// The tokens so far, and the reply under way. It never waits, so JavaScript can drive it too:
/// while must_compute, call compute, read what that gives, and accept it. Then take a token.
///
/// The device runs several tokens ahead of the host, each from the one before. Those that the
/// caller never takes are forgotten.
class Conversation {
 public:
  Conversation(const onnx::Session& model, std::optional<Int> context) : decoder_(model, context) {}

  /// If it refuses, nothing has changed.
  void start(std::span<const Int> prompt, const Sampling& sampling);
  void rewind(Int length);

  [[nodiscard]] bool must_compute() const { return left_ > 0 && ahead_.empty(); }
  /// Enqueues a chunk of the prompt, and gives null. Or enqueues some steps, and gives their
  /// tokens.
  Value compute();
  void accept(const Array& drawn);
  /// Empty once the reply is over.
  std::optional<Int> take();

  [[nodiscard]] const std::vector<Int>& tokens() const { return tokens_; }
  [[nodiscard]] Int context() const { return decoder_.capacity(); }

 private:
  using Clock = std::chrono::steady_clock;

  Value uploaded(Int first, Int count) const;
  Value run_ahead(Value input);

  Decoder decoder_;
  std::vector<Int> tokens_;
  /// How many of them the cache is known to hold. What an error interrupts is read again.
  Int confirmed_ = 0;

  std::optional<Sampler> sampler_;
  Sampling sampling_;
  /// The most tokens still to give.
  Int left_ = 0;
  /// Drawn, and not taken yet.
  std::deque<Int> ahead_;
  /// Where the chunks so far have got to.
  Int enqueued_ = 0;
  Int batch_ = 1;
  Clock::time_point batch_began_;
};

}  // namespace wgk::generate
