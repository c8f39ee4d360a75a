#pragma once

#include <optional>

#include "onnx/external.h"
#include "onnx/protobuf.h"

namespace wgk::onnx {

/// A TensorProto or a SparseTensorProto, whose elements are read only when asked for.
struct StoredTensor {
  Message message;
  bool sparse = false;

  [[nodiscard]] TensorType type() const;
  /// Where its bytes lie, unless they are in the message.
  [[nodiscard]] std::optional<Extent> extent() const;
  [[nodiscard]] Array read(const DataSource& source) const;
  [[nodiscard]] Value upload(const DataSource& source, Engine& engine) const;
};

}  // namespace wgk::onnx
