#include <algorithm>
#include <cmath>
#include <string>

#include "core/magnitudes.h"
#include "core/rng.h"
#include "ops/conv/conv.h"

namespace wgk::conv {
namespace {

/// Depthwise, in a few groups, or dense; and as often as not, in whole vectors.
Conv sample_channels(Rng& rng) {
  const auto channels = [&](Int most) {
    return rng.one_in(2) ? 8 * rng.between(1, most / 8) : std::max<Int>(rng.size(most), 1);
  };
  Conv p{.images = rng.between(1, 2)};
  if (rng.one_in(4)) {
    p.groups = channels(24);
    p.inputs = 1;
    p.outputs = rng.one_in(4) ? 2 : 1;
    return p;
  }
  p.groups = rng.one_in(4) ? rng.between(2, 3) : 1;
  p.inputs = channels(24);
  p.outputs = channels(40);
  return p;
}

void sample_activation(Rng& rng, Attributes& attributes) {
  const auto name = rng.pick<std::string>({"", "Relu", "Relu", "Clip", "Clip", "LeakyRelu"});
  if (!name.empty()) attributes["activation"] = name;
  if (name == "Clip") attributes["activation_params"] = std::vector{-0.5, 1.5};
  if (name == "LeakyRelu") attributes["activation_params"] = std::vector{0.125};
}

Shape listed_or_ones(const WindowSample& window, const char* name) {
  const auto found = window.attributes.find(name);
  return found == window.attributes.end() ? Shape(window.kernel.size(), 1)
                                          : std::get<Shape>(found->second);
}

/// Gives W's shape. Packed weights have a value for every tap of every phase, so their kernel is a
/// whole number of strides.
Shape sample_transposed(Rng& rng, const Conv& p, WindowSample& window) {
  const Shape strides = listed_or_ones(window, "strides");
  Shape dilations = listed_or_ones(window, "dilations");
  Shape extra;
  Shape sizes;
  Shape w;
  for (std::size_t i = 0; i < strides.size(); ++i) {
    Int& kernel = window.kernel[i];
    if (p.packed && strides[i] > 1) dilations[i] = 1;
    if (p.packed) kernel = round_up(kernel, strides[i]);
    window.input[i] = std::max(window.input[i] / strides[i], kernel);
    w.push_back(p.packed ? kernel / strides[i] : kernel);
    extra.push_back(rng.between(0, strides[i] - 1));
    sizes.push_back((window.input[i] - 1) * strides[i] + rng.between(1, kernel));
  }
  window.attributes["dilations"] = dilations;
  if (rng.one_in(3)) window.attributes["output_padding"] = extra;
  if (rng.one_in(6)) window.attributes["output_shape"] = sizes;
  if (p.packed) {
    window.attributes["transposed"] = Int{1};
    w.insert(w.end(), {p.inputs, p.groups * count(strides) * p.outputs});
  } else {
    w.insert(w.begin(), {p.groups * p.inputs, p.outputs});
  }
  return w;
}

}  // namespace

Sample sample(const Op& op, Rng& rng) {
  const DType dtype = rng.pick(op.dtypes);
  Conv p = sample_channels(rng);
  p.packed = op.domain == kWgk;
  WindowSample window = sample_window(rng, rng.pick<Int>({2, 1, 2, 1, 2, 3}), 150);
  Shape w = window.kernel;
  if (op.name == "ConvTranspose" || (p.packed && rng.one_in(4))) {
    w = sample_transposed(rng, p, window);
  } else if (p.packed) {
    w.insert(w.end(), {p.inputs, p.groups * p.outputs});
  } else {
    w.insert(w.begin(), {p.groups * p.outputs, p.inputs});
  }

  Sample sample{.attributes = window.attributes};
  sample.attributes["group"] = p.groups;
  if (p.packed || rng.one_in(2)) sample.attributes["kernel_shape"] = window.kernel;
  if (p.packed) {
    p.x_last = !rng.one_in(3);
    sample.attributes["x_channels_last"] = Int{p.x_last};
    sample.attributes["y_channels_last"] = Int{!rng.one_in(3)};
  }
  Shape x = window.input;
  x.insert(p.x_last ? x.end() : x.begin(), p.groups * p.inputs);
  x.insert(x.begin(), p.images);
  sample.inputs = {{dtype, x}, {dtype, w}};
  const std::vector<Operand> operands{{.type = sample.inputs.data()}, {.type = &sample.inputs[1]}};
  const TensorType y = make_call(op, sample.attributes, operands).outputs[0];

  const bool biased = !rng.one_in(3);
  if (biased) sample.inputs.push_back({dtype, {p.groups * p.outputs}});
  if (op.attribute("activation") == nullptr) return sample;
  sample_activation(rng, sample.attributes);
  if (rng.one_in(2)) {
    if (!biased) sample.left_out = {2};
    sample.inputs.push_back(y);
  }
  return sample;
}

Sample sample_subpixel(const Op& op, Rng& rng) {
  const Conv p = sample_channels(rng);
  const WindowSample window = sample_window(rng, rng.between(1, 3), 1);
  Shape w = window.kernel;
  w.insert(w.begin(), {p.groups * p.inputs, p.outputs});
  return {.attributes = {{"group", p.groups},
                         {"strides", listed_or_ones(window, "strides")},
                         {"dilations", listed_or_ones(window, "dilations")}},
          .inputs = {{rng.pick(op.dtypes), w}}};
}

// Padding multiplies W by zeros, and the gaps of a transposed kernel multiply X by zeros.
Distribution distribution(const Call& call, std::size_t input) {
  return {.kind = Distribution::Kind::numbers,
          .finite = input == 1 || (input == 0 && describe(call).transposed)};
}

// As for a matmul whose K is the taps times the input channels of a group.
Tolerance rounding(const Call& call, Arrays inputs) {
  const Conv p = describe(call);
  const Int products = inputs[1]->size() / std::max<Int>(p.groups * p.outputs, 1);
  const auto k = static_cast<double>(products);
  double terms = (k + 64) * root_mean_square(*inputs[0]) * root_mean_square(*inputs[1]);
  // The residual may cancel the bias.
  if (p.bias && p.residual) terms += largest_finite(*inputs[*p.bias]);
  return after_activation(p.activation,
                          {.absolute = 0x1p-20 * terms, .relative = 0x1p-21 * std::sqrt(k + 1)});
}

}  // namespace wgk::conv
