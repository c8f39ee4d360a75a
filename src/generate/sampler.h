#pragma once

#include <memory>

#include "graph/run.h"
#include "wgk/generator.h"

namespace wgk::generate {

/// Chooses a token on the device, so that the next step need not wait for the host.
class Sampler {
 public:
  /// Refuses settings that make no sense.
  Sampler(const std::shared_ptr<graph::Context>& context, const Sampling& sampling);

  struct Drawn {
    /// int64 [1, 1]
    Value token;
    /// The same, but -1 where the logits are not numbers.
    Value checked;
  };

  /// `logits` is [1, vocabulary]. The draw depends only on them, the seed and `position`.
  [[nodiscard]] Drawn draw(const Value& logits, Int position) const;

 private:
  std::shared_ptr<const graph::Routine> routine_;
  std::uint64_t seed_;
};

}  // namespace wgk::generate
