#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "generate/decoder_ports.h"
#include "graph/run.h"
#include "onnx/session.h"

namespace wgk::generate {

/// A model with the cache of the tokens that it has read. Nothing here waits.
class Decoder {
 public:
  Decoder(const onnx::Session& model, std::optional<Int> context);

  /// Reads int64 [1, n] after the cached tokens, and gives the last one's logits.
  Value step(const Value& tokens);
  /// Forgets the tokens from `length` on.
  void truncate(Int length);

  [[nodiscard]] Int length() const { return length_; }
  [[nodiscard]] Int capacity() const { return capacity_; }
  [[nodiscard]] std::optional<Int> vocabulary() const { return ports_.vocabulary; }
  [[nodiscard]] const std::shared_ptr<graph::Context>& context() const { return context_; }

 private:
  std::shared_ptr<graph::Context> context_;
  DecoderPorts ports_;
  Int capacity_;
  Int length_ = 0;
  /// Empty where the routines write their own in place. They may be longer than `length_`.
  std::vector<Value> caches_;
  /// Each has its own plans, so a conversation's turns do not plan again.
  std::shared_ptr<const graph::Routine> for_one_;
  std::shared_ptr<const graph::Routine> for_several_;
};

}  // namespace wgk::generate
