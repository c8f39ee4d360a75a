#pragma once

#include <utility>

#include "runtime/engine.h"
#include "wgk/tensor.h"

namespace wgk {

/// Between the public Tensor and the runtime's Value.
struct TensorAccess {
  static Tensor wrap(Value value) { return Tensor(std::move(value)); }
  /// Null for Tensor().
  static const Value& value(const Tensor& tensor) { return tensor.data_; }
};

std::vector<Tensor> call_on(Engine& engine, const Op& op, const std::vector<Tensor>& inputs,
                            const Attributes& attributes);

}  // namespace wgk
