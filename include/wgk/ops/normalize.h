#pragma once

#include <cstdint>

#include "wgk/call.h"

namespace wgk {

inline Tensor softmax(const Tensor& input, std::int64_t axis = -1) {
  return call("Softmax", {input}, {{"axis", axis}})[0];
}

inline Tensor log_softmax(const Tensor& input, std::int64_t axis = -1) {
  return call("LogSoftmax", {input}, {{"axis", axis}})[0];
}

struct NormalizationOptions {
  /// This axis and all after it are normalised together.
  std::int64_t axis = -1;
  double epsilon = 1e-5;
};

inline Tensor layer_normalization(const Tensor& x, const Tensor& scale = {},
                                  const Tensor& bias = {},
                                  const NormalizationOptions& options = {}) {
  return call("LayerNormalization", {x, scale, bias},
              {{"axis", options.axis}, {"epsilon", options.epsilon}})[0];
}

inline Tensor rms_normalization(const Tensor& x, const Tensor& scale = {},
                                const NormalizationOptions& options = {}) {
  return call("RMSNormalization", {x, scale},
              {{"axis", options.axis}, {"epsilon", options.epsilon}})[0];
}

/// Normalises `input + skip + bias` along its last axis.
inline Tensor skip_layer_normalization(const Tensor& input, const Tensor& skip, const Tensor& gamma,
                                       const Tensor& beta = {}, const Tensor& bias = {},
                                       double epsilon = 1e-12) {
  return call("SkipLayerNormalization", {input, skip, gamma, beta, bias},
              {{"epsilon", epsilon}})[0];
}

}  // namespace wgk
