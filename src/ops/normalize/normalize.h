#pragma once

// Every op of this family rescales each row of its input by two statistics of that row: the
// maximum and a sum of exponentials, or the mean and a sum of squares.

#include <optional>
#include <vector>

#include "core/op.h"

namespace wgk::normalize {

enum class Method : std::uint8_t { softmax, log_softmax, layer, root_mean_square, l1, l2 };

struct Normalization {
  Method method = Method::softmax;
  /// A row runs along `size`, which for a softmax may be a middle axis.
  AroundAxis rows{};
  double epsilon = 0;
  /// Inputs that broadcast to the first: `addends` join it first; `scale` and `shift` come last.
  std::vector<std::size_t> addends;
  /// Where not 0, the one addend is a list of rows, whatever its shape. Each serves this many
  /// neighbouring rows of the input, and then the list starts again.
  Int addend_repeats = 0;
  std::optional<std::size_t> scale;
  std::optional<std::size_t> shift;
  /// The outputs after the first, where the call asks for them. `sum` is the input with its
  /// addends.
  std::optional<std::size_t> mean;
  std::optional<std::size_t> inverse_deviation;
  std::optional<std::size_t> sum;
  /// Of the outputs that have one element for each row.
  Shape statistics_shape;

  [[nodiscard]] bool is_softmax() const { return method <= Method::log_softmax; }
  [[nodiscard]] bool is_norm() const { return method >= Method::l1; }
};

/// The contract of the whole family.
Normalization describe(const Call& call);
std::vector<TensorType> infer(const Call& call);

void reference(const Call& call, Arrays inputs, std::span<Array> outputs);
Tolerance rounding(const Call& call, Arrays inputs);

/// Those of every operator in the family.
std::vector<Variant> variants();
/// For Softmax alone.
Variant splits_variant();

/// Hardmax, which has the contract of `softmax`.
Op hardmax_op(Op softmax);

/// EmbedLayerNormalization, which looks its rows up first.
Op embed_op();

}  // namespace wgk::normalize
