#pragma once

#include <utility>

#include "runtime/engine.h"
#include "wgk/model.h"
#include "wgk/tensor.h"

namespace wgk {

/// Between the public Tensor and the runtime's Value.
struct TensorAccess {
  static Tensor wrap(Value value) { return Tensor(std::move(value)); }
  /// Null for Tensor().
  static const Value& value(const Tensor& tensor) { return tensor.data_; }
};

struct DeviceAccess {
  static Device wrap(std::shared_ptr<Engine> engine) { return Device(std::move(engine)); }
  /// Refuses a Device that was moved from.
  static const std::shared_ptr<Engine>& engine(const Device& device);
};

struct ModelAccess {
  /// Refuses a Model that was moved from.
  static const onnx::Session& session(const Model& model);
};

std::vector<Value> values_of(const std::vector<Tensor>& tensors);
std::vector<Tensor> tensors_of(std::span<const Value> values);

std::vector<Tensor> call_on(Engine& engine, const Op& op, const std::vector<Tensor>& inputs,
                            const Attributes& attributes);

}  // namespace wgk
