#pragma once

// NonMaxSuppression, and the operator that counts its results.

#include <optional>

#include "core/op.h"

namespace wgk::suppress {

struct Suppression {
  Int batches = 0;
  Int classes = 0;
  Int boxes = 0;
  /// For each class of each batch, and at most `boxes`.
  Int most_kept = 0;
  bool centred = false;
  float iou_threshold = 0;
  std::optional<float> score_threshold;

  [[nodiscard]] Int lists() const { return batches * classes; }
};

/// The contract, but for the count.
Suppression describe(const Call& call);

void plan_count(Planner& planner);
void plan_indices(Planner& planner);

/// Of both operators.
void reference(const Call& call, Arrays inputs, std::span<Array> outputs);
Distribution distribution(const Call& call, std::size_t input);
Sample sample(const Op& op, Rng& rng);

}  // namespace wgk::suppress
