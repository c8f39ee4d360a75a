#pragma once

// Every op of this family finds a centre and a spread of each line of its input, and rescales the
// line by them: the maximum and a sum of exponentials, or the mean and a sum of squares.

#include <optional>
#include <vector>

#include "core/op.h"

namespace wgk::normalize {

enum class Method : std::uint8_t { softmax, log_softmax, layer, root_mean_square };

struct Normalization {
  Method method = Method::softmax;
  /// A line runs along `size`.
  AroundAxis lines{};
  double epsilon = 0;
  /// Inputs that broadcast to the first: `addends` join it first; `scale` and `shift` come last.
  std::vector<std::size_t> addends;
  std::optional<std::size_t> scale;
  std::optional<std::size_t> shift;
  /// Of the outputs that have one element for each line.
  Shape statistics_shape;

  [[nodiscard]] bool is_softmax() const { return method <= Method::log_softmax; }
};

/// The outputs after the first, of which a call may ask for any number.
constexpr std::size_t kMeanOutput = 1;
constexpr std::size_t kInverseOutput = 2;
constexpr std::size_t kSumOutput = 3;

/// The contract of the whole family.
Normalization describe(const Call& call);
std::vector<TensorType> infer(const Call& call);

void reference(const Call& call, Arrays inputs, std::span<Array> outputs);
Tolerance rounding(const Call& call, Arrays inputs);

/// Those of every operator in the family.
std::vector<Variant> variants();
/// For Softmax alone.
Variant pieces_variant();

}  // namespace wgk::normalize
