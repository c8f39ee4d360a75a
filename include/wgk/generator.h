#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "wgk/model.h"

namespace wgk {

/// How one reply is chosen, and where it ends.
struct Sampling {
  /// The most tokens in the reply. By default, only a stop token or a full context ends it.
  std::optional<std::int64_t> max_tokens;
  /// Any of these is the reply's last token.
  std::vector<std::int64_t> stop;
  /// 0 always takes the likeliest token.
  double temperature = 0;
  /// Draws only from this many of the likeliest tokens. 0 means all.
  std::int64_t top_k = 0;
  /// And of those, only from the fewest whose probabilities add up to this.
  double top_p = 1;
  /// The same seed and conversation give the same reply on one device.
  std::uint64_t seed = 0;
};

/// One conversation with a language model, in token ids. Copies share one.
class Generator {
 public:
  /// `model` is a decoder as ONNX Runtime GenAI's builder or Optimum exports it. `context` is the
  /// most tokens in the conversation: by default 4,096, or the model's own limit if that is lower.
  explicit Generator(const Model& model, std::optional<std::int64_t> context = {});

  /// Adds `prompt` to the conversation, and begins a reply. It ends any earlier one.
  void start(std::span<const std::int64_t> prompt, const Sampling& sampling = {});
  /// Waits for the reply's next token, which joins the conversation. Empty once the reply is over.
  /// To cancel, stop asking. `poll` runs between the chunks of a prompt, and may throw.
  std::optional<std::int64_t> next(const std::function<void()>& poll = {});

  /// The prompts and replies so far.
  [[nodiscard]] std::vector<std::int64_t> tokens() const;
  [[nodiscard]] std::int64_t context() const;
  /// Ends any reply, and keeps only the first `length` tokens, which need not be read again.
  void rewind(std::int64_t length);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace wgk
