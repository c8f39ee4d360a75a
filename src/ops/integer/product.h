#pragma once

// Matmuls and convolutions of 8-bit integers. Each is a batch of
//   sums = (A - A's zero points) * (B - B's zero points)
// in wrapping 32-bit integers, which are then kept, scaled to floats, or quantized again.
// In a convolution, A is the weights of one group, and B's columns are the patches of one image.

#include <optional>
#include <string>

#include "core/planner.h"
#include "ops/window.h"

namespace wgk::integer {

/// An input with a value for each line, which is a row of A or a column of B, or one for all.
struct PerLine {
  std::size_t input = 0;
  Int matrix_stride = 0;
  Int line_stride = 0;
};

struct Factor {
  std::size_t input = 0;
  std::optional<PerLine> zero_point;
  std::optional<PerLine> scale;
};

struct Product {
  /// The strides, A's and then B's, count whole matrices.
  Walk batch;
  Int m = 0;
  Int n = 0;
  /// In a convolution, the channels of one group.
  Int k = 0;
  Factor a;
  Factor b;
  /// Empty for a matmul.
  Window window;
  bool channels_last = false;
  /// A float for each column, or in a convolution, an int32 for each channel.
  std::optional<std::size_t> bias;
  /// As elementwise/fusion.h names it. Empty for none.
  std::string activation;
  std::optional<std::size_t> y_scale;
  std::optional<std::size_t> y_zero_point;
  TensorType result;

  [[nodiscard]] Int taps() const { return count(each(window, &WindowAxis::kernel)); }
};

/// The contract of them all.
Product describe(const Call& call);
/// The contract of DynamicQuantizeMatMul: its call of MatMulIntegerToFloat.
Call after_quantizing(const Call& call);

/// Writes the sums of `p` to `y`: as they are, or if that is a float, scaled. `b` is B's tensor.
using Multiply = void (*)(Planner& planner, const Product& p, const Slot& b, const Slot& y);
void add_tensor_tiles(Planner& planner, const Product& p, const Slot& b, const Slot& y);
void add_dot_tiles(Planner& planner, const Product& p, const Slot& b, const Slot& y);
std::vector<Tunable> tile_tunables();

/// `zero_point_of_a` and its twin, which zero_points.wgsl defines.
void add_zero_points(Dispatch& dispatch, const Planner& planner, const Product& p);
/// `name`_matrix and `name`_line, the strides of this input.
void add_per_line(Dispatch& dispatch, const std::string& name, const Slot& slot, const PerLine& at);
void add_batch(Dispatch& dispatch, const Product& p);
void add_window(Dispatch& dispatch, const Window& window);

std::vector<Variant> product_variants(bool convolution);
Variant quantizing_variant();

void product_reference(const Call& call, Arrays inputs, std::span<Array> outputs);
double product_reference_at(const Call& call, Arrays inputs, Int index);
void quantizing_reference(const Call& call, Arrays inputs, std::span<Array> outputs);

Tolerance product_rounding(const Call& call, Arrays inputs);
Sample sample_matmul(const Op& op, Rng& rng);
Sample sample_convolution(const Op& op, Rng& rng);
Distribution product_distribution(const Call& call, std::size_t input);

}  // namespace wgk::integer
